package turn

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// echoLag is how much other output may come before an echo: all that a PTY can
// hold in flight, and an editor's redraws.
const echoLag = 128 << 10

// An echoFinder finds the echo of typed text in the output, where no mark tells. It
// hides only what it has matched, so a program that echoes nothing loses nothing.
type echoFinder struct {
	hide func(Span)

	from int64  // the offset of seen
	seen []byte // output since the last match

	exact   [][]byte // what the kernel will echo, in order
	edited  *Edit    // or the line that an editor will
	entered *int     // how much had been seen when Enter followed that line
	rows    int      // how much after that has been compared
}

// An Edit is a line typed into a program that draws its own echo.
type Edit struct {
	Prompt, Text string

	// Sure says that the line is echoed, even if in a form that does not match.
	Sure bool

	config Config
}

// expectExact awaits the kernel's echo of text, typed at offset. eof is its TTYState's EchoedEOF.
func (e *echoFinder) expectExact(offset int64, text string, eof byte) {
	if len(e.exact) == 0 {
		e.reset(offset)
	}
	var echo []byte
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			echo = append(echo, "\r\n"...)
		case b == eof && eof != 0:
			echo = append(echo, '^', b^'@', '\b', '\b')
		case b >= ' ' || b == '\t':
			echo = append(echo, b)
		default:
			echo = append(echo, '^', b+'@')
		}
	}
	if len(echo) > 0 {
		e.exact = append(e.exact, echo)
	}
}

// expectEdit awaits an editor's echo of a line, typed at offset.
func (e *echoFinder) expectEdit(offset int64, edit Edit, config Config) {
	e.reset(offset)
	e.edited, edit.config = &edit, config
}

// enter notes that Enter is pressed. A newline before that is the editor's own,
// on its way to a hint or a preview.
func (e *echoFinder) enter() {
	if e.edited != nil && e.entered == nil {
		e.entered = new(len(e.seen))
	}
}

func (e *echoFinder) reset(offset int64) { *e = echoFinder{hide: e.hide, from: offset} }

// write takes in the next output.
func (e *echoFinder) write(p []byte) {
	switch {
	case len(e.exact) > 0:
		e.seen = append(e.seen, p...)
		e.matchExact()
	case e.edited != nil:
		e.seen = append(e.seen, p...)
		if e.entered != nil && bytes.IndexByte(p, '\n') >= 0 {
			e.matchEdit()
		}
	}
	if len(e.seen) > echoLag && (e.edited == nil || len(e.seen) > echoLag+64*len(e.edited.Text)) {
		e.reset(0)
	}
}

func (e *echoFinder) matchExact() {
	for len(e.exact) > 0 {
		from, to, found := findEcho(e.seen, e.exact[0])
		if !found && !e.splitExact() {
			return
		} else if !found {
			continue
		}
		e.found(from, to)
		e.exact = e.exact[1:]
	}
	e.reset(0)
}

// splitExact reports whether other lines have come into the middle of the next echo,
// and if so makes two of it. A short text could be anybody's.
func (e *echoFinder) splitExact() bool {
	const shortest = 10
	echo, start := e.exact[0], 0
	for line := range bytes.Lines(e.seen) {
		head, isEnd := bytes.CutSuffix(echo, line)
		if isEnd && len(echo) >= shortest && len(head) > 0 && bytes.HasSuffix(line, []byte("\r\n")) && bytes.Contains(e.seen[:start], head) {
			e.exact = slices.Replace(e.exact, 0, 1, head, echo[len(head):])
			return true
		}
		start += len(line)
	}
	return false
}

// findEcho finds an echo in output. How Enter shows depends on the terminal's modes.
func findEcho(output, echo []byte) (from, to int, found bool) {
	for _, enter := range []string{"\r\n", "\n", "^M"} {
		shown := bytes.ReplaceAll(echo, []byte("\r\n"), []byte(enter))
		if i := bytes.Index(output, shown); i >= 0 {
			return i, i + len(shown), true
		}
	}
	return 0, 0, false
}

// matchEdit goes row by row, because some editors break a long line themselves.
func (e *echoFinder) matchEdit() {
	for {
		end := *e.entered + e.rows
		i := bytes.IndexByte(e.seen[end:], '\n')
		if i < 0 {
			return
		}
		first := e.rows == 0
		end, e.rows = end+i+1, e.rows+i+1
		whole, partial := e.edited.compare(e.seen[:end])
		if partial && !whole && end < echoLag {
			continue
		}
		if whole || e.edited.Sure && first && e.edited.endsLike(e.seen[:end]) {
			e.found(0, end)
		} else if e.edited.Sure && first { // A background job's line has come before the echo.
			e.from, e.seen, *e.entered, e.rows = e.from+int64(end), e.seen[end:], 0, 0
			continue
		}
		e.reset(0)
		return
	}
}

// compare reports whether raw shows the whole line, or could be its beginning.
func (edit *Edit) compare(raw []byte) (whole, partial bool) {
	view := vt.NewTextView(edit.config.Size)
	view.Write([]byte(edit.Prompt))
	view.Write(raw)
	shown, text := squash(string(view.Take())), squash(edit.Text)
	line := squash(edit.Prompt) + text
	whole = shown == line || shown == text
	if bytes.HasSuffix(raw, []byte("\n")) && view.Line() != "" {
		whole = false // It has gone back up, and is drawing the text again.
	}
	return whole, strings.HasPrefix(line, shown) || strings.HasPrefix(text, shown)
}

// endsLike reports whether raw could be the line as an editor shows one that it
// scrolls or breaks: it has either end of the text, or no text at all. A plain row must have
// all of it, or it may be the output of a command that was typed with echo off.
func (edit *Edit) endsLike(raw []byte) bool {
	const sample = 4
	var shown []byte
	plain := true
	for _, token := range vt.Tokens(bytes.TrimRight(raw, "\r\n")) {
		if token.Kind == vt.Text {
			shown = append(shown, token.Data...)
		}
		plain = plain && token.Kind != vt.Move && token.Kind != vt.RowMove
	}
	row, text := echoKey(string(shown)), echoKey(edit.Text)
	if plain {
		return strings.Contains(row, text)
	}
	n := min(sample, len(text))
	return row == "" || strings.Contains(row, text[:n]) || strings.Contains(row, text[len(text)-n:])
}

func (e *echoFinder) found(from, to int) {
	e.hide(Span{e.from + int64(from), e.from + int64(to)})
	e.from, e.seen = e.from+int64(to), e.seen[to:]
}

// undecided returns the offset from which output may yet turn out to be echo.
func (e *echoFinder) undecided() (offset int64, ok bool) {
	if e.edited != nil {
		_, partial := e.edited.compare(e.seen)
		return e.from, partial || e.entered == nil
	}
	for i := 0; len(e.exact) > 0 && i < len(e.seen); i++ {
		if bytes.HasPrefix(e.exact[0], e.seen[i:]) {
			return e.from + int64(i), true
		}
	}
	return 0, false
}

// idle notes that the program waits again, so that no more echo will come.
func (e *echoFinder) idle() {
	if e.edited != nil {
		if whole, _ := e.edited.compare(e.seen); whole {
			e.found(0, len(e.seen))
		}
	}
	e.reset(0)
}

// squash drops white space, which editors add and expand as they please.
func squash(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}
