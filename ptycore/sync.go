package ptycore

import "context"

// A gate is a mutex that can be given up on.
type gate chan struct{}

func newGate() gate { return make(gate, 1) }

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) leave() { <-g }

// A broadcast wakes everybody who waits for it, and costs nothing while nobody
// does. Its owner's lock guards it.
type broadcast struct{ waiters chan struct{} }

// next returns a channel that the next wake closes.
func (b *broadcast) next() <-chan struct{} {
	if b.waiters == nil {
		b.waiters = make(chan struct{})
	}
	return b.waiters
}

func (b *broadcast) wake() {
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
