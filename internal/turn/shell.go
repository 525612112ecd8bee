package turn

import (
	"bytes"
	"cmp"
	"time"
)

// A Phase is where a shell is in its cycle of prompt, command and output.
type Phase int

// The phases. From Finishing on, the shell itself has the terminal.
const (
	NoShell    Phase = iota // the program is not a shell
	Unmarked                // it is one that prints no marks
	Starting                // it has not reached its first prompt
	Executing               // it runs a command
	Finishing               // the command has ended, and the prompt is not drawn yet
	Editing                 // something was typed at the prompt, and not accepted yet
	Ready                   // it waits for a command
	Continuing              // it waits for the rest of one
)

// AtPrompt reports whether the shell has drawn a prompt, at which nothing has been typed.
func (p Phase) AtPrompt() bool { return p >= Ready }

// shell is what the marks have told of a shell.
type shell struct {
	phase       Phase
	name, nonce string // of the shell that last ended a command
	hooks       []knownHook
	expectsHook bool      // one is being typed
	prompts     int       // how often it has come back to its prompt
	readyAt     time.Time // when it last did so with a mark
	exitCode    *int
	cwd         string
	prompt      string // a line that was its prompt

	marksStart     bool // a commandStart will follow the next command's echo
	hasEditor      bool // a line editor echoes its commands, as in a bash too old to mark a start
	pastes         bool // its line editor takes a bracketed paste
	piped          bool // its output goes through a pipe, and its commandDone does not
	startAfterDone bool // the last commandStart came after a commandDone, with no prompt between
	awaitsStart    bool // its editor has let go of a line, and the command has not started
	promptAsked    bool // a prompt command has asked something, and the prompt is yet to come
	guessed        bool // it has no marks, and is taken to be at its prompt

	drawingState
}

// marksArriveEarly reports whether text may come out of a pipe after marks that were printed later.
// What follows a command's end is then not sure to be the prompt, save its last line.
func (t *Tracker) marksArriveEarly() bool { return t.shell.piped }

// mark takes in the payload of an OSC 133, found at span.
func (t *Tracker) mark(payload []byte, span Span) {
	sh := &t.shell
	m := parseMark(string(payload))
	hook := sh.hook(m.nonce)
	if hook == nil { // It is anybody's output.
		return
	}
	switch m.letter {
	case hookWanted:
		t.askForHook(hook, m.shell)
	case promptStart, drawingStart:
		t.beginPrompt(t.cutPromptStart(span.From))
	case promptEnd:
		t.endMarked(span)
		if sh.phase != Finishing {
			t.endPrompt(span.To)
		}
	case promptReady:
		t.ready(m, span)
	case promptContinues:
		t.endMarked(span)
		t.endEcho(span.From)
		t.accept(span.From)
		t.commands.atPrompt(true)
		sh.phase, sh.promptEnd, sh.awaitsStart = Continuing, span.To, false
		t.endPrompt(span.To)
	case commandText:
		t.hide(span)
		t.reportText(m.text)
	case commandStart:
		t.start(span)
	case commandDone:
		t.done(hook, m, span)
	case unhooked:
		if sh.phase == Starting {
			sh.phase = Unmarked
		}
	}
}

func (t *Tracker) beginPrompt(offset int64) {
	t.beginDrawing(t.redrawStart(offset))
	t.shell.promptAt, t.shell.promptStart = offset, &offset
}

func (t *Tracker) ready(m mark, span Span) {
	sh := &t.shell
	if sh.phase == Finishing && sh.drawing != nil && sh.promptAt < *sh.drawing {
		sh.promptStart = sh.drawing // The prompt began with the commandDone, in one write.
	}
	t.endMarked(span)
	arrived := sh.phase == Finishing || sh.phase == Executing && (sh.startAfterDone || sh.promptAsked)
	if arrived {
		sh.readyAt, sh.promptAsked, sh.hasEditor = t.lastOutput, false, m.marksStart || m.shell == "bash"
		sh.phase, sh.marksStart, sh.pastes, sh.name = Ready, m.marksStart, m.pastes, cmp.Or(m.shell, sh.name)
	}
	if sh.phase.AtPrompt() {
		sh.promptEnd = span.To
	}
	t.endPrompt(span.To)
	if arrived {
		t.commands.atPrompt(false)
	}
}

