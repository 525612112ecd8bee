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

	// afterOutput lets a command that printed what was waited for and is about to end do
	// so, which saves its caller another call.
	afterOutput = 20 * time.Millisecond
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
	// watches background output. A full-screen program's screen is searched as it is.
	Until *regexp.Regexp

	// Recent lets a Wait's Until also match what replies have given in the last two
	// minutes, unless there has been input since or the same pattern has matched.
	Recent bool

	// AnyOutput also returns as soon as there is new output. A Wait then does not
	// return for a turn that a reply has given already.
	AnyOutput bool

	// Answered has a Wait go past the question that the last reply gave, or else the one
	// that is asked now, to the turn that follows somebody else's answer.
	Answered bool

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
	// first arrived bytes.
	Output io.Writer

	// Live gives Output the text as it comes. What was redrawn or is to be omitted is taken
	// back, each byte by one backspace, which the text itself never has. The text that
	// remains is the same as without Live. AnyOutput and [WaitAny] ignore it.
	Live bool
}

func (o WaitOptions) check() error {
	switch {
	case o.Timeout < 0 || o.MaxBytes < 0:
		return fault.Errorf(ErrInvalid, "the timeout and the size limit cannot be negative")
	case o.NoWait && (o.Until != nil || o.Exit || o.AnyOutput || o.Answered):
		return fault.Errorf(ErrInvalid, "a call cannot both wait for something and not wait")
	}
	return nil
}

func (o WaitOptions) deadline() time.Time { return time.Now().Add(cmp.Or(o.Timeout, defaultTimeout)) }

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
	if err := opts.check(); err != nil {
		return Reply{}, err
	}
	if in != nil && !s.live() {
		return Reply{}, s.errExited()
	}
	deadline := opts.deadline()
	waitCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	c := s.begin(opts)
	defer c.end()

	var left unsent
	var g *goal
	if in == nil {
		g = c.goalOfWait(opts.AnyOutput)
	} else {
		c.queue(waitCtx, *in)
		from := s.tracker.state().Whole
		g = &goal{from: from, recent: from, pastPrompts: opts.Exit, afterInput: true}
		if left, err = c.give(ctx, deadline, *in); err != nil {
			return Reply{}, err
		}
	}

	reply = Reply{SessionID: s.ID(), Status: Status{Kind: Running}, Cursor: s.readers.replies.Position()}
	if !opts.NoWait || ctx.Err() != nil {
		if opts.Live && opts.Output != nil && !opts.AnyOutput {
			c.live = c.startLive(ctx)
			defer func() { c.live.end(err) }()
		}
		if reply, err = c.conclude(ctx, deadline, c.await(waitCtx, g)); err != nil {
			return Reply{}, err
		}
	}
	reply.Unsent, reply.Blocked, reply.Overtaken = left.bytes, left.blocked, left.overtaken
	reply.TimedOut = reply.TimedOut || left.bytes > 0 && !left.overtaken && reply.Status.Kind != Exited
	return reply, nil
}

// conclude makes the reply for a wait that is over.
func (c *call) conclude(ctx context.Context, deadline time.Time, out outcome) (Reply, error) {
	if err := ctx.Err(); err != nil {
		return Reply{}, err
	}
	reply, err := c.reply(ctx, deadline, out)
	if err == nil && !reply.More {
		c.change(func() { c.session.calls.reported.guess = guessIn(out.observation) })
	}
	return reply, err
}

// An outcome is how a wait ended.
type outcome struct {
	observation
	matched, matchedEarlier bool
	timedOut                bool // what it waited for has not come
	unsearched              bool // output after the limit is left for the next Until
}

// await waits for what the call's options ask.
func (c *call) await(ctx context.Context, g *goal) outcome {
	if c.opts.Until != nil {
		return c.awaitMatch(ctx, g)
	}
	if c.opts.Exit && !c.opts.AnyOutput { // Nothing before the end is worth a look.
		if c.sending {
			c.awaitTurn(ctx)
			c.stopSending()
		}
		select {
		case <-c.session.life.exited:
		case <-ctx.Done():
		}
	}
	reached := false
	last := c.observeUntil(ctx, !c.opts.Exit, func(now observation) bool {
		reached = c.isNews(g, now) && (!c.opts.Exit || now.status.Kind == Exited) || c.hasNewOutput(g, now)
		return reached
	})
	if reached {
		last = c.settle(ctx, last)
	}
	return outcome{observation: last, timedOut: !reached}
}

// settle gives a program that is still running a moment to come to a turn.
func (c *call) settle(ctx context.Context, now observation) observation {
	if now.status.Kind != Running {
		return now
	}
	ctx, cancel := context.WithTimeout(ctx, afterOutput)
	defer cancel()
	return c.awaitTurn(ctx)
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
	for pause, floodStart := firstPause, s.tracker.state().End; ; {
		prompt, output := s.tracker.prompt.Next(), s.tracker.output.Next()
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
		if c.live != nil {
			c.live.allow(now.limit)
		}
		if now.Silence >= floodPause {
			floodStart = now.End
		}
		if now.End-floodStart > floodBytes {
			pause, output = floodPause, nil
		} else if now.flowing { // Waking for every read would only slow the output.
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
		longest := lastPause
		if isTurn(now.status) {
			longest = idlePause
		}
		// One call's sessions share its probes, except those that have only just gone silent.
		pause = min(2*pause, max(longest, min(longest*time.Duration(1+c.peers), now.Silence/silenceFraction)))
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
