package ptycore

import (
	"context"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
)

const (
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

	// A program that has taken sinkLines without a word, as cat >file does, is
	// waited for only after every sinkBytes.
	sinkLines, sinkBytes = 16, 500
)

// text gives text in the way that suits whoever reads the terminal.
func (t *typist) text(ctx context.Context, text string, enter bool) error {
	s := t.session
	t.look(ctx, firstPatience)
	for t.seen.Phase == turn.Starting && !t.listens && s.live() { // A start-up file might eat it.
		if t.look(ctx, nextPatience); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if isKeystrokes(text) {
		if err := t.press(ctx, text); err != nil || !enter {
			return err
		}
		return t.enter(ctx, t.commands(), false)
	}
	switch {
	case !t.listens:
	case t.seen.Phase >= turn.Editing:
		return t.command(ctx, text, enter)
	case t.seen.Editing && !t.seen.FullScreen && !t.seen.Sight.Discipline.Lines() && isPasteworthy(text, enter):
		return t.line(ctx, text, paste(text), enter)
	}
	return t.lines(ctx, text, enter)
}

// command gives text to a shell that is at its prompt: whole if marks will tell
// where its echo ends, and otherwise line by line.
func (t *typist) command(ctx context.Context, text string, enter bool) error {
	s := t.session
	s.mu.Lock()
	editor, fresh, announces := hook.Editor(s.shell.Name), s.shell.Phase == turn.Ready, s.shell.Announces
	if !announces && presets.Hook(editor) == presets.HookFish {
		editor = "" // Its hook decodes nothing that is typed line by line.
	}
	pastes := announces && (s.shell.Pastes || t.seen.Editing)
	var input string
	if fresh && s.input.answered {
		input = editor.ClearLine()
		s.shell.HideLine(s.whole())
	}
	s.input.answered = false
	s.mu.Unlock()

	if !pastes {
		t.seen.Sight, _ = s.glance()
	}
	// PowerShell says that it is ready just before its editor takes the terminal.
	if enter && (!t.seen.Sight.Discipline.Lines() || presets.Hook(editor) == presets.HookPowerShell) {
		text = editor.Literal(text, pastes, fresh)
	}
	edit := turn.Edit{Text: text}
	switch {
	case pastes && text != "":
		text = editor.BeforePaste(t.seen.Escaped) + paste(text)
	case !announces || strings.Contains(text, "\n"):
		return t.lines(ctx, text, enter)
	}
	if input += text; enter {
		input += editor.Enter()
	}
	t.begin(true, enter, func(offset int64) {
		if s.shell.Lags() { // The echo may come after the mark that ends it.
			edit.Prompt, edit.Size = t.seen.Line, s.size
			s.echo.ExpectEdit(offset, edit)
		}
	})
	return t.write(ctx, input)
}

// lines types each line when the program is ready for it, so that it is given,
// and echoed, in the mode that the program has for it.
func (t *typist) lines(ctx context.Context, text string, enter bool) error {
	start, silent := t.end(), true
	for count, unchecked := 1, 0; ; count++ {
		line, rest, more := strings.Cut(text, "\n")
		if err := t.line(ctx, line, line, enter || more); err != nil || !more {
			return err
		}
		text = rest
		if unchecked += len(line) + 1; count < sinkLines || unchecked > sinkBytes || !silent {
			t.next(ctx)
			unchecked, silent = 0, silent && t.readsSilently(start)
		}
	}
}

// line types one line, as the given input.
func (t *typist) line(ctx context.Context, line, input string, enter bool) error {
	s := t.session
	if t.seen.Sight.Discipline == turn.Unknown || !t.listens && !t.seen.Sight.Relayed {
		t.seen.Sight, _ = s.glance()
	}
	if t.seen.Sight.Discipline.Lines() {
		return t.cookedLine(ctx, line, enter)
	}
	atShell := t.seen.Phase >= turn.Editing || t.listens && t.seen.AtUnmarkedPrompt()
	commands := t.commands()
	together := enter && (atShell || !t.listens || line == "" || t.left > len(line)+1)
	t.begin(true, together, func(offset int64) {
		switch {
		case t.seen.Sight.Discipline.Echoes():
			s.echo.ExpectExact(offset, line+newlineIf(together))
		case t.seen.MayEcho():
			sure := atShell && enter && t.seen.Line != ""
			s.echo.ExpectEdit(offset, turn.Edit{Prompt: t.seen.Line, Text: line, Size: s.size, Sure: sure})
		}
	})
	if together {
		return t.write(ctx, input+"\r")
	}
	if err := t.write(ctx, input); err != nil || !enter {
		return err
	}
	return t.enter(ctx, commands, utf8.RuneCountInString(line) == 1)
}

// cookedLine types a line that the kernel collects. The kernel drops what does
// not fit its buffer, so a long line goes in pieces, each handed over by EOF.
func (t *typist) cookedLine(ctx context.Context, line string, enter bool) error {
	s := t.session
	room := 1000 // MAX_CANON is 1024, and on Linux 4096.
	if runtime.GOOS == "linux" {
		room = 4000
	}
	for last := false; !last; {
		n := min(len(line), max(1, room-s.input.column))
		piece, end := line[:n], ""
		line, last = line[n:], n == len(line)
		if last {
			piece += newlineIf(enter)
		} else if term, ok := s.term.(visibleTerminal); ok {
			end = string([]byte{term.eofChar()})
		}
		t.begin(true, enter, func(offset int64) {
			if t.seen.Sight.Discipline.Echoes() {
				s.echo.ExpectExact(offset, piece)
			}
			if s.input.column += n; !last || enter {
				s.input.column = 0
			}
		})
		if err := t.write(ctx, piece+end); err != nil {
			return err
		}
		if !last {
			t.next(ctx)
		}
	}
	return nil
}

// isPasteworthy reports whether text should be pasted into a line editor that
// allows it. A lone character is more likely meant as a key.
func isPasteworthy(text string, enter bool) bool {
	return utf8.RuneCountInString(text) > 1 && (enter || strings.ContainsAny(text, "\t\n"))
}

// paste brackets text as a paste, which nothing in the text can end early.
func paste(text string) string {
	if text == "" {
		return ""
	}
	return pasteStart + strings.ReplaceAll(text, pasteEnd, pasteEnd[:3]+pasteEnd+pasteStart+pasteEnd[3:]) + pasteEnd
}

func newlineIf(enter bool) string {
	if enter {
		return "\n"
	}
	return ""
}
