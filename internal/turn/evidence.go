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

	// HasEditor says that the shell reads commands with a line editor, which echoes them itself.
	HasEditor bool

	// MarksArriveEarly says that text may still be on its way after a mark.
	MarksArriveEarly bool

	// TypedAhead says that the shell may yet take more commands from what was
	// typed, so that its prompt is not the last word.
	TypedAhead bool

	// Submitted says that the last input ended in Enter, and Unanswered that not
	// even a newline has come of it.
	Submitted, Unanswered bool

	// Answered says that the running command has been given a line that was no secret,
	// and AnsweredRaw that it got each key of one.
	Answered, AnsweredRaw bool

	// Interrupted says that the last input was Ctrl-C, and that no newline has come of it.
	Interrupted bool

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

	// Silence is the time since the last output or input, and SinceInput since the latter.
	Silence, SinceInput time.Duration

	// Report is what the program has said of itself, ReportAge ago. ReportStale says that
	// it has had input since, and Reports that it has asked whether it may report.
	Report               Report
	ReportAge            time.Duration
	ReportStale, Reports bool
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
		return e.decide().Kind != Running
	case e.TTY.Wait == Unseen && !e.TTY.Unread:
		return e.Responded && e.Silence >= relayLag && (e.FullScreen || !blank(e.Line)) || e.decide().Kind != Running
	}
	return e.TTY.Waiting() && !e.TTY.Working && (!e.TTY.Relayed || e.Silence >= relayLag) || e.decide().Kind != Running
}

// TakesPaste reports whether the program takes a bracketed paste for text to enter. Most
// full-screen programs do not: vim must get ":wq" as keys.
func (e Evidence) TakesPaste() bool {
	awaitsRequest := e.Report.State != "" && e.Report.State != stateBlocked
	return e.BracketedPaste && !e.TTY.Discipline.Lines() && (!e.FullScreen || awaitsRequest)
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

// promptCommandAsks reports whether the terminal, between a command's end and the next
// prompt, is not as a line editor would have it.
func (e Evidence) promptCommandAsks() bool {
	if e.Phase != Finishing || e.MarksArriveEarly {
		return false
	}
	discipline := e.TTY.Discipline
	return e.FullScreen || discipline == Hidden || discipline.Echoes() && e.HasEditor || asksOutright(e.Line) ||
		!e.BracketedPaste && !blank(e.Line) && !looksLikePrompt(e.Line) && e.MarksStart
}

// MayBeAtPrompt reports whether a shell that edits a line could be at a prompt that no mark
// has told of, rather than at a question of its own. A line that comes again is no question.
func (e Evidence) MayBeAtPrompt() bool {
	asks := asksOutright(e.Line) && !strings.Contains(e.Line, "@") || asksForSecret(e.Line) || wording().MatchString(e.Line)
	return e.Phase <= Executing && !e.FullScreen && !blank(e.Line) && (!asks || e.Line == e.Asked) &&
		e.TTY.Discipline != Hidden && !e.MayContinueCommand()
}

// MayContinueCommand reports whether a shell with no hook could be reading the rest of a command.
func (e Evidence) MayContinueCommand() bool { return e.Answered && continuation().MatchString(e.Line) }

// LooksLikeShellPrompt is MayBeAtPrompt for a program of which less is known.
func (e Evidence) LooksLikeShellPrompt() bool {
	return looksLikeShellPrompt(e.Line) && e.MayBeAtPrompt()
}

// MayHaveLostHook reports whether bash edits a line that could be its prompt, though no
// mark has said so. An old one has no bracketed paste, and only its terminal's modes say editsLine.
func (e Evidence) MayHaveLostHook(editsLine bool) bool {
	return (e.BracketedPaste || editsLine && !e.MarksStart && e.MayBeAtPrompt()) && !asksOutright(e.Line)
}

// AtFarPrompt reports whether the line looks like the prompt of a shell with no hook, which
// the kernel does not show, or shows only beyond a relay.
func (e Evidence) AtFarPrompt() bool {
	tty := e.TTY
	far := tty.Wait == Unseen || tty.Relayed || tty.Discipline == Transparent && (tty.Network || tty.Wait == Watching)
	return far && e.Report.State == "" && e.LooksLikeShellPrompt()
}
