package sshsess

import (
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Once fewer than minBacklogBytes arrive in one drainRound, no backlog is left.
	drainRound      = 100 * time.Millisecond
	minBacklogBytes = 16 << 10

	// maxBacklog is more than the channel's window and the server's buffers hold.
	maxBacklog = 8 << 20
)

// An output is a command's stdout and stderr on their way to the caller.
type output struct {
	moved   atomic.Int64
	writing atomic.Int32

	mu      sync.RWMutex // held for reading during a write
	stopped bool
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// to returns a writer to w, which may be nil.
func (o *output) to(w io.Writer) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		o.writing.Add(1)
		defer o.writing.Add(-1)
		o.moved.Add(int64(len(p)))
		o.mu.RLock()
		defer o.mu.RUnlock()
		if o.stopped || w == nil {
			return len(p), nil
		}
		return w.Write(p)
	})
}

// drain waits for the rest of what a command wrote before it ended. A background
// process may hold the channel open, and a slow link may hold megabytes, so no
// fixed time would do. roundTrip returns once all that the server has sent is here.
func (o *output) drain(copied <-chan struct{}, roundTrip func()) {
	start := o.moved.Load()
	for last := start; ; {
		select {
		case <-copied:
			return
		case <-time.After(drainRound):
		}
		roundTrip()
		moved := o.moved.Load()
		if moved-last < minBacklogBytes && o.writing.Load() == 0 || moved-start > maxBacklog {
			return
		}
		last = moved
	}
}

// stop returns when the caller's writers are no longer used.
func (o *output) stop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stopped = true
}
