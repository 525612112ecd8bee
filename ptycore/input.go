package ptycore

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
)

// inputState is what a session remembers of its input. That is never the text,
// which may be a password.
type inputState struct {
	count  int       // of writes and signals
	last   time.Time // of the last one
	offset int64     // how far the output had come then
	given  int       // how many of them came from a caller

	typing    bool // a Send or Keys is under way
	submitted bool // the last input ended in Enter
	escaped   bool // it was the Escape key
	ahead     bool // some input was given while nobody was asking
	answered  bool // a query was answered, perhaps to a command that never read it
	column    int  // bytes of an unfinished line that the kernel may hold

	asked       string // the line at which a program was last given input
	shellPrompt string // a line that was the shell's prompt
}

func (in *inputState) note() {
	in.count++
	in.last = time.Now()
}

// exclusively runs input while nobody else's can come between its writes, and
// while the pauses between them pass for nobody's turn.
func (s *Session) exclusively(ctx context.Context, input func() error) error {
	if err := s.sending.enter(ctx); err != nil {
		return err
	}
	defer s.sending.leave()
	s.registry.floor.take(s.id)
	s.setTyping(true)
	defer s.setTyping(false)
	return input()
}

func (s *Session) setTyping(typing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.input.typing = typing
	s.onMark.wake()
}

func (s *Session) write(ctx context.Context, p []byte) (int, error) {
	if term, ok := s.term.(visibleTerminal); ok {
		term.clearWay(p) // An answer to a query may hold the gate, stuck behind that input.
	}
	if err := s.writing.enter(ctx); err != nil {
		return 0, err
	}
	defer s.writing.leave()
	n, err := s.term.WriteContext(ctx, p)
	s.mu.Lock()
	s.input.note()
	s.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		// Only a terminal that is ending refuses input, and its status says more.
		select {
		case <-s.life.Done():
			return n, fault.Errorf(ErrExited, "session %s has exited", s.id)
		case <-ctx.Done():
		}
	}
	return n, err
}