func (t *Tracker) start(span Span) {
	sh := &t.shell
	t.endMarked(span)
	if sh.phase > Finishing {
		t.beginDrawing(sh.typedAt)
	} else if sh.drawing != nil && string(t.recent.get(Span{t.commands.newest.Output.From, *sh.drawing})) == "\r" {
		*sh.drawing-- // Readline returns the cursor as it lets go.
	}
	t.accept(span.From)
	t.endDrawing(span.To)
	t.hide(span)
	if sh.phase > Executing {
		sh.phase, sh.startAfterDone = Executing, sh.phase == Finishing && sh.piped
	}
	sh.awaitsStart, t.promptOutput.learning = false, false
}

func (t *Tracker) done(hook *knownHook, m mark, span Span) {
	sh := &t.shell
	if m.serial != 0 && m.serial <= hook.serial {
		if m.serial == hook.serial && sh.name == "sh" { // Its prompt begins with this mark, and is drawn again.
			t.beginPrompt(span.From)
		}
		return
	}
	hook.serial = m.serial
	if sh.phase == Finishing && sh.nonce == m.nonce { // A hook may send D twice; ignore the second.
		return
	}
	if t.lineUnread(span.From) {
		t.endMarked(span)
		return
	}
	if hook.fresh {
		hook.fresh = false
		t.narrowSuspect(span.To)
		m.late, m.code = true, nil
		if !t.input.unseen { // The shell has only started.
			m.code = new(0)
		}
	}
	if sh.nonce != m.nonce {
		t.changeShell(span.From)
	}
	sh.nonce, sh.expectsHook, sh.guessed, sh.promptAsked = m.nonce, false, false, false
	t.input.answered, t.input.answeredRaw, t.input.unseen = false, false, false
	t.program.end()
	t.endEcho(span.From)
	t.accept(span.From)
	sh.piped, sh.startAfterDone, sh.awaitsStart, sh.promptStart = m.piped, false, false, nil

	end := span.From
	if t.marksArriveEarly() {
		sh.endedAt = &span.From
	} else {
		from := t.preamble(m, span.From)
		sh.marked.Add(Span{from, span.To})
		t.beginDrawing(from)
		end = *sh.drawing
	}
	if m.late && sh.suspect != nil {
		t.index.Hide(Span{*sh.suspect, span.To})
	}
	t.endCommand(Command{Ended: t.lastOutput, ExitCode: m.code, EndCwd: m.cwd}, end)
	t.promptOutput.noteEnd(m, sh.phase == Starting)
	if t.promptOutput.learning && (sh.phase == Starting || m.late || m.replaced) {
		t.promptOutput.learnLast(t.config.textOf(t.recent.get(Span{span.From - longestPrompt, span.From})))
	}
	sh.phase, sh.exitCode, sh.cwd, sh.suspect = Finishing, m.code, m.cwd, nil
	sh.prompts++
}

// lineUnread reports whether an editor has yet to come to the Enter that was pressed at its
// prompt. A commandDone is then only its prompt commands running again, and ends nothing.
func (t *Tracker) lineUnread(offset int64) bool {
	sh, line := &t.shell, t.commands.submitted
	if sh.phase != Editing || line == nil || blank(line.text) || !sh.pastes || sh.pasteOff != nil || t.marksArriveEarly() {
		return false
	}
	_, echoed := t.recent.lineEnd(Span{sh.typedAt, offset})
	return !echoed && sh.pasteOn < t.input.offset && t.scanner.Modes().BracketedPaste
}

// preamble returns where the shell began to write on its way to a mark at offset.
func (t *Tracker) preamble(m mark, offset int64) int64 {
	sh := &t.shell
	switch {
	case m.late && sh.suspect != nil:
		return *sh.suspect
	case m.back > 0 && bytes.Contains(t.recent.get(Span{offset - m.back, offset}), []byte("__ptyctl")):
		return offset - m.back
	case sh.name == "cmd" && string(t.recent.get(Span{offset - 2, offset})) == "\r\n": // It always leaves an empty line.
		return offset - 2
	case sh.name == "pwsh": // It asks where the cursor is, and ends a line that the command left open.
		before := t.recent.get(Span{max(sh.typedAt, offset-longestPrompt), offset})
		if i := bytes.LastIndex(before, []byte("\x1b[6n")); i >= 0 && (m.late || blank(t.config.textOf(before[i:]))) {
			return offset - int64(len(before)-i)
		}
	}
	if m.late {
		return t.recent.lineStart(offset)
	}
	return offset
}

