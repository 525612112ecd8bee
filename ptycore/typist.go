package ptycore

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
)

const (
	// firstPatience is how long a program gets to become ready for some input,
	// before it is typed ahead. nextPatience is the same for each further line.
	firstPatience = 50 * time.Millisecond
	nextPatience  = 250 * time.Millisecond
)

// A typist gives one call's input in the way that whoever reads the terminal
// takes literally, and notes what echo to expect.
type typist struct {
	session *Session
	left    int // how much is not delivered yet

	seen    turn.Evidence // when it last looked
	listens bool          // the program was ready for input then
}

// converse has give do the typing, undisturbed, and then waits as opts ask.
func (t *typist) converse(ctx context.Context, opts WaitOptions, give func(context.Context) error) (Reply, error) {
	return t.session.converse(ctx, opts, func(ctx context.Context) (unsent int, err error) {
		if err := t.session.exclusively(ctx, func() error { return give(ctx) }); err != nil {
			return max(t.left, 1), err
		}
		return 0, nil
	})
}

// look waits briefly for the program to listen.
func (t *typist) look(ctx context.Context, patience time.Duration) {
	s := t.session
	if t.seen, t.listens = s.settle(ctx, patience); t.listens {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.rest(t.seen, t.seen.AtUnmarkedPrompt())
		t.seen.Phase = s.shell.Phase
	}
}

// next is look between two inputs. A program that has once failed to listen is
// not waited for again.
func (t *typist) next(ctx context.Context) {
	if t.listens {
		t.look(ctx, nextPatience)
	}
}

// begin notes that input is about to be written: text rather than keys, and
// whether it ends in Enter. It calls expect under the lock, to say what echo comes.
func (t *typist) begin(text, submits bool, expect func(offset int64)) {
	s := t.session
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.shell.Phase == turn.Ready:
		t.seen.Line = s.line()
		s.input.shellPrompt, s.input.asked = t.seen.Line, ""
	case s.shell.Phase >= turn.Editing:
		s.input.asked = ""
	case t.listens:
		s.input.asked = t.seen.Line
	}
	s.input.ahead = s.input.ahead || !t.listens
	s.input.submitted, s.input.offset = submits, s.end
	s.input.given++
	s.input.escaped = false
	s.shell.Type(s.whole(), text && s.shell.Announces || submits)
	if expect(s.end); submits {
		s.echo.Enter()
	}
}

func (t *typist) write(ctx context.Context, input string) error {
	n, err := t.session.write(ctx, []byte(input))
	t.left -= n
	return err
}

func (t *typist) end() int64 {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	return t.session.end
}

// lineEnded reports whether a newline has been output since the last input.
func (t *typist) lineEnded() bool {
	s := t.session
	s.mu.Lock()
	defer s.mu.Unlock()
	_, found := s.log.lastLineEnd(turn.Span{From: s.input.offset, To: s.end})
	return found
}

// readsSilently reports whether a program reads whole lines, and all the output
// since an offset is their echo. A shell never does: its prompts are only hidden.
func (t *typist) readsSilently(since int64) bool {
	if t.seen.Phase != turn.Executing && t.seen.Phase != turn.NoShell || !t.seen.Sight.Discipline.Lines() {
		return false
	}
	s := t.session
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.drawn.Outside(turn.Span{From: since, To: s.end})) == 0
}

func (t *typist) commands() int {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	return t.session.shell.Commands
}
