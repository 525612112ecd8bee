package ptycore

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
)

const (
	defaultTimeout = 30 * time.Second

	// afterMatch lets a command that printed the match and is about to end do so,
	// which saves its caller another call.
	afterMatch = 20 * time.Millisecond
)

// WaitOptions say when a call returns, and how it delivers the output. With the
// zero value it returns at the user's next turn, or after 30 seconds.
type WaitOptions struct {
	// Timeout bounds the call. When it runs out the reply says TimedOut, nothing
	// is killed, and the next call goes on from there. Input gets at least a second,
	// as long as the terminal takes it. Output that there is no time to render is
	// left unread, and the reply says More.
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
	// If a write fails, the text stays unread. A writer that learns only later how
	// much has arrived, as one to a socket does, can see to that itself with a method
	//
	//	OnLoss(giveBack func(arrived int64))
	//
	// Calling giveBack makes the text unread again, but for the whole lines among its
	// first so many bytes.
	Output io.Writer
}

// Wait returns at the user's next turn, which may be now, with the output that
// Send, Keys and Wait have not yet returned: as text, without prompts and echoes.
// The output of a command that a Send is waiting for goes to that Send. A turn that one
// of them has returned as a guess is not returned again until something has happened.
func (s *Session) Wait(ctx context.Context, opts WaitOptions) (Reply, error) {
	return s.sendAndWait(ctx, opts, nil)
}

// sendAndWait gives the input, if there is any, and waits for what opts ask.
func (s *Session) sendAndWait(ctx context.Context, opts WaitOptions, in *input) (reply Reply, err error) {
	defer s.recoverAsError(&err)
	defer s.log.Hold()()
	switch {
	case opts.Timeout < 0 || opts.MaxBytes < 0:
		return Reply{}, fault.Errorf(ErrInvalid, "the timeout and the size limit cannot be negative")
	case opts.NoWait && (opts.Until != nil || opts.Exit):
		return Reply{}, fault.Errorf(ErrInvalid, "a call cannot both wait for something and not wait")
	case in != nil && !s.live():
		return Reply{}, s.errExited()
	}
	deadline := time.Now().Add(cmp.Or(opts.Timeout, defaultTimeout))
	waitCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	c := s.begin(opts)
	defer c.end()

	var left unsent
	goal := goal{from: s.readers.replies.Position(), pastPrompts: opts.Exit}
	if in == nil {
		now := s.tracker.state()
		c.adopt(now)
		goal.guess = c.news.guess
		goal.pastPrompts = opts.Exit || now.Shell.Prompts == c.news.prompts && (now.AtPrompt() || now.Shell.PromptGuessed)
	} else {
		c.queue(waitCtx, *in)
		goal.from = s.tracker.state().Whole
		if left, err = c.give(ctx, deadline, *in); err != nil {
			return Reply{}, err
		}
	}

	reply = Reply{SessionID: s.ID(), Status: Status{Kind: Running}, Cursor: s.readers.replies.Position()}
	if !opts.NoWait || ctx.Err() != nil {
		outcome := c.await(waitCtx, goal)
		if err := ctx.Err(); err != nil {
			return Reply{}, err
		}
		if reply, err = c.reply(ctx, deadline, outcome); err != nil {
			return Reply{}, err
		}
		if !reply.More {
			c.change(func() { s.calls.reported.guess = guessIn(outcome.observation) })
		}
	}
	reply.Unsent, reply.Blocked = left.bytes, left.blocked
	reply.TimedOut = reply.TimedOut || left.bytes > 0 && reply.Status.Kind != Exited
	return reply, nil
}

// A goal is what a call knew of its wait when it began.
type goal struct {
	from        int64  // the offset from which Until searches
	pastPrompts bool   // a prompt does not end a wait for Until
	guess       *guess // a reply has given this already
}

// An outcome is how a wait ended.
type outcome struct {
	observation
	matched, timedOut bool
	unsearched        bool // output after the limit is left for the next Until
}

