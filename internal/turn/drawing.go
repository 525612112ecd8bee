package turn

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// A shell draws from a command's end to the end of its prompt, and from a command's
// first key to its start. A background job may print into either stretch, and on a
// terminal nothing says who wrote a byte. So only this is hidden there: what lies
// between a prompt's marks, the echo of what was typed, and the shell's usual chatter.

const (
	// maxDrawing is how much may gather before its whole lines are sorted out, and
	// drawingPerByte how much more for each byte that an editor has to echo.
	maxDrawing     = 256 << 10
	drawingPerByte = 8

	// shortestRow is the least text that an editor puts in a row that it breaks itself.
	shortestRow = 16
)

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
	if sh.drawing != nil && (sh.handedOver || sh.phase == Editing && *sh.drawing == sh.typedAt) {
		return
	}
	if t.endDrawing(offset); sh.phase.AtPrompt() {
		sh.typedAt = offset
	}
}

// strayAnswer matches what an editor shows of a query's answer that it took for keys.
var strayAnswer = regexp.MustCompile(`^[0-9;?]*[0-9][cRn]`)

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
		if token.Kind == vt.Text || token.Data[0] == '\n' {
			if n = i; t.input.strayAnswer {
				n += len(strayAnswer.Find(token.Data))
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
		if from, sh.typedAt, sh.promptStart = cut, cut, nil; sh.drawing != nil {
			sh.drawing = &cut
		}
	}
	return from - 2*longestPrompt
}

// hideOwnOutput hides a span in which the shell drew, less what others printed there.
func (t *Tracker) hideOwnOutput(span Span) {
	span.From = max(span.From, t.recent.start)
	echo := echoText{sources: t.commands.echoes(&t.input.draft)}
	hidden := span.From
	for _, part := range t.shell.marked.Outside(span) {
		offset := part.From
		for line := range bytes.Lines(t.recent.get(part)) {
			end := offset + int64(len(line))
			if own := t.ownPrefix(line, &echo); own < len(line) {
				t.hide(Span{hidden, offset + int64(own)})
				hidden = end
			}
			offset = end
		}
	}
	t.hide(Span{hidden, span.To})
	t.shell.marked.Remove(Span{0, span.To})
}

// ownPrefix returns how many bytes at the start of a raw line are the shell's own.
func (t *Tracker) ownPrefix(line []byte, echo *echoText) int {
	whole, own := line[len(line)-1] == '\n', padding(line)
	if own == len(line) {
		return own
	}
	if echo.sources != nil {
		if !whole {
			return len(line) // An editor draws hints and menus, which cannot be foreseen.
		}
		if own = max(own, echo.prefix(line)); own == len(line) {
			return own
		}
	}
	if text := t.config.textOf(line[own:]); blank(text) || t.chatter.has(text, whole, echo.sources) {
		return len(line)
	}
	return own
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

// An echoText is the text that a line editor may be echoing.
type echoText struct {
	sources []string

	joined string // their echoKeys, each line between newlines
	next   int    // where in joined the last row was found, since rows come in order
}

// prefix returns how many bytes at the start of a whole raw line are echo. A line
// from elsewhere is written at once, so it can only be what follows the editor's last
// move of the cursor.
func (e *echoText) prefix(line []byte) int {
	start, drawn := 0, false
	var text []byte
	var offsets []int // in line, of each byte of text
	for i, token := range vt.Tokens(bytes.TrimRight(line, "\r\n")) {
		switch token.Kind {
		case vt.Text:
			text = append(text, token.Data...)
			for j := range token.Data {
				offsets = append(offsets, i+j)
			}
		case vt.Move, vt.RowMove:
			start, text, offsets, drawn = i+len(token.Data), text[:0], offsets[:0], true
		default:
			drawn = true
		}
	}
	// Editors mark a row that is continued or cut off with such characters.
	row := strings.Trim(echoKey(string(text)), "<>.:")
	switch {
	case blank(string(text)), row == "" && (drawn || bytes.ContainsAny(text, "<>")):
		return len(line)
	case row == "":
		if whole := echoKey(string(text)); whole != "" && e.has(whole+"\n") || e.hasAsTyped(string(text)) {
			return len(line)
		}
	case e.has("\n" + echoKey(string(text)) + "\n"), (drawn || len(row) >= shortestRow) && e.has(row):
		return len(line)
	}
	for _, source := range e.sources { // The other line follows the echo, on its row.
		last := squash(source[strings.LastIndexByte(source, '\n')+1:])
		if n := squashedPrefix(text, last); n == len(text) {
			return len(line)
		} else if n > 0 {
			return offsets[n]
		}
	}
	return start
}

func (e *echoText) has(key string) bool {
	if e.joined == "" {
		var joined strings.Builder
		for line := range strings.Lines(strings.Join(e.sources, "\n")) {
			joined.WriteString("\n" + echoKey(line))
		}
		e.joined = joined.String() + "\n"
	}
	for _, from := range []int{e.next, 0} {
		if i := strings.Index(e.joined[from:], key); i >= 0 {
			e.next = from + i
			return true
		}
	}
	return false
}

func (e *echoText) hasAsTyped(text string) bool {
	return strings.Contains(strings.Join(e.sources, "\n"), strings.TrimSpace(text))
}

// spelledOut matches the ways in which editors show a character that does not print.
var spelledOut = regexp.MustCompile(`<[0-9a-fA-F]{2,8}>|\^[@-_?]|\\[23][0-7]{2}`)

// echoKey returns the part of text that every editor echoes as it was typed.
func echoKey(text string) string {
	if strings.ContainsAny(text, `<^\`) {
		text = spelledOut.ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if ' ' < r && r <= '~' || unicode.IsLetter(r) {
			return r
		}
		return -1
	}, text)
}

// squashedPrefix returns the length of the prefix of text that is want but for
// white space, or 0.
func squashedPrefix(text []byte, want string) int {
	for i, b := range text {
		switch {
		case want == "":
			return i
		case b == want[0]:
			want = want[1:]
		case b != ' ' && b != '\t':
			return 0
		}
	}
	if want != "" {
		return 0
	}
	return len(text)
}
