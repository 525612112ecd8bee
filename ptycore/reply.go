package ptycore

import (
	"context"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
)

const (
	// renderTime is how long a reply may take to make once its call's time has run out.
	renderTime = 250 * time.Millisecond

	// timePerByte is about what it takes to pass text on to a client and print it as JSON.
	timePerByte = 20 * time.Nanosecond
)

// reply claims the call's output, and delivers as much as there is time for.
func (c *call) reply(ctx context.Context, deadline time.Time, out outcome) (Reply, error) {
	s := c.session
	deliver := c.claimAndDeliver
	if c.live != nil {
		deliver = c.live.deliverRest
	}
	reply, spans, err := deliver(ctx, deadline, out.observation)
	if err != nil {
		return Reply{}, err
	}

	reply.Matched, reply.TimedOut, reply.More = out.matched, out.timedOut || reply.More, out.unsearched || reply.More
	var matched *regexp.Regexp
	if reply.MatchedEarlier = out.matchedEarlier; out.matched {
		matched = c.opts.Until
	}
	s.calls.noteReply(s.turnOf(out.observation), reply, spans, matched)
	if ended := out.status.Kind == Prompt || out.status.Kind == Exited; ended && !reply.More {
		last, _ := s.index.Command(out.LastEnded)
		if hasItsOutput := len(spans) > 0 && spans[0].From < last.Output.To; hasItsOutput || last.Number > c.news.command {
			reply.Command = CommandNumber(last.Number)
		}
		c.change(func() {
			told := &s.calls.reported
			told.prompts, told.command = max(told.prompts, out.Shell.Prompts), max(told.command, out.LastEnded)
		})
	}
	return reply, nil
}

// claimAndDeliver returns the reply, and the spans of output that it was made from.
func (c *call) claimAndDeliver(ctx context.Context, deadline time.Time, now observation) (Reply, []turn.Span, error) {
	s := c.session
	s.index.Freeze(now.limit)
	spans := s.readers.replies.Claim(now.limit, s.calls.othersOutput(c))
	c.stopSending()

	claim := claim{s, &s.readers.replies, render.Replies, spans}
	reply, err := s.deliver(ctx, deadline, now, spans, c.opts)
	if err == nil {
		claim.keepUpTo(reply.Cursor)
	}
	claim.giveBackLoss(c.opts.Output, reply.Omitted != nil, err)
	return reply, spans, err
}

// deliver makes the reply for some spans of output, and the screen if they drew one.
// If time runs out first, the reply says More.
func (s *Session) deliver(ctx context.Context, deadline time.Time, now observation, spans []turn.Span, opts WaitOptions) (Reply, error) {
	return s.deliverAfter(ctx, deadline, now, spans, opts, new(render.Progress))
}

// deliverAfter is deliver less the text that earlier has emitted, unless there is a MaxBytes.
func (s *Session) deliverAfter(ctx context.Context, deadline time.Time, now observation, spans []turn.Span, opts WaitOptions,
	earlier *render.Progress,
) (Reply, error) {
	clock := newRenderClock(ctx, max(time.Until(deadline), 0)+renderTime)
	defer clock.stop()
	view, span := s.viewOf(render.Replies, spans, max(now.limit, s.readers.replies.Position()))
	reply := Reply{SessionID: s.ID(), Status: s.checkedStatus(clock.ctx, now)}

	var screen string
	if now.status.FullScreen || now.FullScreen && now.status.Kind == Exited && !span.Empty() {
		screen = reply.showScreen(clock.ctx, s, now.Whole, opts.MaxBytes)
	} else {
		reply.showMenu(clock.ctx, s, now, span)
	}
	var result render.Result
	err := reply.write(opts.Output, func(emit func([]byte) error) (err error) {
		emit = clock.excluding(emit)
		var text []byte
		if opts.MaxBytes > 0 {
			var omitted *turn.Span
			if text, omitted, result = view.Abridge(clock.ctx, span, opts.MaxBytes-len(screen)); omitted != nil {
				reply.Omitted = s.gap(span, *omitted)
			}
		} else if result, err = earlier.Finish(clock.ctx, view, span, emit); err != nil {
			return err
		}
		if result.End == span.To {
			text = append(text, screen...)
		} else {
			reply.Screen = nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return emit(text)
	})
	reply.Cursor, reply.Dropped, reply.More = result.End, result.Dropped, reply.More || result.End < span.To
	return reply, err
}

// gap describes what was omitted from a span.
func (s *Session) gap(span, omitted turn.Span) *Gap {
	gap := &Gap{Cursor: omitted.From, Bytes: omitted.To - omitted.From, Start: span.From}
	if number := s.index.NumberAt(omitted.From); number == s.index.NumberAt(omitted.To-1) {
		gap.Command = CommandNumber(number)
	}
	return gap
}

// viewOf returns a view of some spans alone, and the span that covers them. With
// none, that is empty, and at end.
func (s *Session) viewOf(kind render.Kind, spans []turn.Span, end int64) (render.View, turn.Span) {
	view := s.view(kind)
	if len(spans) == 0 {
		return view, turn.Span{From: end, To: end}
	}
	all := turn.Span{From: spans[0].From, To: spans[len(spans)-1].To}
	view.Skip.Add(all)
	for _, span := range spans {
		view.Skip.Remove(span)
	}
	return view, all
}

// clip returns what spans hold before end.
func clip(spans []turn.Span, end int64) (clipped []turn.Span) {
	for _, span := range spans {
		if span.To = min(span.To, end); !span.Empty() {
			clipped = append(clipped, span)
		}
	}
	return clipped
}

// write runs produce, and sends what it emits to w, or else into the reply.
func (r *Reply) write(w io.Writer, produce func(emit func([]byte) error) error) error {
	var text strings.Builder
	if w == nil {
		w = &text
	}
	err := produce(func(piece []byte) (err error) {
		if len(piece) > 0 {
			_, err = w.Write(piece)
		}
		return err
	})
	r.Output = text.String()
	return err
}

// A renderClock bounds the time spent on making a reply. Each piece counts
// with the time that a quick reader takes over it, and not with the time that this one does,
// or a slow pipe would cut replies short.
type renderClock struct {
	ctx    context.Context // done when the time is up
	cancel context.CancelFunc
	timer  *time.Timer
	end    time.Time
}

func newRenderClock(ctx context.Context, d time.Duration) *renderClock {
	ctx, cancel := context.WithCancel(ctx)
	return &renderClock{ctx, cancel, time.AfterFunc(d, cancel), time.Now().Add(d)}
}

func (c *renderClock) stop() {
	c.timer.Stop()
	c.cancel()
}

// excluding returns emit, with the clock stopped while that runs.
func (c *renderClock) excluding(emit func([]byte) error) func([]byte) error {
	return func(piece []byte) error {
		left := time.Until(c.end) - time.Duration(len(piece))*timePerByte
		c.timer.Stop()
		err := emit(piece)
		c.end = time.Now().Add(left)
		if c.timer.Reset(left); left <= 0 {
			c.cancel()
		}
		return err
	}
}
