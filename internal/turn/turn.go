// Package turn decides whose turn it is on a terminal, and which of its output
// is only prompt and echo. It looks at nothing itself: it is given the evidence.
package turn

import (
	"strings"
	"time"
)

// A Kind is an answer to "whose turn is it?".
type Kind int

// The kinds of turn.
const (
	Running Kind = iota // the program's
	Prompt              // the user's: the shell has finished its command
	Input               // the user's: a program waits
	Secret              // the user's: a program waits, and will not show the answer
)

// A Verdict is a Kind, and whether it rests on more than appearances.
type Verdict struct {
	Kind    Kind
	Certain bool
}

// How long a terminal must be silent before each kind of weaker evidence counts.
const (
	// relayLag lets a relay pass on what its inner terminal last showed.
	relayLag = 10 * time.Millisecond

	// redrawGap is longer than the pauses within one redraw of a prompt.
	redrawGap = 60 * time.Millisecond

	// questionGap is for a line that looks like a question, and nothing more.
	questionGap = 200 * time.Millisecond

	// workGap lets the rest of a pipeline print what its reader just passed on.
	// After it, a busy thread does not hide a waiting one.
	workGap = 300 * time.Millisecond

	// escapeLength is the longest that a program waits to see whether Escape
	// begins another key.
	escapeLength = time.Second

	// tickLength is the longest pause between two frames of a spinner or a countdown.
	tickLength = time.Second

	// guessGap is for a silence with little else to say for it.
	guessGap = 2 * time.Second

	// timerLength is the longest wait that, with nothing asked, is more likely
	// a pause than a question.
	timerLength = 3 * time.Second
)

// Decide weighs the evidence: the shell's marks, then the kernel's word, and
// last the look of the line.
func Decide(e Evidence) Verdict {
	switch {
	case e.Phase.AtPrompt() && e.Lagging && e.Silence < redrawGap:
		return Verdict{}
	case e.Phase.AtPrompt() && !e.TypedAhead && (e.Sight.Wait != Busy || e.Silence >= redrawGap):
		return e.atShell(true)
	case e.Sight.Unread:
		return Verdict{Running, e.Sight.Wait == Busy}
	case e.Phase > Executing:
		return e.whileShellReads()
	case e.Sight.Wait == Unseen:
		return e.byLook()
	case e.Sight.Wait == Busy:
		return e.whileBusy()
	case e.Sight.Working && e.Silence < workGap, e.Sight.Relayed && e.Silence < relayLag:
		return Verdict{}
	case e.Escaped && e.Sight.Timeout <= escapeLength && e.Silence < e.Sight.Timeout+relayLag:
		return Verdict{}
	case e.Sight.relays():
		return e.byLook() // A relay reads the terminal whatever the far side does.
	}
	return e.whileWaiting()
}

// whileShellReads decides between a command's end and the next one's start,
// when marks alone do not.
func (e Evidence) whileShellReads() Verdict {
	// An editor with several threads reads on while it takes a command in.
	accepting := e.Phase == Editing && e.Submitted
	working := e.Sight.Working && !e.Sight.Elsewhere
	switch {
	case e.Sight.Waiting() && !working && !e.Sight.brief() && (!accepting || e.Silence >= questionGap):
		return e.atShell(true)
	case working && e.Silence < timerLength:
	case e.Phase.AtPrompt() && e.Silence >= questionGap:
		return e.atShell(e.Sight.Waiting())
	case e.Silence >= guessGap, e.Phase == Editing && !accepting && e.Silence >= questionGap:
		if e.Sight.Wait != Busy || e.Sight.Discipline.Keys() {
			return e.atShell(false)
		}
	}
	return Verdict{}
}

func (e Evidence) atShell(certain bool) Verdict {
	switch {
	case e.Phase == Continuing, e.Phase == Editing && e.Submitted:
		return Verdict{Input, certain}
	case e.Phase == Editing && !sameLine(e.Line, e.ShellPrompt):
		// A key may only have changed the prompt, as Escape does in vi mode.
		return Verdict{Input, certain && strings.HasPrefix(e.Line, e.ShellPrompt)}
	}
	return Verdict{Prompt, certain}
}

