package ptycore

import (
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/wake"
)

// A lockedTracker is a session's tracker, and the session's lock. Nothing that can
// block is done under it.
type lockedTracker struct {
	mu      sync.Mutex
	tracker *turn.Tracker

	feeding sync.Mutex     // held while output is taken in, and while the size changes
	output  wake.Broadcast // after output and resizes
	prompt  wake.Broadcast // after a prompt's mark, and at the end of an input or a signal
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
