package ptycore

import (
	"context"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// A lockedTracker is a session's tracker, and the session's lock. Nothing that can
// block is done under it.
type lockedTracker struct {
	mu      sync.Mutex
	tracker *turn.Tracker

	feeding sync.Mutex // held while output is taken in, and while the size changes
	output  broadcast  // after output and resizes
	prompt  broadcast  // after a prompt's mark, and at the end of an input
}

func (l *lockedTracker) update(f func(*turn.Tracker)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f(l.tracker)
}

func (l *lockedTracker) state() (state turn.State) {
	l.update(func(t *turn.Tracker) { state = t.State(time.Now()) })
	return state
}

// A gate is a mutex that can be given up on. Those who wait enter in order.
type gate chan struct{}

func newGate() gate { return make(gate, 1) }

func (g gate) enter(ctx context.Context) error {
	if g.tryEnter() {
		return nil
	}
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) tryEnter() bool {
	select {
	case g <- struct{}{}:
		return true
	default:
		return false
	}
}

func (g gate) leave() { <-g }

// A broadcast wakes everybody who waits for it, and costs little while nobody does.
type broadcast struct {
	mu      sync.Mutex
	waiters chan struct{}
}

// next returns a channel that the next wake closes.
func (b *broadcast) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiters == nil {
		b.waiters = make(chan struct{})
	}
	return b.waiters
}

func (b *broadcast) wake() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiters != nil {
		close(b.waiters)
		b.waiters = nil
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