// await waits for what the call's options ask.
func (c *call) await(ctx context.Context, goal goal) outcome {
	switch {
	case c.opts.Until != nil:
		return c.awaitMatch(ctx, goal)
	case c.opts.Exit:
		if c.sending {
			c.awaitTurn(ctx)
			c.stopSending()
		}
		select {
		case <-c.session.life.exited:
		case <-ctx.Done():
		}
		last := c.session.commit()
		return outcome{observation: last, timedOut: last.status.Kind != Exited}
	}
	isNews := func(now observation) bool { return now.status.Kind != Running && !goal.guess.repeats(now) }
	last := c.observeUntil(ctx, true, isNews)
	return outcome{observation: last, timedOut: !isNews(last)}
}

func (c *call) awaitMatch(ctx context.Context, goal goal) (out outcome) {
	s := c.session
	matcher := render.NewMatcher(s.view(render.Replies), c.opts.Until, goal.from)
	finished := func(now observation) bool {
		return now.status.Kind == Exited || now.status.Kind == Prompt && !goal.pastPrompts
	}
	seen := goal.from // the screen has been searched up to here
	out.observation = c.observeUntil(ctx, !goal.pastPrompts, func(now observation) bool {
		if now.status.FullScreen && now.limit > seen {
			screen, err := s.screen.Snapshot(ctx, now.Whole)
			seen, out.matched = now.limit, err == nil && c.opts.Until.MatchString(screen.Text())
		}
		out.matched = out.matched || matcher.Matches(ctx, now.limit)
		done := out.matched || finished(now)
		if !done && isTurn(now.status) {
			c.stopSending() // Somebody else may have the answer.
		}
		return done
	})
	switch {
	case !out.matched:
		out.unsearched = matcher.Checked() < out.limit
		out.limit, out.timedOut = min(out.limit, matcher.Checked()), out.unsearched || !finished(out.observation)
	case out.status.Kind == Running:
		ctx, cancel := context.WithTimeout(ctx, afterMatch)
		defer cancel()
		out.observation = c.awaitTurn(ctx)
	}
	return out
}

// awaitTurn observes until it is the user's turn.
func (c *call) awaitTurn(ctx context.Context) observation {
	return c.observeUntil(ctx, true, func(now observation) bool { return now.status.Kind != Running })
}

// observeUntil observes until done is content, ctx is done or the session has exited.
// With ownEnd, the end of the call's own command is observed even if the shell has
// gone on to somebody else's.
func (c *call) observeUntil(ctx context.Context, ownEnd bool, done func(observation) bool) observation {
	s := c.session
	timer := time.NewTimer(firstPause)
	defer timer.Stop()
	for pause := firstPause; ; {
		prompt, output := s.tracker.prompt.next(), s.tracker.output.next()
		now := s.commit()
		if ownEnd {
			now = c.atOwnEnd(now)
		}
		if isTurn(now.status) && s.hookUnasked(now.State) {
			continue
		}
		if done(now) || now.status.Kind == Exited || ctx.Err() != nil {
			return now
		}
		if now.flowing { // Waking for every read of a flood would only slow it.
			pause, output = firstPause, nil
		}
		timer.Reset(pause)
		select {
		case <-prompt:
		case <-output:
		case <-timer.C:
		case <-s.life.exited:
		case <-ctx.Done():
		}
		if pause = min(2*pause, idlePause); !isTurn(now.status) {
			pause = min(pause, lastPause)
		}
	}
}

// atOwnEnd returns the end of the call's command in place of now, if it has ended and
// somebody has given input since.
func (c *call) atOwnEnd(now observation) observation {
	if now.LastInput == c.input {
		return now
	}
	if command, unsure, ok := c.command(); ok && command.Number <= now.LastEnded && !command.Last {
		now.status, now.LastEnded = c.session.commandStatus(command), command.Number
		now.status.Certain, now.limit = now.status.Certain && !unsure, min(now.limit, command.Output.To)
	}
	return now
}