// whileWaiting decides when the foreground is blocked on the terminal. That is
// a question, unless it only listens while it waits for something else.
func (e Evidence) whileWaiting() Verdict {
	sight := e.Sight
	brief, listening := sight.brief(), sight.Wait == Watching && sight.Network
	asks := !blank(e.Line) || e.FullScreen
	if brief && sight.Discipline.Echoes() { // read -t is often a sleep, after a line such as "Working...".
		asks = looksLikeQuestion(e.Line)
	}
	switch {
	case e.ticking():
		return Verdict{}
	case sight.Discipline == Hidden && (asks || !brief):
		return Verdict{Secret, !brief}
	case asks && listening && !e.FullScreen && e.Silence < redrawGap:
		return Verdict{}
	case asks:
		verdict := e.question()
		verdict.Certain = verdict.Certain && (e.FullScreen || !brief)
		return verdict
	case (listening || sight.Timeout > 0) && sight.Discipline.Keys() && looksLikePrompt(e.Asked):
		return Verdict{} // A REPL that awaits something will show its prompt again.
	case (brief || listening || sight.Discipline == Raw && looksLikePrompt(e.Asked)) && e.Silence < guessGap,
		brief && e.Silence < sight.Timeout+workGap:
		return Verdict{}
	}
	// With keys unechoed and nothing asked, a PIN looks like "press any key".
	return Verdict{Input, sight.Discipline.Echoes() && !brief && !listening && !sight.Working}
}

// ticking reports whether the line may be a spinner or a countdown, which takes
// keys only to swallow them or to be cut short, and is about to be drawn again.
func (e Evidence) ticking() bool {
	timeout := e.Sight.Timeout
	return timeout > 0 && timeout <= tickLength && e.Silence < timeout+workGap &&
		!e.FullScreen && !e.Editing && !blank(e.Line) && !looksLikeQuestion(e.Line)
}

// question tells what a program wants that shows a line and waits.
func (e Evidence) question() Verdict {
	switch discipline := e.Sight.Discipline; {
	case discipline == Hidden:
		return Verdict{Secret, true}
	case e.AtUnmarkedPrompt():
		return Verdict{Prompt, false}
	case discipline.Echoes():
		return Verdict{Input, true}
	case asksForSecret(e.Line):
		return Verdict{Secret, false}
	}
	if e.Phase == Executing && e.Sight.Leader && !e.FullScreen && looksLikePrompt(e.Line) {
		return Verdict{Input, false} // It may be the shell's prompt, beyond the hook's reach.
	}
	// The program echoes for itself, and might mask what is typed at "Code: ".
	return Verdict{Input, e.FullScreen || !endsInColon(e.Line)}
}

// whileBusy decides when no thread waits for the terminal. Some programs take
// keys all the same: they poll for them, or have a server read them, as tmux does.
func (e Evidence) whileBusy() Verdict {
	sight := e.Sight
	if !sight.Discipline.Keys() {
		return Verdict{Running, true}
	}
	if (sight.Napping || sight.Network) && !sight.Working && e.Silence >= workGap && (e.FullScreen || looksLikeQuestion(e.Line)) {
		return Verdict{Kind: e.question().Kind}
	}
	return Verdict{}
}

// byLook is the best guess where the kernel does not tell.
func (e Evidence) byLook() Verdict {
	discipline := e.Sight.Discipline
	var needed time.Duration
	switch {
	case e.Sight.Working:
		return Verdict{}
	case e.stale() && looksLikePrompt(e.Asked):
		return Verdict{}
	case e.stale():
		needed = guessGap
	case e.FullScreen, e.Editing && !blank(e.Line), discipline == Hidden && !blank(e.Line),
		e.Phase == Unmarked && resemblesPrompt(e.Line, e.ShellPrompt),
		!discipline.Lines() && !blank(e.Line) && sameLine(e.Line, e.Asked):
		needed = redrawGap
	case looksLikeQuestion(e.Line) && discipline == Cooked && asksForSecret(e.Line):
		needed = guessGap // Whoever wanted a password would have hidden it.
	case looksLikeQuestion(e.Line):
		needed = questionGap
	case discipline == Hidden, discipline == Raw && !looksLikePrompt(e.Asked):
		needed = guessGap
	case e.Phase == NoShell && blank(e.Asked):
		needed = workGap // No prompt is coming from a program that has shown none.
	default:
		return Verdict{}
	}
	if e.Silence < needed {
		return Verdict{}
	}
	return Verdict{Kind: e.question().Kind}
}
