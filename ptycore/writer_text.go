package ptycore

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/presets"
)

// A program that has taken sinkLines without a word, as cat >file does, is waited
// for only after every sinkBytes.
const sinkLines, sinkBytes = 16, 500

// text gives text in the way that suits whoever reads the terminal.
func (w *inputWriter) text(ctx context.Context, text string, enter bool) error {
	s := w.session
	if err := w.awaitShell(ctx, isKeystrokes(text)); err != nil {
		return err
	}
	if isKeystrokes(text) {
		if err := w.press(ctx, text); err != nil || !enter {
			return err
		}
		return w.enter(ctx, s.tracker.state().Shell.Prompts, false)
	}
	w.secret = turn.Decide(w.seen.Evidence).Kind == turn.Secret
	if err := w.refusal(text, enter); err != nil {
		return err
	}
	switch {
	case !w.listening:
	case w.seen.Phase >= turn.Editing:
		return w.command(ctx, text, enter)
	case w.seen.TakesPaste() && w.isPasteworthy(text, enter) && !w.atReadlineREPL():
		return w.line(ctx, line{text: text, pasted: true}, enter)
	}
	return w.lines(ctx, line{text: text}, enter)
}

// awaitShell is awaitReader for the start of some text. It waits for a shell that is on its way
// to a prompt, since a start-up file or a prompt command might eat the text, and gives one
// that has no hook its hook. Keystrokes wait only for the first prompt.
func (w *inputWriter) awaitShell(ctx context.Context, keystrokes bool) error {
	w.awaitReader(ctx, firstPatience)
	for !w.listening && !w.seen.Exited && (w.seen.Phase == turn.Starting || w.seen.Phase == turn.Finishing && !keystrokes) {
		if time.Since(w.deadline) > blockedTime || ctx.Err() != nil {
			return context.DeadlineExceeded
		}
		w.awaitReader(ctx, nextPatience)
	}
	if !w.listening || keystrokes {
		return nil
	}
	if give := w.session.hookFor(w.seen); give != nil {
		_ = give(ctx) // The text suits a shell with no hook too.
		w.awaitReader(ctx, nextPatience)
	}
	return nil
}

// atReadlineREPL reports whether the reader would take several pasted lines for one command,
// as programs do that use Readline, save a shell.
func (w *inputWriter) atReadlineREPL() (readline bool) {
	w.session.tracker.update(func(t *turn.Tracker) { readline = t.AtReadlinePrompt() })
	if !readline || w.seen.AtFarPrompt() {
		return false
	}
	reader, _ := w.session.prober.Foreground()
	return hook.ForProgram(reader.Name, reader.Args) == ""
}

// command gives text to a shell that is at its prompt: whole if marks will tell
// where its echo ends, and otherwise line by line.
func (w *inputWriter) command(ctx context.Context, text string, enter bool) error {
	now := w.session.tracker.state()
	editor, fresh, marksStart := hook.Editor(now.Shell.Name), now.Phase == turn.Ready, now.MarksStart
	if !marksStart && presets.Hook(editor) == presets.HookFish {
		editor = "" // Its hook decodes nothing that is typed line by line.
	}
	pastes := marksStart && (now.Shell.Pastes || w.seen.BracketedPaste) && !now.Config.PlacedMarks
	if !pastes {
		w.seen.TTY, _ = w.session.prober.ReadTermios()
	}
	literal := text
	// PowerShell says that it is ready just before its editor takes the terminal.
	if enter && (!w.seen.TTY.Discipline.Lines() || presets.Hook(editor) == presets.HookPowerShell) {
		literal = w.session.literal(editor, text, pastes, fresh)
	}

	l := line{text: literal, encoded: literal != text, meaning: text}
	if now.HasEditor && now.Phase == turn.Editing {
		l.before = editor.AfterKeys(w.seen.Escaped)
	}
	if now.HasEditor && fresh && now.StrayAnswer {
		l.clears, l.before = true, editor.ClearLine()
	}
	event, data := l.event(enter), l.before+literal
	switch event.ClearsLine = l.clears; {
	case pastes && literal != "":
		data = l.before + editor.Paste(literal)
	case !marksStart || strings.Contains(literal, "\n"):
		return w.lines(ctx, l, enter)
	}
	if enter {
		data += editor.Enter(fresh && !strings.Contains(text, "\n"))
	}
	if now.MarksArriveEarly { // The echo may come after the mark that ends it.
		event.EditorEcho = &turn.Edit{Prompt: w.session.cursorLine(), Text: literal}
	}
	return w.write(ctx, event, data)
}

// A line is one to type.
type line struct {
	text   string
	pasted bool

	// If encoded, text is a line of a command that stands for another. The first
	// such line has that command as its meaning.
	encoded bool
	meaning string

	// before is keys that make a line editor ready for it, and clears says that they empty its line.
	before string
	clears bool
}

func (l line) event(submits bool) turn.InputEvent {
	if l.encoded {
		return turn.InputEvent{Text: l.meaning, Encoded: l.text, Submits: submits}
	}
	return turn.InputEvent{Text: l.text, Submits: submits}
}

