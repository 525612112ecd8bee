package ptycore

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
)

const (
	// The terminal is probed only while a caller waits: once it has been silent
	// for the first pause, and then ever less often.
	firstPause = time.Millisecond
	lastPause  = 20 * time.Millisecond

	// lineBytes is how much output is replayed to find the cursor's line.
	lineBytes = 4 << 10
)

// An observation is whose turn it was when the output had reached end.
type observation struct {
	status   Status
	end      int64 // how far a reply may go
	commands int   // how many the shell had finished
	sight    turn.Sight

	flowing bool // output or input had only just passed, so nothing was probed
	lost    bool // a shell may be at a prompt that has lost its hook
}

// observe looks once at whose turn it is.
func (s *Session) observe() observation {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.input.typing || time.Since(s.lastActive()) < firstPause && !s.atPrompt() {
		now := s.conclude(turn.Verdict{}, turn.Evidence{})
		now.flowing = true
		return now
	}
	evidence, current := s.gather()
	if !current || s.input.typing {
		now := s.conclude(turn.Verdict{}, turn.Evidence{})
		now.flowing = true
		return now
	}
	return s.conclude(turn.Decide(evidence), evidence)
}

// atPrompt reports whether the marks settle the matter.
func (s *Session) atPrompt() bool { return s.shell.Phase.AtPrompt() && !s.input.ahead }

func (s *Session) lastActive() time.Time {
	if s.input.last.After(s.lastOutput) {
		return s.input.last
	}
	return s.lastOutput
}

// gather collects the evidence. It lets go of s.mu while it probes, and reports
// whether nothing happened meanwhile.
func (s *Session) gather() (e turn.Evidence, current bool) {
	e = turn.Evidence{
		Phase: s.shell.Phase, TypedAhead: s.input.ahead, Submitted: s.input.submitted, Escaped: s.input.escaped,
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

// conclude turns a verdict into an observation, and settles what it implies.
func (s *Session) conclude(verdict turn.Verdict, e turn.Evidence) observation {
	if !s.live() {
		return observation{status: exitStatus(s.exit), end: s.end}
	}
	status := Status{Kind: Running, Certain: verdict.Certain, FullScreen: s.painting != nil}
	switch verdict.Kind {
	case turn.Running:
	case turn.Prompt:
		status.Kind, status.ExitCode, status.Cwd = Prompt, s.shell.ExitCode, s.shell.Cwd
	case turn.Input:
		status.Kind, status.Prompt = Input, e.Line
	case turn.Secret:
		status.Kind, status.Prompt = Secret, e.Line
	}
	if verdict.Kind != turn.Running {
		s.rest(e, verdict.Kind == turn.Prompt)
	}
	return observation{
		status: status, end: s.decided(), commands: s.shell.Commands, sight: e.Sight,
		lost: status.Kind == Input && e.Sight.Leader && e.Editing && !e.FullScreen &&
			(e.Phase == turn.Starting || e.Phase == turn.Executing),
	}
}

// rest notes that the program waits, having taken and echoed all its input.
func (s *Session) rest(e turn.Evidence, atPrompt bool) {
	if atPrompt && e.Phase == turn.Unmarked {
		s.shell.Guess(s.end)
		s.input.shellPrompt = e.Line
	}
	s.shell.Rest(s.whole())
	s.echo.Rest()
	s.input.ahead = false
}

// decided returns how far output is known to be, or not to be, prompt and echo.
func (s *Session) decided() int64 {
	end := s.whole()
	if !s.live() {
		return end
	}
	if offset, ok := s.shell.Undecided(s.input.ahead); ok {
		end = min(end, offset)
	}
	if offset, ok := s.echo.Undecided(); ok {
		end = min(end, offset)
	}
	return end
}

// awaitTurn observes until done is content, or with a nil done until it is the
// user's turn. It gives up when ctx is done or the session has exited.
func (s *Session) awaitTurn(ctx context.Context, done func(observation) bool) observation {
	if done == nil {
		done = func(now observation) bool { return now.status.Kind != Running }
	}
	timer := time.NewTimer(firstPause)
	defer timer.Stop()
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		s.mu.Lock()
		mark, output := s.onMark.next(), s.onOutput.next()
		s.mu.Unlock()

		now := s.observe()
		if now.lost && s.restoreHook(ctx) {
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
		case <-mark:
		case <-output:
		case <-timer.C:
		case <-s.exited:
		case <-ctx.Done():
		}
	}
}
