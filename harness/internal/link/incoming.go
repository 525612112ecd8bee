package link

import (
	"bytes"
	"context"
	"io"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
)

// An Incoming is a call, as its handler sees it.
type Incoming struct {
	Body   []byte
	Waited time.Duration // by the client, before it could send this

	number   uint64
	ctx      context.Context
	cancel   context.CancelFunc
	giveBack func(arrived int64)
	returned chan struct{} // closed when the handler has
	over     chan struct{} // closed when giveBack has
	room     wake.Broadcast

	mu                 *sync.Mutex // the server's
	stream             *stream     // the one on which the client last asked for this call
	kept               []frame     // sent, and not acknowledged
	sent, acknowledged int64
	onlyLooks          bool
}

// Output returns a writer to the client's Output. It blocks while the client is a window behind.
func (c *Incoming) Output() io.Writer { return outputWriter{c, kindOutput} }

// Stderr is Output for the client's Stderr.
func (c *Incoming) Stderr() io.Writer { return outputWriter{c, kindStderr} }

// OnLoss has giveBack called, after the handler has returned, if the result does not reach
// whoever asked for it. It is told how many bytes of output have.
func (c *Incoming) OnLoss(giveBack func(arrived int64)) { c.giveBack = giveBack }

// OnlyLooks says that the call takes no output that another client could want, so that its
// own client can be waited for even after another has come.
func (c *Incoming) OnlyLooks() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onlyLooks = true
}

func (c *Incoming) send(k kind, payload []byte) {
	f := frame{kind: k, call: c.number, offset: c.sent, payload: payload}
	if c.kept = append(c.kept, f); c.stream != nil {
		c.stream.send(f)
	}
}

func (c *Incoming) resume(st *stream, received int64) {
	c.stream = st
	for _, f := range c.kept {
		if f.offset >= received {
			st.send(f)
		}
	}
}

func (c *Incoming) acknowledge(offset int64) {
	for len(c.kept) > 0 && c.kept[0].offset < offset {
		c.kept[0], c.kept = frame{}, c.kept[1:]
	}
	c.acknowledged = offset
	c.room.Wake()
}

type outputWriter struct {
	*Incoming
	kind kind
}

func (w outputWriter) Write(p []byte) (n int, _ error) {
	for n < len(p) && w.ctx.Err() == nil {
		room := w.room.Next()
		if chunk := p[n:min(len(p), n+maxChunk)]; w.sendIfRoom(chunk) {
			n += len(chunk)
			continue
		}
		select {
		case <-room:
		case <-w.ctx.Done():
		}
	}
	return n, w.ctx.Err()
}

func (w outputWriter) sendIfRoom(chunk []byte) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sent+int64(len(chunk))-w.acknowledged > window {
		return false
	}
	w.send(w.kind, bytes.Clone(chunk))
	w.sent += int64(len(chunk))
	return true
}
