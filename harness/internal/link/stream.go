package link

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
)

// Each side sends a heartbeat every beat, and gives a stream up after missedBeats with no byte.
const (
	beat        = time.Second
	missedBeats = 4

	// ticksPerBeat is how finely silence is measured.
	ticksPerBeat = 2
)

var errStalled = errors.New("the link has stalled")

// A stream is one connection of a link. Its goroutines end once it has failed and whoever
// owns the connection has closed that.
type stream struct {
	context.Context // done when the stream has failed
	fail            context.CancelCauseFunc

	frames <-chan frame // without beats
	silent atomic.Int32 // the ticks since the last byte was read

	mu     sync.Mutex
	queue  []frame
	queued chan struct{}
}

func newStream(ctx context.Context, conn io.ReadWriter) *stream {
	frames := make(chan frame)
	s := &stream{frames: frames, queued: make(chan struct{}, 1)}
	s.Context, s.fail = context.WithCancelCause(ctx)
	go func() { s.fail(s.read(conn, frames)) }()
	go func() { s.fail(s.write(conn)) }()
	go func() { s.fail(s.watch()) }()
	return s
}

// send queues a frame, and never blocks. The calls' windows bound the queue.
func (s *stream) send(f frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, f)
	wake.Notify(s.queued)
}

// receive returns the next frame, or why the stream has failed.
func (s *stream) receive() (frame, error) {
	select {
	case f := <-s.frames:
		return f, nil
	case <-s.Done():
		return frame{}, context.Cause(s)
	}
}

func (s *stream) sendHello(h hello) {
	h.Protocol = Protocol
	payload, _ := json.Marshal(h) // Its fields always encode.
	s.send(frame{kind: kindHello, payload: payload})
}

func (s *stream) receiveHello() (h hello, _ error) {
	f, err := s.receive()
	switch {
	case err != nil:
		return h, err
	case f.kind != kindHello || json.Unmarshal(f.payload, &h) != nil:
		return h, ErrMalformed
	case h.Protocol != Protocol:
		return h, fmt.Errorf("%w: it speaks version %d, and this is %d", ErrMalformed, h.Protocol, Protocol)
	}
	return h, nil
}

func (s *stream) read(conn io.Reader, frames chan<- frame) error {
	r := bufio.NewReaderSize(watchedReader{conn, &s.silent}, 2*maxChunk)
	for {
		f, err := readFrame(r)
		if err != nil {
			return err
		}
		if f.kind == kindBeat {
			continue
		}
		select {
		case frames <- f:
		case <-s.Done():
			return nil
		}
	}
}

func (s *stream) write(conn io.Writer) error {
	for {
		select {
		case <-s.queued:
		case <-s.Done():
			return nil
		}
		s.mu.Lock()
		queue := s.queue
		s.queue = nil
		s.mu.Unlock()

		var batch []byte
		for _, f := range queue {
			batch = f.appendTo(batch)
		}
		if _, err := conn.Write(batch); err != nil {
			return err
		}
	}
}

// watch counts ticks rather than time, so that this process's own suspension is no stall.
func (s *stream) watch() error {
	ticks := time.NewTicker(beat / ticksPerBeat)
	defer ticks.Stop()
	for tick := 1; s.silent.Load() <= missedBeats*ticksPerBeat; tick++ {
		select {
		case <-ticks.C:
		case <-s.Done():
			return nil
		}
		if s.silent.Add(1); tick%ticksPerBeat == 0 {
			s.send(frame{kind: kindBeat})
		}
	}
	return errStalled
}

// overdue reports whether a beat has failed to come.
func (s *stream) overdue() bool { return s.silent.Load() > ticksPerBeat+1 }

// A watchedReader counts any byte as a sign of life, since a large frame may take long.
type watchedReader struct {
	r      io.Reader
	silent *atomic.Int32
}

func (w watchedReader) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	w.silent.Store(0)
	return n, err
}
