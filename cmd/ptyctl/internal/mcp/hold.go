package mcp

import (
	"context"
	"sync"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/wake"
)

// An ownerHold ties an owner's sessions to this process, by keeping an [api.Hold]
// call open. However the process ends, the daemon sees that call's connection
// close, and closes the owner. On a nil ownerHold, ensure does nothing.
type ownerHold struct {
	backend Backend

	mu         sync.Mutex
	cancel     context.CancelFunc
	done       chan struct{} // closed when the call has returned; nil before the first
	daemonLost bool          // a daemon has gone, and taken sessions with it
	ended      bool          // end was called
}

// ensure makes sure that the call is open, which starts a daemon if there is none.
func (h *ownerHold) ensure(ctx context.Context, caller harness.Caller) error {
	if h == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended {
		return context.Canceled
	}
	if h.done != nil {
		select {
		case <-h.done:
			h.cancel()
			h.done, h.daemonLost = nil, true
		default:
			return nil
		}
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	held, done := make(wake.Writer, 1), make(chan struct{})
	var err error
	go func() {
		defer close(done)
		_, err = h.backend(ctx, harness.Request{Caller: caller, Operation: string(api.Hold), Output: held})
	}()
	select {
	case <-held:
		h.cancel, h.done = cancel, done
		return nil
	case <-done:
		cancel()
		return err
	}
}

func (h *ownerHold) lostDaemon() bool {
	if h == nil {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.daemonLost
}

// end closes the owner, and returns when its processes are gone.
func (h *ownerHold) end() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended = true; h.done != nil {
		h.cancel()
		<-h.done
	}
}
