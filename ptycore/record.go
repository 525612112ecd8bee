package ptycore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// maxRecordBacklog is how far a recording may fall behind before the program has to wait.
	maxRecordBacklog = 1 << 20

	// recordingPatience is how long a session's end waits for that backlog to be written.
	recordingPatience = 3 * time.Second
)

// A recorder writes asciicast v2. A goroutine of its own does the writing, so that a
// file that blocks holds up no call. It writes whole events at once, so the file plays
// however this process ends. A nil recorder records nothing.
type recorder struct {
	began    time.Time
	held     []byte // half a character or sequence
	recorded int64  // bytes of output
	written  wake.Broadcast
	done     chan error

	mu      sync.Mutex
	backlog []byte
	closing bool
	wake    chan struct{}
}

func newRecorder(w io.WriteCloser, size spawn.Size, began time.Time, contain func(func())) *recorder {
	if w == nil {
		return nil
	}
	r := &recorder{began: began, done: make(chan error, 1), wake: make(chan struct{}, 1)}
	r.add(fmt.Appendf(nil, `{"version":2,"width":%d,"height":%d,"timestamp":%d,"env":{"TERM":"xterm-256color"}}`+"\n",
		size.Cols, size.Rows, began.Unix()), false)
	go func() {
		defer close(r.done)
		contain(func() { r.done <- errors.Join(r.writeAll(w), w.Close()) })
	}()
	return r
}

// writeAll writes events until the recorder is closed. After an error it discards them.
func (r *recorder) writeAll(w io.Writer) (err error) {
	for closing := false; !closing; r.written.Wake() {
		<-r.wake
		r.mu.Lock()
		events := r.backlog
		r.backlog, closing = nil, r.closing
		r.mu.Unlock()
		if err == nil && len(events) > 0 {
			_, err = w.Write(events)
		}
	}
	return err
}

func (r *recorder) add(events []byte, closing bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.backlog, r.closing = append(r.backlog, events...), r.closing || closing
	wake.Notify(r.wake)
}

func (r *recorder) event(code string, data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	quoted, _ := json.Marshal(string(data)) // A string always encodes.
	return fmt.Appendf(nil, "[%.6f,%q,%s]\n", time.Since(r.began).Seconds(), code, quoted)
}

// output records p as far as offset whole, which falls between characters.
func (r *recorder) output(p []byte, whole int64) {
	if r != nil {
		r.held = append(r.held, p...)
		r.add(r.event("o", r.held[:whole-r.recorded]), false)
		r.held, r.recorded = append(r.held[:0], r.held[whole-r.recorded:]...), whole
	}
}

func (r *recorder) resize(size spawn.Size) {
	if r != nil {
		r.add(r.event("r", []byte(size.String())), false)
	}
}

// keepUp waits while the backlog is too long, until ctx is done.
func (r *recorder) keepUp(ctx context.Context) {
	for r != nil && ctx.Err() == nil {
		written := r.written.Next()
		r.mu.Lock()
		backlog := len(r.backlog)
		r.mu.Unlock()
		if backlog <= maxRecordBacklog {
			return
		}
		select {
		case <-written:
		case <-ctx.Done():
		}
	}
}

// close finishes the recording, unless that blocks.
func (r *recorder) close() (err error) {
	if r == nil {
		return nil
	}
	r.add(r.event("o", r.held), true)
	select {
	case err = <-r.done:
	case <-time.After(recordingPatience):
		err = errors.New("writing it has blocked")
	}
	if err != nil {
		return fmt.Errorf("the recording is incomplete: %w", err)
	}
	return nil
}
