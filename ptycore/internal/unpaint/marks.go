package unpaint

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/vt"
)

const markStart = "\x1b]133;"

// markLetter returns the letter of a hook's mark, or 0 for any other sequence. See turn.mark.
func markLetter(seq []byte) byte {
	if rest, ok := bytes.CutPrefix(seq, []byte(markStart)); ok && bytes.Contains(rest, []byte(";ptyctl=")) {
		return rest[0]
	}
	return 0
}

func (p passed) isMark() bool      { return p.letter != 0 }
func (p passed) endsCommand() bool { return p.letter == 'D' }

// option returns the value of one of a mark's options. The folder is the last, and may have semicolons.
func (p passed) option(name string) string {
	_, value, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(string(p.data), "\a"), "\x1b\\"), ";"+name+"=")
	if name != "cwd" {
		value, _, _ = strings.Cut(value, ";")
	}
	return value
}

// next returns the index of the first mark with one of some letters, or -1.
func next(queue []passed, letters string) int {
	return slices.IndexFunc(queue, func(p passed) bool { return p.isMark() && strings.IndexByte(letters, p.letter) >= 0 })
}

// placeMarks finds where in the text the marks belong that have overtaken it: a command starts
// in the row after its echo, and ends where the next prompt begins.
func (u *unpainter) placeMarks(final bool) {
	for {
		if final {
			u.supplyReady()
		}
		u.placePasteOff()
		i := next(u.queue, "BCM")
		if i < 0 {
			return
		}
		marks := u.queue[:i+1]
		if marks[i].letter == 'C' {
			at := marks[i].after
			if u.prompts.atPrompt && next(marks, "D") < 0 {
				at = latest(at, u.echoEnd(marks))
			}
			if !final && u.cursor.before(at) {
				return
			}
			u.release(i+1, earliest(at, u.cursor))
			continue
		}
		if !final {
			return
		}
		start, end := u.promptOf(marks, next(u.queue[i+1:], "BCDM") >= 0)
		opening := next(marks, "ZBM")
		u.release(opening, start)
		u.release(i+1-opening, end)
	}
}

// awaitsFrame reports whether marks have come with no frame after them, and without the prompt
// that they may belong to. On a busy machine that frame can be late.
func (u *unpainter) awaitsFrame() bool {
	i := next(u.queue, "CD")
	if i < 0 || u.painted || !u.console.Before24H2 {
		return false
	}
	lines := u.lines(earliest(u.queue[i].after, u.cursor), u.cursor)
	return !u.prompts.endsLikePrompt(lines[len(lines)-1].text)
}

// supplyReady adds the mark that ends a prompt which is on the screen. A console keeps back
// a mark that no text follows, until the next key.
func (u *unpainter) supplyReady() {
	finder := &u.prompts
	done := next(u.queue, "D")
	if next(u.queue, "BCM") >= 0 || done < 0 && !finder.commandEnded || next(u.queue[done+1:], "A") < 0 {
		return
	}
	lines := u.lines(position{u.cursor.y, 0}, u.cursor)
	if next(u.queue, "Z") >= 0 || finder.endsLikePrompt(lines[0].text) {
		u.queue, finder.readySupplied = append(u.queue, passed{finder.ready, 'B', u.cursor}), finder.ready != nil
	}
}

// echoEnd returns where the echo of a command ends, given the marks up to its start.
func (u *unpainter) echoEnd(marks []passed) position {
	y, lines := u.prompts.end.y, 1
	if i := next(marks, "E"); i >= 0 { // A command that was typed encoded is shown in full.
		if lines += strings.Count(marks[i].option("text"), "%0A"); strings.Contains(textOf(u.row(y).cells), "#ptyctl:") {
			lines++
		}
	}
	for ; lines > 0; y++ {
		text := textOf(trimmed(u.row(y).cells))
		mayWrapAtSpace := u.hardWraps && len(trimmed(u.row(y).cells)) >= u.size.Cols-1 && !strings.Contains(text, "   ")
		if !u.row(y).wrapped && !mayWrapAtSpace {
			lines--
		}
	}
	return position{y, 0}
}

// promptOf returns where a prompt begins and ends, given the marks up to its end. With
// more, other commands have followed it.
func (u *unpainter) promptOf(marks []passed, more bool) (start, end position) {
	finder, from := &u.prompts, latest(marks[next(marks, "ADBM")].after, u.at)
	if done := next(marks, "D"); done >= 0 {
		finder.noteEnd(marks[done])
	}
	switch {
	case marks[len(marks)-1].letter == 'M' && !more:
		return earliest(latest(from, position{u.cursor.y, 0}), u.cursor), u.cursor
	case !finder.commandEnded && u.lineStart(u.cursor.y) == u.lineStart(finder.end.y): // It is only drawn again.
		return u.at, u.at
	case u.cursor.before(from):
		from = position{u.lineStart(u.cursor.y), 0}
	}
	lines := u.lines(from, u.cursor)
	start, end, found := finder.find(lines, more)
	if !found && more {
		return from, from
	} else if !found {
		return u.cursor, u.cursor
	}
	return latest(from, start), end
}

// dropLineSign erases the sign that zsh or fish has put after an unfinished line of output, on
// its way to a fresh row for the prompt.
func (u *unpainter) dropLineSign() {
	if next(u.queue, "AD") < 0 {
		return
	}
	for y := u.at.y; y < u.cursor.y; y++ {
		r := u.row(y)
		cells := trimmed(r.cells)
		if n := len(cells) - 1; n > 0 && n >= len(trimmed(r.sent)) && isLineSign(cells[n], cells[n-1]) {
			r.cells, r.wrapped = cells[:n], false
		}
	}
}

func isLineSign(sign, before cell) bool {
	reversed := sign.style.Attrs&^before.style.Attrs&vt.Reverse != 0
	return sign.text == "⏎" || reversed && (sign.text == "%" || sign.text == "#")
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
