package ptycore

import (
	"context"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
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

// Send types text and then Enter, and waits as Wait does. One newline at the end
// of the text counts as that Enter.
//
// At a shell's prompt the text arrives literally, however many lines it has. A
// program that is busy gets it typed ahead, as on any terminal.
func (s *Session) Send(ctx context.Context, text string, opts SendOptions) (Reply, error) {
	if len(text) > MaxInput {
		return Reply{}, fault.Errorf(ErrInvalid, "the text is %d bytes long; the limit is %d, so put it in a file", len(text), MaxInput)
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	enter := !opts.NoEnter
	if strings.HasSuffix(text, "\n") || strings.HasSuffix(text, "\r") {
		text, enter = text[:len(text)-1], true
	}
	t := &typist{session: s, left: len(text) + len(newlineIf(enter))}
	return t.converse(ctx, opts.WaitOptions, func(ctx context.Context) error { return t.text(ctx, text, enter) })
}

// Keys presses keys, and waits as Wait does. They have tmux's names, such as
// Enter, Escape, Up, F5, C-c and M-x, or are single characters.
func (s *Session) Keys(ctx context.Context, keys []string, opts WaitOptions) (Reply, error) {
	if len(keys) == 0 {
		return Reply{}, fault.Errorf(ErrInvalid, "there is no key to press")
	}
	for _, name := range keys {
		if _, err := vt.Key(name, vt.Modes{}); err != nil {
			return Reply{}, fault.Errorf(ErrInvalid, "%v", err)
		}
	}
	t := &typist{session: s, left: len(keys)}
	return t.converse(ctx, opts, func(ctx context.Context) error { return t.keys(ctx, keys) })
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
