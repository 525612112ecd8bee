package ptycore

import (
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/ptycore/internal/unpaint"
)

// longestHold bounds how long a filter keeps output back while more keeps coming.
const longestHold = 250 * time.Millisecond

// An outputFilter gives an [unpaint.Filter] its clock, and passes on what it releases.
type outputFilter struct {
	filter *unpaint.Filter // nil for most terminals
	take   func([]byte)
	guard  func(func()) // runs the timer's work

	mu        sync.Mutex
	timer     *time.Timer
	heldSince time.Time
	due       time.Time

	inputMu sync.Mutex
	typed   []byte // since the last output
}

func (f *outputFilter) write(p []byte) {
	if f.filter == nil {
		f.take(p)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.passInput()
	f.pass(f.filter.Write(p))
}

func (f *outputFilter) pass(p []byte) {
	f.take(p) // Even if it is empty, since the terminal is not silent.
	now, patience := time.Now(), f.filter.Patience()
	if patience == 0 {
		f.heldSince = time.Time{}
		return
	}
	if f.heldSince.IsZero() || len(p) > 0 && f.filter.HoldsOnlyPrompt() { // Each prompt gets its whole wait.
		f.heldSince = now
	}
	wait := min(patience, f.heldSince.Add(longestHold).Sub(now))
	if f.due = now.Add(wait); f.timer == nil {
		f.timer = time.AfterFunc(wait, func() { f.guard(f.expire) })
	} else {
		f.timer.Reset(wait)
	}
}

func (f *outputFilter) expire() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.heldSince.IsZero() && !time.Now().Before(f.due) { // Otherwise output has overtaken the timer.
		f.heldSince = time.Time{}
		f.pass(f.filter.Flush())
	}
}

// flushed releases all that is held back, and runs then, if it is not nil, before any more output.
func (f *outputFilter) flushed(then func()) {
	if f.filter != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		for f.filter.Patience() > 0 {
			f.pass(f.filter.Flush())
		}
	}
	if then != nil {
		then()
	}
}

// input is called before any is written. It does not wait for the pump, which may be held up.
func (f *outputFilter) input(p []byte) {
	if f.filter == nil {
		return
	}
	f.inputMu.Lock()
	defer f.inputMu.Unlock()
	f.typed = append(f.typed, p[:min(len(p), unpaint.MaxTyped-len(f.typed))]...)
}

func (f *outputFilter) passInput() {
	f.inputMu.Lock()
	defer f.inputMu.Unlock()
	if len(f.typed) > 0 {
		f.filter.Input(f.typed)
		f.typed = nil
	}
}
