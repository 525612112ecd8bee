package turn

import (
	"bytes"
	"strings"
)

// guessPrompt notes that the cursor's line seems to be the prompt of a shell with
// no marks. It hides only what is like a prompt that the shell has shown before.
func (t *Tracker) guessPrompt(line string) {
	sh, end := &t.shell, t.recent.end()
	start := t.recent.lineStart(end)
	switch {
	case sh.prompt == "" || samePrompt(line, sh.prompt):
		sh.prompt = line
		if !sh.guessed {
			start = t.preamble(mark{}, start)
		}
		if t.editorDrewOnly(line) { // It may have made room below for a menu, and gone back up.
			start = min(start, sh.pasteOn)
		}
	case strings.HasSuffix(line, sh.prompt): // The command left its last line unfinished.
		if i := bytes.LastIndex(t.recent.get(Span{start, end}), []byte(sh.prompt)); i >= 0 {
			start += int64(i)
			break
		}
		fallthrough
	default:
		start = end
	}
	t.index.Hide(Span{start, end})
	if !sh.guessed {
		t.endCommand(Command{Ended: t.lastOutput, EndGuessed: true}, start)
		t.commands.atPrompt(false)
		t.program.end()
		sh.prompts++
	}
	sh.guessed, sh.typedAt, sh.promptEnd = true, end, end
}

// editorDrewOnly reports whether a line is all that shows of the output since a line editor
// took the terminal.
func (t *Tracker) editorDrewOnly(line string) bool {
	since := Span{t.shell.pasteOn, t.recent.end()}
	return t.scanner.Modes().BracketedPaste && since.To-since.From <= longestPrompt && sameLine(t.config.textOf(t.recent.get(since)), line)
}
