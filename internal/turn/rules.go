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

// A Verdict is a Kind, whether it rests on more than appearances, and the name of
// the rule that gave it.
type Verdict struct {
	Kind    Kind
	Certain bool
	Rule    string
}

// undecided is the verdict of a rule that needs more time or more evidence.
func undecided(rule string) Verdict { return Verdict{Rule: rule} }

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

// Decide weighs the evidence: the shell's marks, then the kernel's word as the program's
// own refines it, and last the look of the line.
func Decide(e Evidence) Verdict {
	verdict := e.decide()
	if e.Phase > Executing || verdict.Kind == Prompt && samePrompt(e.Line, e.ShellPrompt) {
		return verdict
	}
	return e.byReport(verdict)
}

func (e Evidence) decide() Verdict {
	switch {
	case e.Phase.AtPrompt() && e.MarksArriveEarly && e.Silence < redrawGap:
		return undecided("text-may-follow-mark")
	case e.Phase.AtPrompt() && !e.TypedAhead && (e.TTY.Wait != Busy || e.Silence >= redrawGap):
		return e.atShell(true, "prompt-mark")
	case e.TTY.Unread:
		return Verdict{Running, e.TTY.Wait == Busy, "input-unread"}
	case e.runsTypedAhead(), e.promptCommandAsks():
		e.Phase = Executing
		return e.decide()
	case e.Phase > Executing:
		return e.whileShellReads()
	case e.TTY.Wait == Unseen:
		return e.byAppearance()
	case e.TTY.Wait == Busy:
		return e.whileBusy()
	case e.TTY.Working && e.Silence < workGap, e.TTY.Relayed && e.Silence < relayLag:
		return undecided("work-may-print")
	case e.Escaped && e.TTY.Timeout <= escapeLength && e.Silence < e.TTY.Timeout+relayLag:
		return undecided("escape-may-begin-key")
	case e.TTY.relays():
		return e.byAppearance() // A relay reads the terminal whatever the far side does.
	case e.TTY.Epoll && e.AnsweredRaw && e.TTY.Discipline.Lines(): // node stays in the set after it has let go.
		if blank(e.Line) || e.Silence < guessGap {
			return undecided("editor-let-go")
		}
		return Verdict{Kind: e.question().Kind, Rule: "editor-let-go"}
	case e.Interrupted && e.TTY.Discipline.Lines(): // One thread may read on while another ends the program.
		if e.Silence < tickLength {
			return undecided("signal-may-end-it")
		}
		return Verdict{Kind: e.whileWaiting().Kind, Rule: "outlasts-signal"}
	}
	return e.whileWaiting()
}

// runsTypedAhead reports whether a shell that marks no start has gone on from its prompt
// to a command that was typed ahead: it is busy, or somebody else reads the terminal.
func (e Evidence) runsTypedAhead() bool {
	if e.Phase != Ready || !e.TypedAhead || e.MarksStart || e.TTY.Relayed {
		return false
	}
	return e.TTY.Wait == Busy || e.TTY.Waiting() && !e.TTY.Leader && !e.TTY.Network
}

// whileShellReads decides between a command's end and the next one's start,
// when marks alone do not.
func (e Evidence) whileShellReads() Verdict {
	// An editor with several threads reads on while it takes a command in.
	accepting := e.Phase == Editing && e.Submitted
	working := e.TTY.Working && !e.TTY.BusyInOtherProcess
	switch {
	case e.TTY.Waiting() && !working && !e.TTY.brief() && (!accepting || e.Silence >= questionGap):
		return e.atShell(true, "shell-reads")
	case working && e.Silence < timerLength:
	case accepting && !e.Unanswered && e.Line == "" && e.TTY.Wait == Unseen: // A console keeps the start's mark back until there is output.
	case e.Phase.AtPrompt() && e.Silence >= questionGap:
		return e.atShell(e.TTY.Waiting(), "silent-prompt")
	case e.Silence >= guessGap, e.Phase == Editing && !accepting && e.Silence >= questionGap:
		if e.TTY.Wait != Busy || e.TTY.Discipline.Keys() && e.TTY.ShortSleeps {
			return e.atShell(false, "silent-shell")
		}
	}
	return undecided("shell-busy")
}

func (e Evidence) atShell(certain bool, rule string) Verdict {
	switch {
	case e.Phase == Continuing, e.Phase == Editing && e.Submitted:
		return Verdict{Input, certain, rule}
	case e.Phase == Editing && !sameLine(e.Line, e.ShellPrompt):
		// A key may only have changed the prompt, as Escape does in vi mode.
		return Verdict{Input, certain && strings.HasPrefix(e.Line, e.ShellPrompt), rule}
	}
	return Verdict{Prompt, certain, rule}
}

