// Package wake lets goroutines wait for a change, and tell each other of one.
package wake

import "sync"

// A Broadcast wakes everybody who waits for it, and costs little while nobody does.
// The zero value is ready for use.
type Broadcast struct {
	mu      sync.Mutex
	waiters chan struct{}
}

// Next returns a channel that the next Wake closes.
func (b *Broadcast) Next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiters == nil {
		b.waiters = make(chan struct{})
	}
	return b.waiters
}

// Wake wakes those who wait now.
func (b *Broadcast) Wake() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiters != nil {
		close(b.waiters)
		b.waiters = nil
	}
}
