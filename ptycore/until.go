package ptycore

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/ptyctl/ptyctl/ptycore/internal/render"
)

// recentTime is how long the output of a reply counts as recent.
const recentTime = 2 * time.Minute

// awaitMatch is await for a call that has an Until.
func (c *call) awaitMatch(ctx context.Context, g *goal) (out outcome) {
	s, pattern := c.session, c.opts.Until
	view := s.view(render.Replies)
	matcher := render.NewMatcher(view, pattern, g.recent)
	finished := false
	out.observation = c.observeUntil(ctx, !g.pastPrompts, func(now observation) bool {
		out.matched = c.screenMatches(ctx, g, now)
		if first := matcher.Checked() == g.recent; !out.matched && matcher.Matches(ctx, now.limit) {
			out.matched = true
			out.matchedEarlier = first && g.recent < g.from && !render.NewMatcher(view, pattern, g.from).Matches(ctx, now.limit)
		}
		finished = now.status.Kind == Exited && c.isNews(g, now) || now.status.Kind == Prompt && !g.pastPrompts || c.hasNewOutput(g, now)
		if !out.matched && !finished && isTurn(now.status) {
			c.stopSending() // Somebody else may have the answer.
		}
		return out.matched || finished
	})
	if !out.matched {
		searched := max(matcher.Checked(), g.from)
		out.unsearched = searched < out.limit
		out.limit, out.timedOut = min(out.limit, searched), out.unsearched || !finished
		return out
	}
	out.observation = c.settle(ctx, out.observation)
	return out
}

// screenMatches searches a full-screen program's screen, if that has not been searched as
// it is. What it showed before some input counts only once it has failed to redraw.
func (c *call) screenMatches(ctx context.Context, g *goal, now observation) bool {
	unchanged := g.screenSearched == now.Whole
	mayRedraw := g.afterInput && now.limit <= g.from && (!isTurn(now.status) || now.Silence < flickerTime)
	if !now.status.FullScreen || unchanged || mayRedraw {
		return false
	}
	screen, err := c.session.screen.Snapshot(ctx, now.Whole)
	g.screenSearched = now.Whole
	return err == nil && c.opts.Until.MatchString(screen.Text())
}

// recentReplies are those that had output or a match, oldest first.
type recentReplies []recentReply

type recentReply struct {
	time    time.Time
	from    int64          // where its output began
	matched *regexp.Regexp // its Until, if that matched
}

func (rs recentReplies) unexpired() recentReplies {
	for len(rs) > 0 && time.Since(rs[0].time) > recentTime {
		rs = rs[1:]
	}
	return rs
}

// start returns the offset from which they may be searched for a pattern, or else unread.
// No pattern finds the same text twice, so that a caller can wait for its next match.
func (rs recentReplies) start(pattern *regexp.Regexp, unread int64) int64 {
	start := unread
	for _, reply := range slices.Backward(rs.unexpired()) {
		if reply.matched != nil && reply.matched.String() == pattern.String() {
			break
		}
		start = min(start, reply.from)
	}
	return start
}
