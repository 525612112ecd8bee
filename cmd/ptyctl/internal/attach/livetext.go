package attach

import (
	"bytes"
	"cmp"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// keptText is more than a window can show.
const keptText = 1 << 20

// A LiveText prints text on a terminal, and erases one byte of it for each backspace.
// What has scrolled out of the window stays, and its replacement follows it.
type LiveText struct {
	terminal Terminal
	text     []byte // the end of what is printed and not erased
}

// NewLiveText returns nil unless out is a terminal that can erase.
func NewLiveText(out *os.File) *LiveText {
	l := &LiveText{terminal: Terminal{out: out}}
	if l.terminal.Size() == (spawn.Size{}) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	restore, err := l.terminal.rawOutput()
	if err != nil {
		return nil
	}
	restore()
	return l
}

// MidLine reports whether the last line is unfinished.
func (l *LiveText) MidLine() bool { return len(l.text) > 0 && l.text[len(l.text)-1] != '\n' }

func (l *LiveText) Write(p []byte) (n int, err error) {
	for n < len(p) {
		rest := bytes.TrimLeft(p[n:], "\b")
		back := len(p) - n - len(rest)
		added, _, _ := bytes.Cut(rest, []byte("\b"))
		from := len(l.text)
		if back > 0 {
			if from, err = l.erase(max(0, len(l.text)-back)); err != nil {
				return n, err
			}
		}
		l.text = append(l.text, added...)
		if _, err := l.terminal.out.Write(l.text[from:]); err != nil {
			return n, err
		}
		n += back + len(added)
	}
	if len(l.text) > 2*keptText {
		l.text = bytes.Clone(l.text[len(l.text)-keptText:])
	}
	return n, nil
}

// erase cuts the text at an index. It erases whole rows, and returns the index from which
// the text has to be printed again.
func (l *LiveText) erase(cut int) (from int, _ error) {
	size := cmp.Or(l.terminal.Size(), usualSize())
	from = bytes.LastIndexByte(l.text[:cut], '\n') + 1
	rows := rowStarts(l.text, from, size.Cols)
	if rows = rows[max(0, len(rows)-size.Rows):]; rows[0] <= cut {
		from = rows[0]
	}
	l.text = l.text[:cut]

	restore, err := l.terminal.rawOutput()
	if err != nil {
		return from, err
	}
	defer restore()
	_, err = l.terminal.out.WriteString("\r\x1b[K" + strings.Repeat("\x1b[A\x1b[K", len(rows)-1))
	return from, err
}

// rowStarts returns the index at which each row begins that text takes from an index on.
func rowStarts(text []byte, from, cols int) []int {
	const tabWidth = 8
	starts, x := []int{from}, 0
	for i := from; i < len(text); {
		r, n := utf8.DecodeRune(text[i:])
		switch width := vt.Width(string(r)); {
		case r == '\n':
			starts, x = append(starts, i+1), 0
		case r == '\t': // It never wraps.
			x = max(x, min(x+tabWidth-x%tabWidth, cols-1))
		case x+width > cols:
			starts, x = append(starts, i), width
		default:
			x += width
		}
		i += n
	}
	return starts
}