// whileWaiting decides when the foreground is blocked on the terminal. That is
// a question, unless it only listens while it waits for something else.
func (e Evidence) whileWaiting() Verdict {
	tty := e.TTY
	brief, listening := tty.brief(), tty.Wait == Watching && tty.Network
	asks := !blank(e.Line) || e.FullScreen
	if brief && tty.Discipline.Echoes() { // read -t is often a sleep, after a line such as "Working...".
		asks = looksLikeQuestion(e.Line)
	}
	switch {
	case e.ticking():
		return undecided("spinner")
	case tty.Discipline == Hidden && (asks || !brief):
		return Verdict{Secret, !brief, "reads-without-echo"}
	case !asks && e.QueryAnswered && e.Silence < redrawGap:
		return undecided("query-just-answered")
	case asks && listening && !e.FullScreen && e.Silence < redrawGap:
		return undecided("listener-may-print")
	case asks:
		verdict := e.question()
		verdict.Certain = verdict.Certain && (e.FullScreen || !brief)
		return verdict
	case (listening || tty.Timeout > 0) && tty.Discipline.Keys() && looksLikePrompt(e.Asked):
		return undecided("repl-awaits") // A REPL that awaits something will show its prompt again.
	case (brief || listening || tty.Discipline == Raw && looksLikePrompt(e.Asked)) && e.Silence < guessGap,
		brief && e.Silence < tty.Timeout+workGap:
		return undecided("timer")
	}
	// With keys unechoed and nothing asked, a PIN looks like "press any key".
	return Verdict{Input, tty.Discipline.Echoes() && !brief && !listening && !tty.Working, "reads-unasked"}
}

// ticking reports whether the line may be a spinner or a countdown, which takes
// keys only to swallow them or to be cut short, and is about to be drawn again.
func (e Evidence) ticking() bool {
	timeout := e.TTY.Timeout
	return timeout > 0 && timeout <= tickLength && e.Silence < timeout+workGap &&
		!e.FullScreen && !e.BracketedPaste && !blank(e.Line) && !looksLikeQuestion(e.Line)
}

// question tells what a program wants that shows a line and waits.
func (e Evidence) question() Verdict {
	switch discipline := e.TTY.Discipline; {
	case discipline == Hidden:
		return Verdict{Secret, true, "reads-without-echo"}
	case e.AtUnmarkedPrompt():
		return Verdict{Prompt, false, "looks-like-prompt"}
	case discipline.Echoes():
		return Verdict{Input, true, "reads-with-echo"}
	case asksForSecret(e.Line):
		return Verdict{Secret, false, "names-a-secret"}
	}
	if e.Phase == Executing && e.TTY.Leader && !e.FullScreen && looksLikePrompt(e.Line) {
		return Verdict{Input, false, "may-be-prompt"} // It may be the shell's prompt, beyond the hook's reach.
	}
	// The program echoes for itself, and might mask what is typed at "Code: ".
	return Verdict{Input, e.FullScreen || !endsInColon(e.Line) && !namesSecret(e.Line), "reads-keys"}
}

// whileBusy decides when no thread waits for the terminal. Some programs take
// keys all the same: they poll for them, or have a server read them, as tmux does.
func (e Evidence) whileBusy() Verdict {
	tty := e.TTY
	if !tty.Discipline.Keys() {
		asked := looksLikeQuestion(e.Line)
		if asked && tty.ShortSleeps && !tty.Working && e.Silence >= guessGap {
			return Verdict{Kind: e.question().Kind, Rule: "polls-for-line"}
		}
		mayPoll := asked && (tty.Working || tty.brief())
		return Verdict{Running, !mayPoll, "nobody-reads"}
	}
	if (tty.ShortSleeps || tty.Network) && !tty.Working && e.Silence >= workGap && (e.FullScreen || looksLikeQuestion(e.Line)) {
		return Verdict{Kind: e.question().Kind, Rule: "polls-for-keys"}
	}
	if e.FullScreen && tty.Timeout == 0 && !tty.Working && e.Silence >= guessGap { // as screen's client, which only awaits a signal
		return Verdict{Kind: Input, Rule: "idle-full-screen"}
	}
	return undecided("raw-and-busy")
}

// byAppearance is the best guess where the kernel does not tell.
func (e Evidence) byAppearance() Verdict {
	discipline := e.TTY.Discipline
	var needed time.Duration
	switch {
	case e.TTY.Working:
		return undecided("on-processor")
	case e.stale() && looksLikePrompt(e.Asked):
		return undecided("enter-unanswered")
	case e.stale():
		needed = guessGap
	case e.FullScreen, e.BracketedPaste && !blank(e.Line), discipline == Hidden && !blank(e.Line),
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
		return undecided("no-question")
	}
	if e.Silence < needed {
		return undecided("silence-too-short")
	}
	return Verdict{Kind: e.question().Kind, Rule: "looks-like-question"}
}
