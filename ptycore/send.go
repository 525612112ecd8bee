package ptycore

import (
	"context"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
)

// MaxInput is the most text, in bytes, that one call may send.
const MaxInput = 1 << 20

// SendOptions say how text is sent, and what is waited for.
type SendOptions struct {
	WaitOptions

	// NoEnter leaves out the Enter that otherwise follows the text.
	NoEnter bool
}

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

// Send types text and then Enter, and waits as Wait does. One newline at the end
// of the text counts as that Enter.
//
// At a shell's prompt the text arrives literally, however many lines it has. A
// program that is busy gets it typed ahead, as on any terminal.
func (s *Session) Send(ctx context.Context, text string, opts SendOptions) (Reply, error) {
	if len(text) > MaxInput {
		return Reply{}, errorf(ErrInvalid, "the text is %d bytes long; the limit is %d, so put it in a file", len(text), MaxInput)
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	enter := !opts.NoEnter
	if strings.HasSuffix(text, "\n") || strings.HasSuffix(text, "\r") {
		text, enter = text[:len(text)-1], true
	}
	return s.converse(ctx, opts.WaitOptions, func(ctx context.Context) (int, error) {
		t := typist{session: s, left: len(text)}
		if enter {
			t.left++
		}
		err := s.exclusively(ctx, func() error { return t.text(ctx, text, enter) })
		if err == nil {
			return 0, nil
		}
		return max(t.left, 1), err
	})
}

// Keys presses keys, and waits as Wait does. They have tmux's names, such as
// Enter, Escape, Up, F5, C-c and M-x, or are single characters.
func (s *Session) Keys(ctx context.Context, keys []string, opts WaitOptions) (Reply, error) {
	if len(keys) == 0 {
		return Reply{}, errorf(ErrInvalid, "there is no key to press")
	}
	for _, name := range keys {
		if _, err := vt.Key(name, vt.Modes{}); err != nil {
			return Reply{}, errorf(ErrInvalid, "%v", err)
		}
	}
	return s.converse(ctx, opts, func(ctx context.Context) (int, error) {
		t := typist{session: s, left: len(keys)}
		err := s.exclusively(ctx, func() error { return t.keys(ctx, keys) })
		if err == nil {
			return 0, nil
		}
		return max(t.left, 1), err
	})
}

// Type passes on what a person types at a terminal that mirrors the session.
func (s *Session) Type(ctx context.Context, p []byte) error {
	if !s.live() {
		return s.errExited()
	}
	return s.exclusively(ctx, func() error {
		s.mu.Lock()
		if s.shell.Phase == turn.Ready {
			s.input.shellPrompt = s.line()
		}
		s.shell.Type(s.whole(), false)
		s.input.ahead, s.input.submitted, s.input.answered = true, false, false
		s.input.given++
		s.mu.Unlock()
		_, err := s.write(ctx, p)
		return err
	})
}

// exclusively runs input while nobody else's can come between its writes, and
// while the pauses between them pass for nobody's turn.
func (s *Session) exclusively(ctx context.Context, input func() error) error {
	if err := s.sending.enter(ctx); err != nil {
		return err
	}
	defer s.sending.leave()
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
			return n, errorf(ErrExited, "session %s has exited", s.id)
		case <-ctx.Done():
		}
	}
	return n, err
}

// settle waits, for so long at most, until the program has taken its input and
// listens for more. It returns the last evidence, and whether it does.
func (s *Session) settle(ctx context.Context, patience time.Duration) (turn.Evidence, bool) {
	deadline := time.Now().Add(patience)
	for pause := firstPause / 4; ; pause = min(2*pause, lastPause/4) {
		s.mu.Lock()
		output := s.onOutput.next()
		e, current := s.gather()
		listens := current && e.Listens(s.lastOutput.After(s.input.last))
		s.mu.Unlock()
		if listens || time.Now().After(deadline) || ctx.Err() != nil || !s.live() {
			return e, listens
		}
		select {
		case <-output:
		case <-time.After(pause):
		}
	}
}
