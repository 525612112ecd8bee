package ptycore

import (
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// lineBytes is how much output is replayed to find the cursor's line.
const lineBytes = 4 << 10

// gather collects the evidence. It lets go of s.mu while it probes, and reports
// whether nothing happened meanwhile.
func (s *Session) gather() (e turn.Evidence, current bool) {
	e = turn.Evidence{
		Phase: s.shell.Phase, Lagging: s.shell.Lags(),
		TypedAhead: s.input.ahead, Submitted: s.input.submitted, Escaped: s.input.escaped,
		Asked: s.input.asked, ShellPrompt: s.input.shellPrompt,
		FullScreen: s.painting != nil, Editing: s.scanner.Modes().BracketedPaste,
		Silence: time.Since(s.lastActive()),
	}
	// A shell that only has marks in its prompt may print it before it listens.
	settled := s.atPrompt() && s.shell.Announces
	if !s.live() || settled && e.Phase == turn.Ready {
		return e, true
	}
	if e.Line = s.line(); settled {
		return e, true
	}
	_, newline := s.log.lastLineEnd(turn.Span{From: max(s.input.offset, s.end-lineBytes), To: s.end})
	e.Unanswered = e.Submitted && !newline

	end, inputs, answering := s.end, s.input.count, len(s.queries) > 0
	s.mu.Unlock()
	var output int64
	e.Sight, output = s.probe(e)
	s.mu.Lock()
	return e, output <= end && s.end == end && s.input.count == inputs && !answering
}

// probe returns all that can be seen of the terminal, given the other evidence.
func (s *Session) probe(e turn.Evidence) (_ turn.Sight, output int64) {
	term, visible := s.term.(visibleTerminal)
	if !visible || s.registry.noProbe {
		e.Sight, output = s.glance()
	} else {
		e.Sight, output = term.probe()
	}
	if visible && e.Sight.Wait == turn.Unseen && !e.Sight.Working && e.Phase <= turn.Executing && turn.Decide(e).Kind != turn.Running {
		e.Sight.Working = term.working()
	}
	return e.Sight, output
}

// glance returns what can be seen of the terminal at no cost.
func (s *Session) glance() (_ turn.Sight, output int64) {
	switch term := s.term.(type) {
	case visibleTerminal:
		return term.glance()
	case remoteTerminal:
		return term.Sight()
	}
	return turn.Sight{}, 0
}

// line returns the text of the line that the cursor is on. The caller holds s.mu.
func (s *Session) line() string {
	if s.painting != nil {
		return ""
	}
	parts := s.painted.Outside(turn.Span{From: s.end - lineBytes, To: s.end})
	if len(parts) == 0 || parts[len(parts)-1].To != s.end {
		return ""
	}
	text := s.newTextView()
	text.Write(s.log.peek(parts[len(parts)-1]))
	return text.Line()
}

// atPrompt reports whether the marks settle the matter.
func (s *Session) atPrompt() bool { return s.shell.Phase.AtPrompt() && !s.input.ahead }

func (s *Session) lastActive() time.Time {
	if s.input.last.After(s.lastOutput) {
		return s.input.last
	}
	return s.lastOutput
}
