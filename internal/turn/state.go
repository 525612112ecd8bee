package turn

import (
	"bytes"
	"time"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// A State is a copy of what a Tracker knows of the present.
type State struct {
	// Evidence lacks its TTY and its Line, which take time to get.
	Evidence

	Config Config
	Modes  vt.Modes

	// End is how much output there is. Whole leaves out half a character or escape
	// sequence at its end.
	End, Whole int64

	LastOutput time.Time
	Exited     bool

	// Writes counts all that was written to the terminal, and signals.
	Writes int

	// LastInput and LastEnded are the ID of the newest input, and the number of the
	// newest command that has ended.
	LastInput, LastEnded int

	// Answers counts the lines that have been entered, and the keys that stood for one.
	Answers int

	// Typing says that an input of several writes is under way, and Answering that
	// a query awaits its answer.
	Typing, Answering bool

	// LineEnded says that a newline has come since the last input.
	LineEnded bool

	// LineBytes is how much of an unfinished line the kernel may hold.
	LineBytes int

	// StrayAnswer says that a command's query was answered, and so that the answer
	// may lie unread in the shell's line.
	StrayAnswer bool

	Shell ShellState
}

// A ShellState is what is known of a shell.
type ShellState struct {
	// Name is its kind, as its hook gives it, and Nonce the secret in its marks.
	Name, Nonce string

	// ExitCode and Cwd are what the last command left, if the hook can tell.
	ExitCode *int
	Cwd      string

	// Prompts counts the times that it has come back to its prompt.
	Prompts int

	// PromptAge is the time since it did so, by its marks.
	PromptAge time.Duration

	// PromptGuessed says that it has no marks, and is taken to be at its prompt.
	PromptGuessed bool

	// Pastes says that its line editor takes a bracketed paste.
	Pastes bool
}

// State returns what is known now.
func (t *Tracker) State(now time.Time) State {
	in, sh, end := &t.input, &t.shell, t.recent.end()
	lastActive := t.lastOutput
	if in.lastWrite.After(lastActive) {
		lastActive = in.lastWrite
	}
	_, lineEnded := t.recent.lineEnd(Span{max(in.offset, end-longestPrompt), end})
	return State{
		Evidence: Evidence{
			Phase: sh.phase, MarksStart: sh.marksStart, HasEditor: sh.hasEditor, MarksArriveEarly: t.marksArriveEarly(), TypedAhead: in.ahead,
			Submitted: in.submitted, Unanswered: in.submitted && !lineEnded, Answered: in.answered, AnsweredRaw: in.answeredRaw, Interrupted: in.interrupted && !lineEnded, Escaped: in.escaped,
			QueryAnswered: in.answeredAt != nil && *in.answeredAt == end,
			Asked:         in.asked, ShellPrompt: sh.prompt,
			FullScreen: t.altScreen, BracketedPaste: t.scanner.Modes().BracketedPaste,
			Responded: t.lastOutput.After(in.lastWrite), Silence: now.Sub(lastActive), SinceInput: now.Sub(in.lastWrite),
			Report: t.program.report, Reports: t.program.asked, ReportAge: now.Sub(t.program.time), ReportStale: t.program.input != in.count,
		},
		Config: t.config, Modes: t.scanner.Modes(), End: end, Whole: t.whole(),
		LastOutput: t.lastOutput, Exited: t.exited, Writes: in.writes,
		LastInput: in.count, LastEnded: t.commands.lastEnded(), Answers: in.answers,
		Typing: in.typing, Answering: len(t.queries) > 0,
		LineEnded: lineEnded, LineBytes: in.lineBytes, StrayAnswer: in.strayAnswer,
		Shell: ShellState{
			Name: sh.name, Nonce: sh.nonce, ExitCode: sh.exitCode, Cwd: sh.cwd, Prompts: sh.prompts, PromptGuessed: sh.guessed,
			PromptAge: now.Sub(sh.readyAt), Pastes: sh.pastes,
		},
	}
}

// AtPrompt reports whether the marks say that the shell is at its prompt, with
// nothing typed ahead.
func (s State) AtPrompt() bool { return s.Phase.AtPrompt() && !s.TypedAhead }

// MarksSuffice reports whether the terminal need not be probed. A shell that has
// marks only in its prompt may print that before it listens.
func (s State) MarksSuffice() bool { return s.AtPrompt() && s.MarksStart }

// OutlastsOutput reports whether later is still at this prompt, and the shell has had time
// to finish drawing it. What was printed in between then came from a background job.
func (s State) OutlastsOutput(later State) bool {
	drawn := s.MarksSuffice() || s.AtPrompt() && !s.MarksArriveEarly && s.Shell.PromptAge >= redrawGap
	return drawn && later.Phase == s.Phase && later.Shell.Prompts == s.Shell.Prompts
}

// A RawLine is a copy of the output that drew the cursor's line.
type RawLine struct {
	config Config
	raw    []byte
}

// Line returns the cursor's line, for its caller to render.
func (t *Tracker) Line() RawLine {
	if t.altScreen {
		return RawLine{}
	}
	end := t.recent.end()
	from := max(t.altEnd, end-longestPrompt)
	if t.shell.phase == Ready { // Nothing before the prompt can matter, and this is on the way of every send.
		from = max(from, t.recent.lineStart(t.shell.promptAt))
	}
	return RawLine{t.config, bytes.Clone(t.recent.get(Span{from, end}))}
}

// Text returns the line as it shows.
func (l RawLine) Text() string {
	if len(l.raw) == 0 {
		return ""
	}
	text := l.config.newTextView()
	text.Write(l.raw)
	return text.Line()
}

// ReplyLimit returns how far the output is known to be, or not to be, prompt and echo.
func (t *Tracker) ReplyLimit() int64 {
	end := t.whole()
	if t.exited {
		return end
	}
	if sh := &t.shell; sh.drawing != nil {
		end = min(end, *sh.drawing)
	} else if t.input.ahead && sh.phase.AtPrompt() && sh.marksStart {
		end = min(end, sh.typedAt)
	}
	if sh := &t.shell; sh.phase == Unmarked && sh.promptEnd < end && sh.prompt != "" && samePrompt(t.Line().Text(), sh.prompt) {
		end = min(end, t.recent.lineStart(end))
	}
	if t.shell.expectsHook {
		end = min(end, *t.shell.suspect)
	}
	if offset, ok := t.echo.undecided(); ok {
		end = min(end, offset)
	}
	return end
}

// LookLimit is ReplyLimit for one who only looks. It also holds back what a later commit
// or input may yet take for a prompt without marks, or for an echo.
func (t *Tracker) LookLimit() int64 {
	sh, limit := &t.shell, t.ReplyLimit()
	switch lastLine := t.recent.lineStart(t.whole()); {
	case t.exited:
	case sh.phase == Unmarked, sh.endedAt != nil:
		return min(limit, lastLine)
	case sh.phase == Editing:
		return min(limit, sh.typedAt)
	case (sh.phase == Starting || sh.phase == Executing) && t.scanner.Modes().BracketedPaste && !t.altScreen:
		return min(limit, lastLine, max(sh.pasteOn, lastLine-longestPrompt)) // It may have lost its hook.
	}
	return limit
}

// CommitIdle takes in that the program was seen to wait, having read and echoed all
// its input. atPrompt says that it seemed to be a shell at its prompt. Nothing
// changes, and the result is false, if seen is out of date.
func (t *Tracker) CommitIdle(seen State, atPrompt bool) bool {
	unchanged := seen.End == t.recent.end() || seen.OutlastsOutput(t.State(t.lastOutput))
	if !unchanged || seen.Writes != t.input.writes || seen.LastInput != t.input.count {
		return false
	}
	sh, d := &t.shell, &t.input.draft
	switch pending := sh.phase == Ready && !sh.marksStart && len(t.commands.typedAhead) > 0; {
	case seen.promptCommandAsks():
		t.showPromptQuestion()
	case seen.MarksSuffice() && sh.promptStart != nil && (seen.Silence < redrawGap || seen.End != t.recent.end()):
		return true // A prompt on the right is half drawn.
	case pending && seen.TTY.Wait == Unseen: // The shell may be running such a line, so its prompt stays a guess.
		t.shellIdle(t.whole())
		t.echo.idle()
		return true
	case pending && !atPrompt: // It is, and that line asks something.
		t.accept(sh.typedAt)
		sh.phase = Executing
	case atPrompt && sh.phase == Unmarked && (!d.atShell || d.empty() || sameLine(seen.Line, sh.prompt)):
		t.guessPrompt(seen.Line)
	}
	t.idle()
	return true
}

func (t *Tracker) idle() {
	t.shellIdle(t.whole())
	t.echo.idle()
	t.input.ahead = false
	t.dropTypedAhead(len(t.commands.typedAhead))
}
