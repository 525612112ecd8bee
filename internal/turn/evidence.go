package turn

import (
	"strings"
	"time"
)

// Evidence is all that is known of a live terminal whose output has been read.
type Evidence struct {
	TTY TTYState

	// Phase is where the shell's marks say that it is.
	Phase Phase

	// MarksStart says that a mark tells where a command's echo ends and the command starts.
	MarksStart bool

	// MarksArriveEarly says that text may still be on its way after a mark.
	MarksArriveEarly bool

	// TypedAhead says that the shell may yet take more commands from what was
	// typed, so that its prompt is not the last word.
	TypedAhead bool

	// Submitted says that the last input ended in Enter, and Unanswered that not
	// even a newline has come of it.
	Submitted, Unanswered bool

	// Escaped says that the last input was the Escape key.
	Escaped bool

	// QueryAnswered says that nothing has been printed since a query was answered.
	QueryAnswered bool

	// Responded says that there has been output since the last input.
	Responded bool

	// Line is the line that the cursor is on, and Asked what it was when
	// something was last typed.
	Line, Asked string

	// ShellPrompt is a prompt that the shell is known to have shown.
	ShellPrompt string

	// FullScreen and BracketedPaste say that the program has switched on the alternate
	// screen, or bracketed paste, as line editors do.
	FullScreen, BracketedPaste bool

	// Silence is the time since the last output or input.
	Silence time.Duration
}

// AtUnmarkedPrompt reports whether a shell without marks seems to be at its prompt.
func (e Evidence) AtUnmarkedPrompt() bool {
	if e.Phase != Unmarked || e.FullScreen {
		return false
	}
	if e.TTY.Leader && e.TTY.Discipline.Keys() && !e.TTY.relays() {
		return true
	}
	return resemblesPrompt(e.Line, e.ShellPrompt)
}

// Listens reports whether input given now would be read at once. It asks less
// than a turn does: a wrong answer costs only some echo in a reply.
func (e Evidence) Listens() bool {
	switch {
	case e.Phase == Finishing, e.Phase == Editing && e.Submitted, e.Phase.AtPrompt(), e.Phase == Starting, e.stale() && e.TTY.Wait == Unseen:
		return Decide(e).Kind != Running
	case e.TTY.Wait == Unseen && !e.TTY.Unread:
		return e.Responded && e.Silence >= relayLag && (e.FullScreen || !blank(e.Line)) || Decide(e).Kind != Running
	}
	return e.TTY.Waiting() && !e.TTY.Working && (!e.TTY.Relayed || e.Silence >= relayLag) || Decide(e).Kind != Running
}

// MayEcho reports whether a program that gets each key could be one that echoes
// them, rather than one whose answer might merely look like its input.
func (e Evidence) MayEcho() bool {
	relay := e.TTY.Discipline == Unknown || e.TTY.Discipline == Transparent && (e.TTY.Network || e.TTY.Wait == Unseen)
	return !e.FullScreen && (relay || e.BracketedPaste || !blank(e.Line) || e.Phase > Executing)
}

// stale reports whether the line is still the one at which Enter was pressed.
func (e Evidence) stale() bool {
	return e.Unanswered && !e.FullScreen && !blank(e.Asked) && strings.HasPrefix(e.Line, strings.TrimRight(e.Asked, " "))
}

// MayHaveLostHook reports whether the session's own process edits a line that
// could be a shell's prompt, though no mark has said so.
func (e Evidence) MayHaveLostHook() bool {
	return (e.Phase == Starting || e.Phase == Executing) && e.TTY.Leader && e.BracketedPaste && !e.FullScreen && !asksOutright(e.Line)
}
