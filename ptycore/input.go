package ptycore

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
)

var errInterrupted = errors.New("an interrupt has discarded the rest of the input")

// inputGates keep inputs apart.
type inputGates struct {
	typing  gate // held for all the writes of one input
	writing gate // held for each write, answers to queries included

	mu     sync.Mutex
	inputs []*context.CancelFunc // of those that wait or type
}

// join adds an input until leave is called. wanted ends when a later one gives up on it, as
// overtake does on those before this one.
func (g *inputGates) join() (wanted context.Context, overtake, leave func()) {
	wanted, discard := context.WithCancel(context.Background())
	g.mu.Lock()
	defer g.mu.Unlock()
	earlier := slices.Clone(g.inputs)
	g.inputs = append(g.inputs, &discard)
	overtake = func() {
		for _, discard := range earlier {
			(*discard)()
		}
	}
	return wanted, overtake, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.inputs = slices.DeleteFunc(g.inputs, func(other *context.CancelFunc) bool { return other == &discard })
	}
}

// isSignalKey reports whether keys are the one that interrupts, suspends or quits.
func isSignalKey(keys string) bool { return keys == "\x03" || keys == "\x1a" || keys == "\x1c" }

// exclusively runs give while nobody else's input can come between its writes, and while the
// pauses between them pass for nobody's turn. gateCtx bounds the wait for that. An input that
// interrupts waits only a moment for those before it, which then end with errInterrupted.
func (s *Session) exclusively(gateCtx, ctx context.Context, interrupts bool, give func(context.Context) error) (err error) {
	wanted, overtake, leave := s.input.join()
	defer leave()
	if interrupts {
		defer time.AfterFunc(blockedTime, overtake).Stop()
	}
	gateCtx, stopWaiting := context.WithCancel(gateCtx)
	ctx, stopGiving := context.WithCancel(ctx)
	stop := func() { stopWaiting(); stopGiving() }
	defer stop()
	defer context.AfterFunc(wanted, stop)()

	if err = s.input.typing.enter(gateCtx); err == nil {
		defer s.beginTyping()()
		if err = wanted.Err(); err == nil {
			err = give(ctx)
		}
	}
	if errors.Is(err, context.Canceled) && wanted.Err() != nil {
		return errInterrupted
	}
	return err
}

// beginTyping is for one who has entered the typing gate. done leaves it.
func (s *Session) beginTyping() (done func()) {
	s.registry.throttle.noteInput(s.ID())
	s.tracker.update(func(t *turn.Tracker) { t.SetTyping(true) })
	return func() {
		defer s.input.typing.leave()
		s.tracker.update(func(t *turn.Tracker) { t.SetTyping(false) })
		s.tracker.prompt.Wake()
	}
}

func (s *Session) write(ctx context.Context, p []byte) (int, error) {
	s.prober.FlushForSignalKey(p) // An answer to a query may hold the gate, stuck behind that input.
	if err := s.input.writing.enter(ctx); err != nil {
		return 0, err
	}
	defer s.input.writing.leave()
	s.filter.input(p)
	n, err := s.term.WriteContext(ctx, p)
	s.tracker.update(func(t *turn.Tracker) { t.Wrote(time.Now()) })
	if err == nil {
		return n, nil
	}
	// Only a terminal that is ending refuses input, and its status says more.
	select {
	case <-s.life.ending.Done():
		return n, fault.Errorf(ErrExited, "session %s has exited", s.ID())
	case <-ctx.Done():
		return n, ctx.Err()
	}
}
