package ptycore

import (
	"math"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
)

// calls are the Sends, Keys and Waits of a session that are under way. They share
// one reader, and each leaves the others the output of their own commands.
type calls struct {
	// sending is held by a Send from before it types until its turn has come, so
	// that the next one finds the program ready.
	sending gate

	mu       sync.Mutex
	active   []*call
	reported reported
}

// reported is what replies have told.
type reported struct {
	prompts, command int    // how far, of a shell's
	turn             turnID // the last, unless a caller has typed since
	guess            *guess // the same, if it was not certain
	recent           recentReplies
}

// noteReply remembers a reply of some spans, and the pattern that it matched, if any.
func (cs *calls) noteReply(id turnID, reply Reply, spans []turn.Span, matched *regexp.Regexp) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	told := &cs.reported
	if !reply.More {
		told.turn = id
	}
	recent := recentReply{time.Now(), reply.Cursor, matched}
	if len(spans) > 0 {
		recent.from = spans[0].From
	}
	if len(spans) > 0 || matched != nil {
		told.recent = append(told.recent.unexpired(), recent)
	}
}

// forgetTurn makes the present turn news again, after its reply was lost.
func (cs *calls) forgetTurn() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.reported.turn = turnID{}
}

// A guess is a turn that was not certain, and how far the terminal had come then.
type guess struct {
	kind   Kind
	output int64
	writes int
}

// guessIn returns the guess that an observation is, or nil.
func guessIn(now observation) *guess {
	if !isTurn(now.status) || now.status.Certain {
		return nil
	}
	return &guess{now.status.Kind, now.End, now.Writes}
}

// repeats reports whether an observation is the same guess again. g may be nil.
func (g *guess) repeats(now observation) bool {
	again := guessIn(now)
	return g != nil && again != nil && *again == *g
}

// A call is one Send, Keys or Wait.
type call struct {
	session *Session
	opts    WaitOptions
	news    reported    // what came before it, and so is no news
	peers   int         // the other sessions that its caller waits for
	live    *liveOutput // nil unless it writes output while it waits

	// The rest is written by the call itself, under calls.mu.
	input      int   // the ID of the input whose command it waits for
	from       int64 // how far the output had come at its first input
	typedAhead bool  // that was given while a shell's command ran
	sending    bool  // it holds calls.sending
}

// begin registers a call, until end.
func (s *Session) begin(opts WaitOptions) *call {
	s.calls.mu.Lock()
	defer s.calls.mu.Unlock()
	c := &call{session: s, opts: opts, news: s.calls.reported}
	s.calls.active = append(s.calls.active, c)
	return c
}

func (c *call) end() {
	c.stopSending()
	c.change(func() {
		calls := &c.session.calls
		calls.active = slices.DeleteFunc(calls.active, func(other *call) bool { return other == c })
	})
}

func (c *call) change(f func()) {
	c.session.calls.mu.Lock()
	defer c.session.calls.mu.Unlock()
	f()
}

// stopSending lets the next Send go.
func (c *call) stopSending() {
	if c.sending {
		c.change(func() { c.sending = false })
		c.session.calls.sending.leave()
	}
}

// own makes an input the call's own. The state is that just before it.
func (c *call) own(input int, before turn.State, listening bool) {
	c.change(func() {
		if c.input == 0 {
			c.from, c.typedAhead, c.news.command = before.Whole, !listening && before.Phase != turn.NoShell, before.LastEnded
		}
		told := &c.session.calls.reported
		c.input, told.turn, told.recent = input, turnID{}, nil
	})
}

// adopt has a Wait take the last input for its own, unless that is over and done with.
func (c *call) adopt(now turn.State) {
	if input, _ := c.session.index.Input(now.LastInput); input.Command == 0 || input.Command > now.LastEnded {
		c.change(func() { c.input, c.typedAhead = now.LastInput, true })
	}
}

// command returns the one that the call's input started or answered, once that is
// known. unsure says that it may be another.
func (c *call) command() (command outlog.Command, unsure, ok bool) {
	input, _ := c.session.index.Input(c.input)
	command, ok = c.session.index.Command(input.Command)
	return command, input.Unsure, ok
}

// output returns the span that is the call's own, and the number of its command.
func (c *call) output() (span turn.Span, number int) {
	span = turn.Span{From: c.from, To: math.MaxInt64}
	command, _, known := c.command()
	switch {
	case c.input == 0, !known && c.typedAhead:
		return turn.Span{}, 0
	case c.typedAhead:
		span.From = max(span.From, command.Output.From)
	}
	if known && !command.Running() {
		span.To = command.Output.To
	}
	return span, command.Number
}

// othersOutput returns the output that must be left to other calls than c, which is
// nil for a Tail: the sender's, and that of any other command that a call waits for.
func (cs *calls) othersOutput(c *call) *turn.Spans {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	var spans turn.Spans
	own := 0
	if c != nil {
		_, own = c.output()
	}
	for _, other := range cs.active {
		span, number := other.output()
		awaitsAnother := c != nil && number != 0 && number != own
		if other != c && (other.sending || awaitsAnother) {
			spans.Add(span)
		}
	}
	return &spans
}
