package ptycore

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
)

const (
	// While a caller waits, the terminal is probed once it has been silent for the
	// first pause, and then ever less often. A caller that waits past a turn needs
	// no quick answer, since output wakes it.
	firstPause = time.Millisecond
	lastPause  = 20 * time.Millisecond
	idlePause  = 200 * time.Millisecond

	// After floodBytes of output with no gap of floodPause, the terminal is probed only once in
	// floodPause. A busy machine leaves many shorter gaps, and a probe reads its list of processes.
	floodBytes = 256 << 10
	floodPause = 10 * time.Millisecond

	// lookTime is how long a call that has no timeout, such as List, waits for a screen.
	lookTime = 250 * time.Millisecond
)

// An observation is whose turn it was at one moment, and the evidence for that.
type observation struct {
	turn.State
	status Status

	// flowing says that output or input was passing, so that nothing could be judged.
	flowing bool

	// limit is how far a reply may go. Only commit sets it.
	limit int64
}

// look returns whose turn it is, and changes nothing.
func (s *Session) look() observation { return s.lookAfter(firstPause) }

// lookAfter is look, except that it probes only after the terminal has been quiet for silence.
func (s *Session) lookAfter(silence time.Duration) observation {
	state := s.tracker.state()
	if !state.Exited && !state.Typing && (state.AtPrompt() || state.Silence >= silence) {
		if state, current := s.gather(); current && !state.Typing {
			return s.observation(state, turn.Decide(state.Evidence))
		}
	}
	now := s.observation(state, turn.Verdict{Rule: "output-flows"})
	now.flowing = true
	return now
}

// gather returns the tracker's state with all the evidence that it needs, and whether
// nothing happened while that was collected.
func (s *Session) gather() (state turn.State, current bool) {
	var line turn.RawLine
	s.tracker.update(func(t *turn.Tracker) {
		if state = t.State(time.Now()); !state.MarksSuffice() || state.Phase != turn.Ready {
			line = t.Line()
		}
	})
	typed := s.hook.typedWith(state.Shell.Nonce)
	shellEnded := typed.shellEnded()
	if state.Line = line.Text(); state.Exited || state.MarksSuffice() && !shellEnded {
		return state, true
	}
	var output int64
	if state.TTY, output = s.prober.Probe(); typed.far && !state.TTY.Relayed { // The relay reads, whatever the shell does.
		state.TTY = turn.TTYState{Unread: state.TTY.Unread}
	}
	if state.TTY.Wait == turn.Unseen && !state.TTY.Working && state.Phase <= turn.Executing && turn.Decide(state.Evidence).Kind != turn.Running {
		state.TTY.Working = s.prober.Working()
	}
	after := s.tracker.state()
	quiet := output <= state.End && after.End == state.End
	current = (quiet || state.OutlastsOutput(after)) && after.Writes == state.Writes && !state.Answering
	if current && shellEnded {
		s.tracker.update(func(t *turn.Tracker) { t.HookedShellEnded(state.Shell.Nonce) })
		return s.gather()
	}
	return state, current
}

func (s *Session) observation(state turn.State, verdict turn.Verdict) observation {
	if state.Exited {
		status := exitStatus(s.life.exit)
		status.Program = programStatus(state.Report)
		return observation{State: state, status: status}
	}
	status := Status{Kind: Running, Certain: verdict.Certain, Rule: verdict.Rule, FullScreen: state.FullScreen, Program: programStatus(state.Report)}
	if (verdict.Kind == turn.Prompt || verdict.Kind == turn.Input) && state.AtFarPrompt() {
		status.Hookable, status.Certain = true, false
	}
	switch verdict.Kind {
	case turn.Running:
	case turn.Prompt:
		status.Kind, status.ExitCode, status.Cwd = Prompt, state.Shell.ExitCode, state.Shell.Cwd
		if state.Phase == turn.Unmarked { // The line is left out of the output on a guess.
			status.Prompt = state.Line
		}
	case turn.Input:
		status.Kind, status.Prompt = Input, state.Question()
	case turn.Secret:
		status.Kind, status.Prompt = Secret, state.Question()
	}
	return observation{State: state, status: status}
}

// checkedStatus is an observation's status after a look at the screen, on which a
// full-screen program may ask for a secret. With no time for that, it is not certain.
func (s *Session) checkedStatus(ctx context.Context, now observation) Status {
	status := now.status
	if status.Kind == Input && status.FullScreen && status.Certain {
		screen, err := s.screen.Snapshot(ctx, now.Whole)
		status.Certain = err == nil && !turn.ShowsSecretField(screen.Text(), screen.Cursor.Row)
	}
	return status
}

// commit is look for a call that consumes replies. The tracker takes a turn as true,
// and so decides what was prompt and echo.
func (s *Session) commit() observation {
	now := s.look()
	s.tracker.update(func(t *turn.Tracker) {
		if isTurn(now.status) && !t.CommitIdle(now.State, now.status.Kind == Prompt) {
			now = s.observation(t.State(time.Now()), turn.Verdict{Rule: "output-flows"})
			now.flowing = true
		}
		if now.limit = t.ReplyLimit(); now.status.Kind == Prompt { // If that is a guess, it has just ended a command.
			after := t.State(time.Now())
			now.Shell.Prompts, now.LastEnded = after.Shell.Prompts, after.LastEnded
		}
	})
	if now.status.Kind != Running { // Its caller may answer before a watch has looked.
		s.noteTurn(now)
	}
	return now
}

// isTurn reports whether a live session waits for the user.
func isTurn(status Status) bool { return status.Kind != Running && status.Kind != Exited }

// waitUntilReading waits, for patience at most, until the program has taken its input
// and listens for more. It returns the last state, and whether it does.
func (s *Session) waitUntilReading(ctx context.Context, patience time.Duration) (_ turn.State, listening bool) {
	deadline := time.Now().Add(patience)
	for pause := firstPause / 4; ; pause = min(2*pause, lastPause/4) {
		output := s.tracker.output.Next()
		state, current := s.gather()
		switch {
		case current && state.Listens():
			return state, true
		case time.Now().After(deadline), ctx.Err() != nil, state.Exited:
			return state, state.AtPrompt() // Nobody but the shell can get the input.
		}
		select {
		case <-output:
		case <-time.After(pause):
		}
	}
}
