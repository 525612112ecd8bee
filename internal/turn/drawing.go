package turn

import (
	"bytes"
	"slices"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// A shell draws from a command's end to the end of its prompt, and from a command's
// first key to its start. A background job may print into either stretch, and on a
// terminal nothing says who wrote a byte. So only this is hidden there: what lies
// between a prompt's marks, the echo of what was typed, and what its prompt commands
// are known to print.

const (
	// maxDrawing is how much may gather before its whole lines are sorted out, and
	// drawingPerByte how much more for each byte that an editor has to echo.
	maxDrawing     = 256 << 10
	drawingPerByte = 8
)

// drawingState is where in the output a shell has drawn. A nil offset is none.
type drawingState struct {
	drawing     *int64 // where output began that is its own, unless others print into it
	marked      Spans  // the parts of that which lie between a prompt's marks
	promptStart *int64 // where such a part began that has not ended
	promptAt    int64  // where the last prompt began
	promptEnd   int64  // and where it ended
	promptCut   bool   // it was cut to fill its row, and the newline that ends that has not come
	shownTo     int64  // where the last text ends that was found to be somebody else's
	typedAt     int64  // where the echo of the next command begins
	pasteOn     int64  // where the line editor last took the terminal
	pasteOff    *int64 // where it has since let go
	suspect     *int64 // where a prompt may have begun that had no marks
	endedAt     *int64 // where a command was said to end, if its text may come later
}

func (t *Tracker) beginDrawing(offset int64) {
	if sh := &t.shell; sh.drawing == nil || offset < *sh.drawing {
		sh.drawing = &offset
	}
}

func (t *Tracker) endDrawing(offset int64) {
	if sh := &t.shell; sh.drawing != nil {
		t.hideOwnOutput(Span{*sh.drawing, offset})
		sh.drawing = nil
	}
}

// endMarked takes in a mark that ends a piece of prompt.
func (t *Tracker) endMarked(span Span) {
	sh := &t.shell
	if sh.promptStart != nil {
		span.From, sh.promptStart = *sh.promptStart, nil
	}
	if sh.drawing != nil {
		sh.marked.Add(span)
	}
}

// endPrompt ends the drawing of a prompt, unless it is redrawn within an echo.
func (t *Tracker) endPrompt(offset int64) {
	sh := &t.shell
	if sh.drawing != nil && (sh.awaitsStart || sh.phase == Editing && *sh.drawing == sh.typedAt) {
		return
	}
	t.endDrawing(offset)
	if sh.phase.AtPrompt() {
		sh.typedAt = offset
	}
}

// cutPromptStart returns where a prompt begins whose first mark is at offset. fish cuts one that
// is wider than the screen, and puts an ellipsis ahead of that mark.
func (t *Tracker) cutPromptStart(offset int64) int64 {
	const ellipsis = "…"
	from := offset - int64(len(ellipsis))
	t.shell.promptCut = t.shell.name == "fish" && string(t.recent.get(Span{from, offset})) == ellipsis
	if t.shell.promptCut {
		return from
	}
	return offset
}

// redrawStart returns where an editor began to erase on its way to a prompt that starts at
// offset. That would also erase a background job's unfinished line from the replies.
func (t *Tracker) redrawStart(offset int64) int64 {
	if !t.shell.phase.AtPrompt() {
		return offset
	}
	before := t.recent.get(Span{max(t.shell.typedAt, t.recent.lineStart(offset)), offset})
	start := 0
	for i, token := range vt.Tokens(before) {
		if token.Kind == vt.Text && !blank(string(token.Data)) { // With no terminfo, Readline erases with spaces.
			start = i + len(token.Data)
		}
	}
	return offset - int64(len(before)-start)
}

// strayAnswer matches what an editor shows of a query's answer that it took for keys.
var strayAnswer = pattern(`^[0-9;?]*[0-9][cRn]`)

// extendPrompt hides what an editor writes right after its prompt's last mark, to put the
// cursor in its place. A background job's line would otherwise begin there.
func (t *Tracker) extendPrompt() {
	sh := &t.shell
	if !sh.phase.AtPrompt() || !sh.marksStart || sh.drawing != nil || sh.typedAt < t.recent.start {
		return
	}
	after := t.recent.get(Span{sh.typedAt, t.whole()})
	n := len(after)
	for i, token := range vt.Tokens(after) {
		if token.Data[0] == '\n' && sh.promptCut {
			sh.promptCut = false
			continue
		}
		if token.Kind == vt.Text && !blank(string(token.Data)) || token.Data[0] == '\n' {
			n = i
			if t.input.strayAnswer {
				n += len(strayAnswer().Find(token.Data))
			}
			break
		}
	}
	t.index.Hide(Span{sh.typedAt, sh.typedAt + int64(n)})
	sh.typedAt += int64(n)
}

// needed returns the first offset that may have to be read again. It first sorts out
// a drawing that has grown too long, as one does that a background job floods.
func (t *Tracker) needed() int64 {
	sh, end := &t.shell, t.whole()
	from := end
	if sh.drawing != nil {
		from = *sh.drawing
	}
	if sh.phase == Editing || sh.phase.AtPrompt() && t.input.ahead {
		from = min(from, sh.typedAt)
	}
	if end-from > maxDrawing+drawingPerByte*int64(t.commands.echoBytes) {
		cut := t.recent.lineStart(end)
		t.hideOwnOutput(Span{from, cut})
		from, sh.typedAt, sh.promptStart = cut, cut, nil
		if sh.drawing != nil {
			sh.drawing = &cut
		}
	}
	return from - 2*longestPrompt
}

// hideOwnOutput hides a span in which the shell drew, less what others printed there.
func (t *Tracker) hideOwnOutput(span Span) {
	span.From = max(span.From, t.recent.start, t.shell.shownTo)
	echo := t.echoText()
	if echo != nil {
		echo.resumed = t.shell.shownTo > t.shell.typedAt
	}
	hidden := span.From
	for _, part := range t.shell.marked.Outside(span) {
		offset := part.From
		for line := range bytes.Lines(t.recent.get(part)) {
			end := offset + int64(len(line))
			if own := t.ownPrefix(line, offset, echo); own < len(line) {
				t.hide(Span{hidden, offset + int64(own)})
				hidden, t.shell.shownTo = end, end
			}
			offset = end
		}
	}
	t.hide(Span{hidden, span.To})
	t.shell.marked.Remove(Span{0, t.recent.start})
}

// ownPrefix returns how many bytes at the start of a raw line, which is at offset, are the
// shell's own. The echo is nil outside one.
func (t *Tracker) ownPrefix(line []byte, offset int64, echo *echoText) int {
	whole, own := bytes.HasSuffix(line, []byte("\n")), padding(line)
	learns, command := t.promptOutput.learning, ""
	if echo != nil && own < len(line) {
		own, command = max(own, echo.prefix(line)), echo.command
		learns = learns && !t.config.PlacedMarks && whole && t.input.submitted && offset >= t.input.offset // as from zsh's preexec
		// An editor's hints and menus cannot be foreseen, but they are not plain text.
		if !whole && (t.input.draft.unsure || bytes.IndexByte(line[own:], '\x1b') >= 0) {
			return len(line)
		}
	}
	text := t.config.textOf(line[own:])
	switch {
	case blank(text), t.promptOutput.has(text, whole, command):
	case learns:
		t.promptOutput.learn(text, whole, command)
	default:
		return own
	}
	return len(line)
}

// padding returns how many bytes at the start of a raw line show nothing, or only the
// sign with which zsh and fish end an unfinished line before they go back over it.
func padding(line []byte) (n int) {
	sign := false
	for i, token := range vt.Tokens(bytes.TrimRight(line, "\n")) {
		switch text := string(bytes.TrimSpace(token.Data)); {
		case token.Kind != vt.Text && token.Kind != vt.Other && i+len(token.Data) < len(line)-1:
			n, sign = i+len(token.Data), false
		case token.Kind != vt.Text || text == "":
		case !sign && slices.Contains([]string{"%", "#", "⏎", "¶", "~"}, text):
			sign = true
		default:
			return n
		}
	}
	if sign && line[len(line)-1] == '\n' {
		return n
	}
	return len(line)
}
