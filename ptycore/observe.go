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
)

// An observation is whose turn it was when the output had reached end.
type observation struct {
	status   Status
	end      int64 // how far a reply may go
	commands int   // how many the shell had finished
	inputs   int   // how many the session had been given

	flowing bool // output or input had only just passed, so nothing was probed
	lost    bool // a shell may be at a prompt that has lost its hook
}

// observe looks once at whose turn it is.
func (s *Session) observe() observation {
	now := s.weigh()
	if status := &now.status; status.Kind == Input && status.FullScreen && status.Certain {
		screen := s.snapshot()
		status.Certain = !turn.ShowsSecretField(screen.Text(), screen.Cursor.Row)
	}
	return now
}

// weigh is observe without the screen, whose lock comes before the session's.
func (s *Session) weigh() observation {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.input.typing && (s.atPrompt() || time.Since(s.lastActive()) >= firstPause) {
		if evidence, current := s.gather(); current && !s.input.typing {
			return s.conclude(turn.Decide(evidence), evidence)
		}
	}
	now := s.conclude(turn.Verdict{}, turn.Evidence{})
	now.flowing = true
	return now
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
		status: status, end: s.decided(), commands: s.shell.Commands, inputs: s.input.count,
		lost: status.Kind == Input && e.MayHaveLostHook(),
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
		if now.lost && s.restoreHook(ctx, now) {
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

// settle waits, for so long at most, until the program has taken its input and
// listens for more. It returns the last evidence, and whether it does.
func (s *Session) settle(ctx context.Context, patience time.Duration) (turn.Evidence, bool) {
	deadline := time.Now().Add(patience)
	for pause := firstPause / 4; ; pause = min(2*pause, lastPause/4) {
		s.mu.Lock()
		output := s.onOutput.next()
		e, current := s.gather()
		listens := current && e.Listens(s.lastOutput.After(s.input.last))
		s.mu.Unlock()
		if listens || time.Now().After(deadline) || ctx.Err() != nil || !s.live() {
			return e, listens
		}
		select {
		case <-output:
		case <-time.After(pause):
		}
	}
}
