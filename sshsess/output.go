package sshsess

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Once fewer than minBacklogBytes arrive in one drainRound, no backlog is left.
	drainRound      = 100 * time.Millisecond
	minBacklogBytes = 16 << 10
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

// drain waits for the rest of what a command wrote before it was ended. A process that
// escaped may hold the channel open, so it also returns once no backlog is left.
func (o *output) drain(ctx context.Context, copied <-chan struct{}, roundTrip func(context.Context) error) {
	for last := o.moved.Load(); ctx.Err() == nil; {
		select {
		case <-copied:
			return
		case <-time.After(drainRound):
		}
		answered := roundTrip(ctx) == nil // If not, the channel has closed, or ctx is done.
		moved := o.moved.Load()
		if answered && moved-last < minBacklogBytes && o.writing.Load() == 0 {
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
