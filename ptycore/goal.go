package ptycore

import (
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
)

// A goal says what is no news to a wait.
type goal struct {
	from        int64 // where the output begins that is new
	recent      int64 // where Until begins to search: there, or in what replies have given
	afterInput  bool  // the call has typed
	pastPrompts bool  // a prompt does not end a wait for Until

	// A reply has given these already.
	guess *guess
	turn  *currentTurn // nil if any turn will do, and once that one is over

	// How far the output has been found wanting.
	screenSearched, invisible int64
}

// goalOfWait returns the goal of a call that types nothing. With onlyNews, it does not end
// at the turn that the last reply gave.
func (c *call) goalOfWait(onlyNews bool) *goal {
	s, told := c.session, c.news.turn
	now, from := s.tracker.state(), s.readers.replies.Position()
	c.adopt(now)
	g := &goal{from: from, recent: from, guess: c.news.guess}
	atPrompt := now.AtPrompt() || now.Shell.PromptGuessed || now.Phase == turn.Editing && !now.Submitted
	g.pastPrompts = c.opts.Exit || atPrompt && now.Shell.Prompts == c.news.prompts
	if c.opts.Recent && c.opts.Until != nil {
		lastInput, _ := s.index.Input(now.LastInput)
		g.recent = min(from, max(lastInput.Offset, c.news.recent.start(c.opts.Until, from)))
	}
	if c.opts.Answered && !told.asks() {
		if present := s.turnOf(s.look()); present.asks() {
			told = present
		}
	}
	alone := told.kind == Exited && c.peers == 0 // Nothing else can come.
	if onlyNews && !alone || c.opts.Answered && told.asks() {
		g.turn = &currentTurn{id: told}
	}
	return g
}

// isNews reports whether an observation is a turn or an end that the call waits for.
func (c *call) isNews(g *goal, now observation) bool {
	if g.turn != nil && g.turn.update(c.session.turnOf(now)) {
		g.turn = nil
	}
	return g.turn == nil && now.status.Kind != Running && !g.guess.repeats(now)
}

// hasNewOutput reports whether the call waits for any output, and would be given some.
func (c *call) hasNewOutput(g *goal, now observation) bool {
	if !c.opts.AnyOutput || now.limit <= g.invisible {
		return false
	}
	s := c.session
	view, span := s.viewOf(render.Replies, s.readers.replies.Unread(now.limit, s.calls.othersOutput(c)), now.limit)
	span.From, g.invisible = max(span.From, g.invisible), now.limit
	return !span.Empty() && (now.FullScreen || view.HasText(span))
}
