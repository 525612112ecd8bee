package ptycore

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/vt"
)

// MaxInput is the most text, in bytes, that one call may send.
const MaxInput = 1 << 20

const (
	// leastTypingTime keeps a very short timeout from leaving a command half typed.
	leastTypingTime = time.Second

	// blockedTime is how long a terminal takes no input before it counts as blocked.
	// Past its timeout, a call waits no longer than this for anything.
	blockedTime = 250 * time.Millisecond
)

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
// program that is busy gets it typed ahead, as on any terminal. Sends that race take
// turns, and each gets the output and exit code of its own command.
//
// While a person has typed part of a line, the error is [ErrPersonTyping].
func (s *Session) Send(ctx context.Context, text string, opts SendOptions) (Reply, error) {
	return s.SendKeys(ctx, text, nil, opts)
}

// SendKeys is Send and then Keys, with nobody's input between the two, and one wait.
func (s *Session) SendKeys(ctx context.Context, text string, keys []string, opts SendOptions) (Reply, error) {
	if len(text) > MaxInput {
		return Reply{}, fault.Errorf(ErrInvalid, "the text is %d bytes long; the limit is %d, so put it in a file", len(text), MaxInput)
	}
	if err := cmp.Or(checkKeys(keys), s.checkEncodable(text, keys)); err != nil {
		return Reply{}, fault.Errorf(ErrInvalid, "nothing was typed: %v", err)
	}
	in := input{hasText: true, text: strings.ReplaceAll(text, "\r\n", "\n"), enter: !opts.NoEnter, keys: keys}
	if strings.HasSuffix(in.text, "\n") || strings.HasSuffix(in.text, "\r") {
		in.text, in.enter = in.text[:len(in.text)-1], true
	}
	return s.sendAndWait(ctx, opts.WaitOptions, &in)
}

// Keys presses keys, and waits as Wait does. They have tmux's names, such as
// Enter, Escape, Up, F5, C-c and M-x, or are single characters. They do not wait
// for another call's command to end, so they can interrupt it.
func (s *Session) Keys(ctx context.Context, keys []string, opts WaitOptions) (Reply, error) {
	if len(keys) == 0 {
		return Reply{}, fault.Errorf(ErrInvalid, "there is no key to press")
	}
	if err := cmp.Or(checkKeys(keys), s.checkEncodable("", keys)); err != nil {
		return Reply{}, fault.Errorf(ErrInvalid, "%v", err)
	}
	return s.sendAndWait(ctx, opts, &input{keys: keys})
}

func checkKeys(names []string) error {
	for _, name := range names {
		if _, err := vt.Key(name, vt.Modes{}); err != nil {
			return err
		}
	}
	return nil
}

// An input is what one call types: text and then keys, or a hook.
type input struct {
	hook    bool
	hasText bool
	text    string
	enter   bool
	keys    []string
}

// unsent is what is left of an input when its typing was cut short.
type unsent struct {
	bytes     int
	blocked   bool // the terminal took no more
	overtaken bool // by an interrupt
}

// queue waits until no other Send is waiting for its turn. Keys do not queue, nor does
// a call that will not wait; and one whose time runs out here is typed ahead.
func (c *call) queue(ctx context.Context, in input) {
	gate, entered := c.session.calls.sending, false
	switch {
	case c.opts.NoWait:
	case !in.hasText || isKeystrokes(in.text):
		entered = gate.tryEnter()
	default:
		entered = gate.enter(ctx) == nil
	}
	c.change(func() { c.sending = entered })
}

// give types an input. Running out of time is no error, and neither is the session's end.
func (c *call) give(ctx context.Context, deadline time.Time, in input) (unsent, error) {
	s := c.session
	typingCtx, cancel := context.WithDeadline(ctx, later(deadline, time.Now().Add(leastTypingTime)))
	defer cancel()
	gateCtx, cancel := context.WithDeadline(ctx, later(deadline, time.Now().Add(blockedTime)))
	defer cancel()

	w := newInputWriter(c, deadline, in)
	interrupts := in.hasText && isSignalKey(in.text) || !in.hasText && len(in.keys) > 0 && isSignalKey(s.key(in.keys[0]))
	if interrupts {
		gateCtx = typingCtx
	}
	err := s.exclusively(gateCtx, typingCtx, interrupts, func(ctx context.Context) error { return w.give(ctx, in) })
	switch {
	case err == nil:
		return unsent{}, nil
	case errors.Is(err, errInterrupted):
		return unsent{bytes: w.unsent(), overtaken: true}, nil
	case errors.Is(err, context.DeadlineExceeded), ctx.Err() != nil, s.life.ending.Err() != nil:
		return unsent{bytes: w.unsent(), blocked: w.blocked}, nil
	}
	return unsent{}, err
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
