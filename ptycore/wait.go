package ptycore

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
)

const (
	defaultTimeout = 30 * time.Second

	// leastTypingTime keeps a very short timeout from leaving a command half typed.
	leastTypingTime = time.Second

	// afterMatch lets a command that printed the match and is about to end do so,
	// which saves its caller another call.
	afterMatch = 20 * time.Millisecond
)

// WaitOptions say when a call returns, and how it delivers the output. With the
// zero value it returns at the user's next turn, or after 30 seconds.
type WaitOptions struct {
	// Timeout bounds the call. When it runs out the reply says TimedOut, nothing
	// is killed, and the next call goes on from there. Input gets at least a second.
	Timeout time.Duration

	// Until waits past input turns for output that matches, never the echo of
	// what was sent. A match may span 16 KiB. The call also returns if the
	// command or the session ends first. Wait at a prompt that has been reported
	// watches background output.
	Until *regexp.Regexp

	// Exit waits past every turn, for the session's end.
	Exit bool

	// NoWait returns as soon as the input is written, and reads nothing.
	NoWait bool

	// MaxBytes, if set, bounds the output. More than that keeps its head and its
	// tail, and Reply.Omitted tells what lies between.
	MaxBytes int

	// Output, if set, gets the text in place of Reply.Output, a piece at a time.
	Output io.Writer
}

// Wait returns at the user's next turn, which may be now, with the output that
// Send, Keys and Wait have not yet returned: as text, without prompts and echoes.
func (s *Session) Wait(ctx context.Context, opts WaitOptions) (Reply, error) {
	return s.converse(ctx, opts, nil)
}

// converse gives the input, if any, and waits for what opts ask. The input
// returns how many of its bytes the program did not take.
func (s *Session) converse(ctx context.Context, opts WaitOptions, input func(context.Context) (unsent int, err error)) (Reply, error) {
	switch {
	case opts.Timeout < 0 || opts.MaxBytes < 0:
		return Reply{}, fault.Errorf(ErrInvalid, "the timeout and the size limit cannot be negative")
	case opts.NoWait && (opts.Until != nil || opts.Exit):
		return Reply{}, fault.Errorf(ErrInvalid, "a call cannot both wait for something and not wait")
	case input != nil && !s.live():
		return Reply{}, s.errExited()
	}
	timeout := cmp.Or(opts.Timeout, defaultTimeout)
	waitCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	from := s.position(replies)
	unsent := 0
	if input != nil {
		s.mu.Lock()
		from = s.whole()
		s.mu.Unlock()
		inputCtx, cancel := context.WithTimeout(ctx, max(timeout, leastTypingTime))
		defer cancel()
		var err error
		if unsent, err = input(inputCtx); err != nil && inputCtx.Err() == nil && s.life.Err() == nil {
			return Reply{}, err
		}
	}
	if opts.NoWait && ctx.Err() == nil {
		return Reply{SessionID: s.id, Status: Status{Kind: Running}, Cursor: s.position(replies), Unsent: unsent, TimedOut: unsent > 0}, nil
	}

	last, matched, timedOut := s.await(waitCtx, opts, from, input == nil)
	if err := ctx.Err(); err != nil {
		return Reply{}, err
	}
	reply, err := s.reply(last, opts, true)
	reply.Matched, reply.Unsent = matched, unsent
	reply.TimedOut = timedOut || unsent > 0 && last.status.Kind != Exited
	return reply, err
}

// await waits for what opts ask, matching output from an offset.
func (s *Session) await(ctx context.Context, opts WaitOptions, from int64, onlyWaits bool) (last observation, matched, timedOut bool) {
	s.mu.Lock()
	watching := opts.Exit || onlyWaits && s.shell.Commands == s.reported && (s.atPrompt() || s.shell.Guessed())
	s.mu.Unlock()

	switch {
	case opts.Until == nil && opts.Exit:
		select {
		case <-s.exited:
		case <-ctx.Done():
		}
		last = s.observe()
		return last, false, last.status.Kind != Exited
	case opts.Until == nil:
		last = s.awaitTurn(ctx, nil)
		return last, false, last.status.Kind == Running
	}

	finished := func(now observation) bool { return now.status.Kind == Exited || now.status.Kind == Prompt && !watching }
	pattern := matcher{session: s, pattern: opts.Until, offset: from}
	last = s.awaitTurn(ctx, func(now observation) bool {
		matched = pattern.matches(now)
		return matched || finished(now)
	})
	switch {
	case last.status.Kind != Running:
	case !matched: // The next call searches what this one had no time for.
		last.end = min(last.end, max(pattern.offset, pattern.checked))
	default:
		ctx, cancel := context.WithTimeout(ctx, afterMatch)
		defer cancel()
		last = s.awaitTurn(ctx, nil)
	}
	return last, matched, !matched && !finished(last)
}
