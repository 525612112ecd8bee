package unpaint

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/vt"
)

const (
	pasteOff = "\x1b[?2004l"

	// MaxTyped is how much is kept of what has been typed at a prompt.
	MaxTyped = 64 << 10
)

var enter = []byte("\r")

// firstCommand returns what was typed up to the first Enter.
func firstCommand(typed []byte) string {
	line, _, _ := bytes.Cut(typed, enter)
	return strings.NewReplacer(vt.PasteStart, "", vt.PasteEnd, "").Replace(string(line))
}

// squash leaves out blanks and control characters, which an echo does not show as they are.
func squash(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			return -1
		}
		return r
	}, text)
}

// echoEnd returns the start of the row after the echo of a command, given the marks up to its
// start. The echo goes on for as long as it wraps, or shows more of what was typed.
func (u *unpainter) echoEnd(marks []passed) position {
	from, reported := u.prompts.end, ""
	if i := next(marks, "E"); i >= 0 {
		reported, _ = url.PathUnescape(marks[i].option("text"))
	}
	typed := firstCommand(u.prompts.typed)
	end := u.lineEnd(from.y) + 1
	// fish replaces a command that was typed encoded, and PowerShell shows it after that.
	for _, text := range []string{typed + reported, typed, reported} {
		if y, rest := u.rowsWith(squash(text), from); rest == "" && y > from.y {
			u.row(y - 1).wrapped = false
			return position{y, 0}
		} else if y > end {
			end = y
		}
	}
	return position{end, 0}
}

// rowsWith returns the row after those from a position on that show the start of a text, and what
// they leave of it. The first may end in a prompt on the right.
func (u *unpainter) rowsWith(text string, from position) (y int, rest string) {
	for y = from.y; text != "" && y <= u.bottom(); y++ {
		cells := u.row(y).cells
		if y == from.y {
			cells = cells[min(from.x, len(cells)):]
		}
		shown := squash(textOf(cells))
		if y == from.y && strings.HasPrefix(shown, text) {
			return y + 1, ""
		}
		if shown == "" && y >= u.cursor.y || !strings.HasPrefix(text, shown) {
			break
		}
		text = text[len(shown):]
	}
	return y, text
}

// placePasteOff puts the end of bracketed paste where a line editor has it: at the end of the echo.
func (u *unpainter) placePasteOff() {
	i := slices.IndexFunc(u.queue, func(p passed) bool { return string(p.data) == pasteOff })
	if i < 0 || !u.prompts.atPrompt || next(u.queue[:i], "BCDM") >= 0 {
		return
	}
	marks := u.queue
	if end := next(marks, "CDM"); end >= 0 {
		marks = marks[:end]
	}
	if y := u.echoEnd(marks).y - 1; y < u.cursor.y {
		u.release(i+1, latest(u.at, position{y, len(trimmed(u.row(y).cells))}))
	}
}
