package turn

import (
	"bytes"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// An InputEvent is something that is about to be written to the terminal.
type InputEvent struct {
	By Source

	// Text is literal text, and Keys is bytes as a keyboard sends them. Encoded, if
	// set, is what is written in place of Text, for the shell to decode.
	Text, Keys, Encoded string

	// Secret says that it is a part of what was given when a secret was asked for.
	Secret bool

	// Submits says that Enter follows Text.
	Submits bool

	// Listening says that the program was seen to be ready for it.
	Listening bool

	// TTY and Line are the terminal's state and the cursor's line just before.
	TTY  TTYState
	Line string

	// KernelEcho is text that the kernel will echo. EditorEcho is a line that the
	// program may, where no mark will tell the end of that.
	KernelEcho string
	EditorEcho *Edit

	// LineBytes is how much of an unfinished line the kernel holds after Text.
	LineBytes int

	// ClearsLine says that it first erases whatever the shell's line holds.
	ClearsLine bool
}

// inputState is what is remembered of the input.
type inputState struct {
	count     int       // of inputs
	offset    int64     // how far the output had come at the last
	writes    int       // of writes and signals
	lastWrite time.Time // of those

	answers      int  // lines, and keys that a new line followed
	keyMayAnswer bool // the last input was such a key, but for the new line

	typing      bool // an input of several writes is under way
	submitted   bool // the last input ended in Enter
	escaped     bool // it was the Escape key
	interrupted bool // it was Ctrl-C
	answered    bool // since the last command began, it has been given a line
	answeredRaw bool // and got each key of one
	unseen      bool // and a shell with no hook may have taken that
	ahead       bool // some input was given while nobody was asking
	lineBytes   int  // of an unfinished line that the kernel may hold

	asked string // the line at which a program was last given input
	draft draft

	answeredAt        *int64 // how far the output had come when a query was last answered
	echoHidden        bool   // the echo of the last input is hidden at once, up to a mark
	strayAnswer       bool   // a query was answered, perhaps to a command that never read it
	echoEndsAtNewline bool   // the key Enter was pressed in a shell that marks no start
}

// SetTyping notes that an input of several writes begins or ends. The pauses
// between those are nobody's turn.
func (t *Tracker) SetTyping(typing bool) { t.input.typing = typing }

// Wrote takes in the end of a write, or a signal.
func (t *Tracker) Wrote(now time.Time) {
	t.input.writes++
	t.input.lastWrite = now
}

// Input takes in an input, and returns its ID.
func (t *Tracker) Input(in InputEvent, now time.Time) int {
	state, sh := &t.input, &t.shell
	if isOnlyReports(in.Keys) {
		return state.count
	}
	if in.By == ByPerson && (!in.TTY.Unread || len(t.commands.typedAhead) == 0) {
		t.prepareForPerson(&in)
	}
	submits := in.Submits || strings.HasSuffix(in.Keys, "\r")
	state.count++
	record := InputRecord{ID: state.count, Offset: t.whole(), By: in.By, Bytes: len(in.Text) + len(in.Keys), Submits: submits}

	atShell := sh.phase.AtPrompt() || sh.guessed || sh.phase == Editing && (!state.submitted || in.Listening)
	switch {
	case sh.phase == Ready:
		sh.prompt, state.asked = t.Line().Text(), ""
	case sh.phase >= Editing:
		state.asked = ""
	case in.Listening:
		state.asked = in.Line
	}
	if sh.guessed && !blank(in.Line) && !strings.HasSuffix(in.Line, sh.prompt) {
		sh.prompt = in.Line // Being typed at is what makes a doubtful line a prompt.
	}
	if sh.phase == Editing && state.echoHidden && !state.submitted && !state.draft.unsure {
		t.hideOwnOutput(Span{sh.typedAt, t.whole()}) // The editor may go back over what a job has printed.
	}
	if sh.phase.AtPrompt() && in.Listening {
		state.ahead = false
		t.dropTypedAhead(len(t.commands.typedAhead))
		t.hideRedrawnPrompt(t.whole()) // It may have come since the shell was seen to wait.
	}
	if in.ClearsLine {
		t.hide(t.lineAfterPrompt(t.whole()))
	}
	if atShell && (in.By == ByPerson || in.Keys == "") {
		state.strayAnswer = false
	}
	if in.Keys == "" || submits {
		state.lineBytes = in.LineBytes
	}
	state.ahead = state.ahead || !in.Listening
	if submits && sh.phase <= Executing && in.TTY.Discipline != Hidden {
		state.answered, state.answeredRaw = true, state.answeredRaw || in.TTY.Discipline.Keys()
		state.unseen = state.unseen || !in.Listening || in.By == ByPerson || looksLikeShellPrompt(in.Line)
	}
	if submits {
		state.answers++
	}
	state.keyMayAnswer = !submits && sh.phase <= Executing && !t.altScreen && !in.TTY.Discipline.Lines() && !strings.HasPrefix(in.Keys, "\x1b")
	state.submitted, state.escaped, state.interrupted, state.offset = submits, in.Keys == "\x1b", in.Keys == "\x03", t.recent.end()

	if sh.phase.AtPrompt() && !t.draftShowsAtPrompt(in.TTY) {
		sh.typedAt = t.whole()
	}
	t.index.PutInput(t.edit(in, atShell && in.Listening, record, now))
	t.expectEcho(in, submits)
	return record.ID
}

// countKeyAnswer takes a new line after a key to mean that the key was a whole answer.
func (state *inputState) countKeyAnswer(output []byte) {
	if state.keyMayAnswer && bytes.IndexByte(output, '\n') >= 0 {
		state.answers, state.keyMayAnswer = state.answers+1, false
	}
}

// isOnlyReports reports whether keys are no keys at all, but a terminal's word on its
// focus or its mouse.
func isOnlyReports(keys string) bool {
	for _, token := range vt.Tokens([]byte(keys)) {
		if token.Kind != vt.Report {
			return false
		}
	}
	return keys != ""
}

// prepareForPerson works out what a caller would have waited to see: whether the shell
// is at its prompt, with nothing left of what was typed before.
func (t *Tracker) prepareForPerson(in *InputEvent) {
	sh := &t.shell
	if sh.phase == Unmarked && !sh.guessed && !t.input.draft.atShell && resemblesPrompt(in.Line, sh.prompt) {
		t.guessPrompt(in.Line)
	}
	switch {
	case sh.phase.AtPrompt() || sh.guessed:
		in.Listening, t.input.ahead = true, false
		t.dropTypedAhead(len(t.commands.typedAhead))
	case t.input.draft.atShell, sh.phase == Editing && !t.input.submitted:
		in.Listening = true
	case sh.phase == Editing && t.commands.submitted != nil && sh.name != "bash":
		t.commands.submitted.exact = false // The editor may have taken that Enter for a new row.
	}
}

// expectEcho prepares for the echo of an input. That of a caller's keys is hidden only
// once they run something, so that a completion can be read.
func (t *Tracker) expectEcho(in InputEvent, submits bool) {
	sh := &t.shell
	sh.startAfterDone = false
	if sh.phase.AtPrompt() {
		sh.phase, sh.pasteOff = Editing, nil
	}
	atShell := sh.phase == Editing || sh.guessed || t.input.draft.atShell || t.commands.justAccepted(t.input.count)
	// Without a mark at its end, a caller's text comes with an echo to look for, and keys do not.
	unforeseen := in.By == ByPerson || in.Keys == "\r" && in.KernelEcho == ""
	// The echo of a person's earlier keys may still be open, and must not take in the command's output.
	unforeseen = unforeseen || submits && sh.phase == Editing && sh.drawing != nil
	t.input.echoHidden = sh.marksStart && sh.phase == Editing && (submits || in.Keys == "" || in.By == ByPerson)
	switch {
	case t.input.echoHidden:
		t.beginDrawing(sh.typedAt)
	case !sh.marksStart && atShell && unforeseen:
		t.beginDrawing(sh.typedAt)
		t.input.echoEndsAtNewline = submits
	}
	sh.guessed = false
	if sh.phase == Editing && !sh.marksStart && submits {
		sh.phase = Executing
	}

	if eof := in.TTY.EchoedEOF; eof != 0 && in.Keys == string(rune(eof)) { // What follows would be drawn over it.
		in.KernelEcho = in.Keys
	}
	if in.KernelEcho != "" {
		t.echo.expectExact(t.recent.end(), in.KernelEcho, in.TTY.EchoedEOF)
	}
	if in.EditorEcho != nil {
		t.echo.expectEdit(t.recent.end(), *in.EditorEcho, t.config)
	}
	if submits {
		t.echo.enter()
	}
}
