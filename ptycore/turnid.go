package ptycore

import (
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// flickerTime is how long a program that waits may seem busy without its turn being over,
// as it does while it echoes a key or redraws a clock.
const flickerTime = 250 * time.Millisecond

// A turnID tells a turn from the next, even if the two have the same status. The zero
// value is the same as no turn.
type turnID struct {
	kind       Kind
	command    int    // the last that has ended
	report     string // the state that the program reports by OSC 7501
	answers    int    // given so far
	fullScreen bool
	readsLines bool // a key that no newline follows may still lead to a question that does

	// A question can give way to another by itself. After some input it is only the
	// typing that has changed the line.
	question string
	input    int
}

func (s *Session) turnOf(now observation) turnID {
	id := turnID{kind: now.status.Kind, command: now.LastEnded, report: now.Report.State, answers: now.Answers}
	switch {
	case id.kind == Exited:
		return turnID{kind: Exited, command: id.command}
	case id.kind == Prompt && now.Phase == turn.Unmarked: // The tracker ends its command only at the next commit.
		_, id.command = s.index.Numbers()
	case id.asks() && now.Phase == turn.Editing && !now.Submitted: // Half a command is no question.
		id.kind = Prompt
	case id.asks():
		id.fullScreen, id.question, id.input = now.FullScreen, now.status.Prompt, now.LastInput
		id.readsLines = now.TTY.Discipline.Lines()
	}
	return id
}

func (id turnID) asks() bool { return id.kind == Input || id.kind == Secret }

func (id turnID) same(other turnID) bool {
	if id.kind == Running {
		other.answers = id.answers // They are typed ahead.
	}
	if other.input != id.input {
		other.input, other.question = id.input, id.question
	}
	return id == other
}

// A currentTurn follows a session from one turn to the next.
type currentTurn struct {
	id        turnID
	busySince time.Time
}

// update takes in what has been seen, and reports whether that is another turn.
func (t *currentTurn) update(seen turnID) (changed bool) {
	if seen.kind != Running {
		t.busySince = time.Time{}
	} else if t.busySince.IsZero() {
		t.busySince = time.Now()
	}
	undisturbed := seen.answers == t.id.answers && seen.command == t.id.command && seen.report == t.id.report
	if t.id.same(seen) || undisturbed && time.Since(t.busySince) < flickerTime {
		return false
	}
	t.id = seen
	return true
}