// pasteOff takes in the end of bracketed paste, which line editors have on exactly
// while they read. That tells where the echo ends of a command that never starts,
// such as one with a syntax error.
func (t *Tracker) pasteOff(span Span) {
	sh := &t.shell
	sh.pasteOff = nil
	if t.marksArriveEarly() || sh.phase < Editing {
		return
	}
	sh.pasteOff = &span.To
	// Readline has ended the line by now, and needs no later word.
	if sh.name == "bash" && span.From > sh.typedAt && string(t.recent.get(Span{span.From - 1, span.From})) == "\n" {
		t.accept(span.To)
		t.beginDrawing(sh.typedAt)
		t.endDrawing(span.To)
		sh.phase, sh.pasteOff, sh.awaitsStart = Executing, nil, true
	}
}

// endEcho ends, before offset, the echo of a line whose start no mark has told.
func (t *Tracker) endEcho(offset int64) {
	sh := &t.shell
	typedAhead := sh.phase.AtPrompt() && sh.hasEditor && len(t.commands.typedAhead) > 0
	if sh.phase != Editing && !typedAhead {
		return
	}
	from := *cmp.Or(sh.pasteOff, &sh.typedAt)
	offset = t.echoEnd(Span{from, min(offset, from+longestPrompt)}, offset)
	t.accept(offset)
	t.hideOwnOutput(Span{sh.typedAt, offset})
	sh.drawing, sh.pasteOff = nil, nil
	if sh.promptAt >= offset {
		t.beginDrawing(sh.promptAt)
	}
}

// echoEnd returns the offset after the newline with which an editor ends its echo in
// span: the first that is its own, or else the first. With none it returns otherwise.
func (t *Tracker) echoEnd(span Span, otherwise int64) int64 {
	first, found := t.recent.lineEnd(span)
	if !found {
		return otherwise
	}
	if line := t.commands.submitted; line == nil || !line.exact {
		return first
	}
	echo, end := t.echoText(), max(span.From, t.recent.start)
	for line := range bytes.Lines(t.recent.get(span)) {
		end += int64(len(line))
		if bytes.HasSuffix(line, []byte("\n")) && echo.prefix(line) == len(line) {
			return end
		}
	}
	return first
}

// endEchoAtNewline ends the echo of a line of keys at the newline that follows its
// Enter, in a shell that marks no start.
func (t *Tracker) endEchoAtNewline() {
	if !t.input.echoEndsAtNewline {
		return
	}
	if end, found := t.recent.lineEnd(Span{t.input.offset, t.recent.end()}); found {
		t.input.echoEndsAtNewline = false
		t.endDrawing(end)
	}
}

// shellIdle notes that the shell waits for input when the output has reached
// offset, so that whatever it was drawing is complete.
func (t *Tracker) shellIdle(offset int64) {
	sh := &t.shell
	if sh.phase == Editing && sh.drawing != nil && sh.pasteOff != nil {
		// The editor has handed over a command, and zsh asks about its spelling.
		t.endEcho(offset)
		sh.phase = Executing
	}
	if sh.phase == Finishing { // The prompt has lost its marks, or goes elsewhere.
		sh.marked.Add(Span{t.recent.lineStart(offset), offset})
		sh.phase, sh.marksStart, sh.pastes, sh.typedAt, sh.promptEnd = Ready, false, false, offset, offset
		sh.hasEditor = false
		t.commands.atPrompt(false)
	}
	t.hideRedrawnPrompt(offset)
	if sh.phase == Ready && sh.endedAt != nil {
		t.hide(Span{t.preamble(mark{}, max(*sh.endedAt, t.recent.lineStart(offset))), offset})
	}
	if sh.phase > Executing {
		t.endDrawing(offset)
	}
	sh.drawing, sh.endedAt = nil, nil
}

// hideRedrawnPrompt hides the line up to offset if an editor has drawn the prompt again there,
// without its marks.
func (t *Tracker) hideRedrawnPrompt(offset int64) {
	if sh := &t.shell; sh.phase.AtPrompt() && !sh.marksStart && bytes.Contains(t.recent.get(t.lineAfterPrompt(offset)), []byte("\r")) {
		t.hide(t.lineAfterPrompt(offset))
	}
}

func (t *Tracker) lineAfterPrompt(offset int64) Span {
	return Span{max(t.shell.typedAt, t.recent.lineStart(offset)), offset}
}

// showPromptQuestion notes that a prompt command waits for an answer. All that those have
// printed is then shown, since any of it may belong to the question.
func (t *Tracker) showPromptQuestion() {
	sh := &t.shell
	sh.phase, sh.promptAsked, sh.drawing = Executing, true, nil
	t.promptOutput.learning = false
}
