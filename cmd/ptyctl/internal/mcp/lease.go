package mcp

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
)

func newOwner() string { return "mcp-" + strings.ToLower(rand.Text()[:10]) }

// A lease ties an owner to this process, by a call that stays open. However the
// process ends, the daemon sees the call's connection close, and disposes of the
// owner. A nil lease needs no renewing.
type lease struct {
	backend Backend
	caller  harness.Caller

	mu     sync.Mutex
	cancel context.CancelFunc
	over   chan struct{} // closed when the call has returned; nil before the first
	broken bool          // a daemon has gone, and taken sessions with it
	ended  bool          // for good
}

// renew makes sure that the call is open, which starts a daemon if there is none.
func (l *lease) renew(ctx context.Context) error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return context.Canceled
	}
	if l.over != nil {
		select {
		case <-l.over:
			l.cancel()
			l.over, l.broken = nil, true
		default:
			return nil
		}
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	held, over := make(signal, 1), make(chan struct{})
	var err error
	go func() {
		defer close(over)
		_, err = l.backend(ctx, harness.Request{Caller: l.caller, Operation: string(api.Hold), Output: held})
	}()
	select {
	case <-held:
		l.cancel, l.over = cancel, over
		return nil
	case <-over:
		cancel()
		return err
	}
}

func (l *lease) wasBroken() bool {
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.broken
}

// end disposes of the owner, and returns when its processes are gone.
func (l *lease) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended = true; l.over != nil {
		l.cancel()
		<-l.over
	}
}

// A signal tells that something has happened, once or more. It has room for one.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Write raises the signal.
func (s signal) Write(p []byte) (int, error) {
	s.raise()
	return len(p), nil
}
