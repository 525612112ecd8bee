package turn

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// echoLag is how much other output may come before an echo: all that a PTY can
// hold in flight, and an editor's redraws.
const echoLag = 128 << 10

// An Echo finds the echo of typed text in the output, where no mark tells. It
// hides only what it has matched, so a program that echoes nothing loses nothing.
type Echo struct {
	hidden *Spans

	from int64  // the offset of seen
	seen []byte // output since the last match

	exact  [][]byte // what the kernel will echo, in order
	edited *Edit    // or the line that an editor will
	enter  *int     // how much had been seen when Enter followed that line
	rows   int      // how much after that has been compared
}

// An Edit is a line typed into a program that draws its own echo.
type Edit struct {
	Prompt, Text string
	Size         spawn.Size

	// Sure says that the line is echoed, even if in a form that does not match.
	Sure bool
}

// NewEcho returns an Echo that adds what it finds to hidden.
func NewEcho(hidden *Spans) *Echo { return &Echo{hidden: hidden} }

// ExpectExact awaits the kernel's echo of text, typed at offset.
func (e *Echo) ExpectExact(offset int64, text string) {
	if len(e.exact) == 0 {
		e.reset(offset)
	}
	var echo []byte
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			echo = append(echo, "\r\n"...)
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

// ExpectEdit awaits an editor's echo of a line, typed at offset.
func (e *Echo) ExpectEdit(offset int64, edit Edit) {
	e.reset(offset)
	e.edited = &edit
}

// Enter notes that Enter is pressed. A newline before that is the editor's own,
// on its way to a hint or a preview.
func (e *Echo) Enter() {
	if e.edited != nil && e.enter == nil {
		e.enter = new(len(e.seen))
	}
}

func (e *Echo) reset(offset int64) { *e = Echo{hidden: e.hidden, from: offset} }

// Write takes in the next output.
func (e *Echo) Write(p []byte) {
	switch {
	case len(e.exact) > 0:
		e.seen = append(e.seen, p...)
		e.matchExact()
	case e.edited != nil:
		e.seen = append(e.seen, p...)
		if e.enter != nil && bytes.IndexByte(p, '\n') >= 0 {
			e.matchEdit()
		}
	}
	if len(e.seen) > echoLag && (e.edited == nil || len(e.seen) > echoLag+64*len(e.edited.Text)) {
		e.reset(0)
	}
}

func (e *Echo) matchExact() {
	for len(e.exact) > 0 {
		from, to, found := findEcho(e.seen, e.exact[0])
		if !found {
			return
		}
		e.hide(from, to)
		e.exact = e.exact[1:]
	}
	e.reset(0)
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
func (e *Echo) matchEdit() {
	for {
		end := *e.enter + e.rows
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
		if whole || e.edited.Sure && first {
			e.hide(0, end)
		}
		e.reset(0)
		return
	}
}

// compare reports whether raw shows the whole line, or could be its beginning.
func (edit *Edit) compare(raw []byte) (whole, partial bool) {
	view := vt.NewTextView(edit.Size)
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

func (e *Echo) hide(from, to int) {
	e.hidden.Add(Span{e.from + int64(from), e.from + int64(to)})
	e.from, e.seen = e.from+int64(to), e.seen[to:]
}

// Undecided returns the offset from which output may yet turn out to be echo.
func (e *Echo) Undecided() (offset int64, ok bool) {
	if e.edited != nil {
		_, partial := e.edited.compare(e.seen)
		return e.from, partial || e.enter == nil
	}
	for i := 0; len(e.exact) > 0 && i < len(e.seen); i++ {
		if bytes.HasPrefix(e.exact[0], e.seen[i:]) {
			return e.from + int64(i), true
		}
	}
	return 0, false
}

// Rest notes that the program waits again, so that no more echo will come.
func (e *Echo) Rest() {
	if e.edited != nil {
		if whole, _ := e.edited.compare(e.seen); whole {
			e.hide(0, len(e.seen))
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

// textOf returns the text that some raw output shows.
func textOf(raw []byte) string {
	view := vt.NewTextView(spawn.Size{Cols: 80, Rows: 24})
	view.Write(raw)
	return string(view.Take())
}