// lines types each line of l's text when the program is ready for it. So each is given,
// and echoed, in the mode that the program has for it.
func (w *inputWriter) lines(ctx context.Context, l line, enter bool) error {
	start, silent, literal := w.session.tracker.state().End, true, l.text
	for count, unchecked := 1, 0; ; count++ {
		var more bool
		l.text, literal, more = strings.Cut(literal, "\n")
		l.pasted = w.listening && w.seen.Phase <= turn.Executing && w.isPasteworthy(l.text, enter || more) && w.atReadlineREPL()
		if err := w.line(ctx, l, enter || more); err != nil || !more {
			return err
		}
		if l, unchecked = (line{encoded: l.encoded}), unchecked+len(l.text)+1; count < sinkLines || unchecked > sinkBytes || !silent {
			w.nextLine(ctx, l.encoded)
			unchecked, silent = 0, silent && w.readsSilently(start)
		}
	}
}

// nextLine is next between two lines. A shell or a line editor that is still at work on one gets
// longer, since the next would be echoed twice if it were typed ahead. With continues, the
// shell is sure to ask for more.
func (w *inputWriter) nextLine(ctx context.Context, continues bool) {
	atShell := w.listening && w.seen.Phase >= turn.Editing
	edited := w.listening && w.seen.TTY.Discipline.Keys() && !w.seen.FullScreen
	w.next(ctx)
	switch tty := w.seen.TTY; {
	case w.listening:
	case atShell && continues:
		w.awaitReader(ctx, time.Until(w.deadline))
	case edited && tty.Wait == turn.Busy, atShell && tty.Wait != turn.Unseen:
		w.awaitReader(ctx, min(promptPatience, time.Until(w.deadline)))
	}
}

// readsSilently reports whether a program reads whole lines, and all the output
// since an offset is their echo. A shell never does: its prompts are only hidden.
func (w *inputWriter) readsSilently(since int64) bool {
	if w.seen.Phase != turn.Executing && w.seen.Phase != turn.NoShell || !w.seen.TTY.Discipline.Lines() {
		return false
	}
	return len(w.session.index.Shown(turn.Span{From: since, To: w.session.tracker.state().End}, true)) == 0
}

func (w *inputWriter) line(ctx context.Context, l line, enter bool) error {
	s := w.session
	if w.seen.TTY.Discipline == turn.Unknown || !w.listening && !w.seen.TTY.Relayed {
		w.seen.TTY, _ = s.prober.ReadTermios()
	}
	if w.seen.TTY.Discipline.Lines() {
		return w.cookedLine(ctx, l, enter)
	}
	now := s.tracker.state()
	if now.Phase == turn.Ready {
		w.seen.Line = s.cursorLine()
	}
	atShell := w.seen.Phase >= turn.Editing || w.listening && w.seen.AtUnmarkedPrompt()
	together := enter && (atShell || !w.listening || l.text == "" || w.textLeft > len(l.text)+1)
	event, data := l.event(together), l.text
	switch {
	case w.seen.TTY.Discipline.Echoes():
		event.KernelEcho = l.text + newlineIf(together)
	case w.seen.MayEcho():
		event.EditorEcho = &turn.Edit{Prompt: w.seen.Line, Text: l.text, Sure: atShell && enter && w.seen.Line != ""}
	}
	if l.pasted {
		data = vt.Bracket(data)
	}
	event.ClearsLine, data = l.clears, l.before+data
	if together {
		return w.write(ctx, event, data+"\r")
	}
	if err := w.write(ctx, event, data); err != nil || !enter {
		return err
	}
	return w.enter(ctx, now.Shell.Prompts, utf8.RuneCountInString(l.text) == 1)
}

// cookedLine types a line that the kernel collects. The kernel drops what does
// not fit its buffer, so a long line goes in pieces, each handed over by EOF.
func (w *inputWriter) cookedLine(ctx context.Context, l line, enter bool) error {
	s := w.session
	room, eof := s.prober.LineLimit()
	for rest, last := l.text, false; !last; l.meaning = "" {
		held := s.tracker.state().LineBytes
		n := min(len(rest), max(1, room-held))
		for end := min(len(rest), n+utf8.UTFMax-1); n < end && !utf8.RuneStart(rest[n]); { // Half a character may have no echo.
			n++
		}
		l.text, rest, last = rest[:n], rest[n:], n == len(rest)
		event, data := l.event(last && enter), l.text+newlineIf(last && enter)
		if w.seen.TTY.Discipline.Echoes() {
			if event.KernelEcho = data; !last && w.seen.TTY.EchoedEOF != 0 {
				event.KernelEcho += eof
			}
		}
		switch {
		case !last:
			data += eof
		case enter:
			data = l.text + s.prober.LineEnd()
		default:
			event.LineBytes = held + n
		}
		if err := w.write(ctx, event, data); err != nil {
			return err
		}
		if !last {
			w.next(ctx)
		}
	}
	return nil
}

// cursorLine returns the text of the line that the cursor is on.
func (s *Session) cursorLine() string {
	var line turn.RawLine
	s.tracker.update(func(t *turn.Tracker) { line = t.Line() })
	return line.Text()
}

// isPasteworthy reports whether text should be pasted into a line editor that
// allows it. A lone character is more likely meant as a key.
func (w *inputWriter) isPasteworthy(text string, enter bool) bool {
	return !w.seen.Config.PlacedMarks && utf8.RuneCountInString(text) > 1 && (enter || strings.ContainsAny(text, "\t\n"))
}

func newlineIf(enter bool) string {
	if enter {
		return "\n"
	}
	return ""
}
