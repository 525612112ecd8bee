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
		if rest[0] == 'Y' { // It begins a drawing of the shell's, as A does.
			return 'A'
		}
		return rest[0]
	}
	return 0
}

func (p passed) isMark() bool      { return p.letter != 0 }
func (p passed) endsCommand() bool { return p.letter == 'D' }

// isLate reports whether it is the end of a command, and has come after the prompt.
func (p passed) isLate() bool { return p.endsCommand() && bytes.Contains(p.data, []byte(";late")) }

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
			u.supplyMore()
			if u.startIsKeptBack() {
				u.queue = append(u.queue, passed{u.prompts.mark('C'), 'C', u.cursor})
			}
		}
		u.placePasteOff()
		i := next(u.queue, "BCM")
		if i < 0 {
			return
		}
		marks := u.queue[:i+1]
		if marks[i].letter == 'C' {
			if !u.placeStart(final) {
				return
			}
			continue
		}
		more := next(u.queue[i+1:], "BCDM") >= 0
		if !final && !more {
			return
		}
		if end := u.prompts.end; u.onlyRedraws(marks, more) {
			u.sendQueued(i + 1)
			u.prompts.end = end
			continue
		}
		if !final {
			return
		}
		start, end, found := u.promptOf(marks, more)
		opening := next(marks, "ZBM")
		if u.release(opening, start); end == u.cursor { // A prompt on the right lies past it.
			u.releaseAtCursor(i + 1 - opening)
		} else {
			u.release(i+1-opening, end)
		}
		if more && !found { // Nor is its echo, so no line may be taken for that.
			u.prompts.atPrompt = false
		}
	}
}

// placeStart places the mark for a command's start, and those before it, if that is the next to
// be placed and its echo has ended.
func (u *unpainter) placeStart(final bool) (placed bool) {
	i := next(u.queue, "BCM")
	if i < 0 || u.queue[i].letter != 'C' {
		return false
	}
	at := earliest(u.queue[i].after, u.firstOverwritten())
	if marks := u.queue[:i]; u.prompts.atPrompt && next(marks, "D") < 0 {
		at = latest(at, u.echoEnd(marks))
	} else {
		at = latest(at, u.lastMark)
	}
	if placed = final || u.strokes > u.strokesAtMark && !u.cursor.before(at); placed {
		u.release(i+1, earliest(at, latest(u.cursor, position{u.bottom(), 0})))
	}
	return placed
}

// awaitsFrame reports whether marks have come without the prompt that they may belong to: no frame
// has followed them, or one with only its first lines. On a busy machine the next can be late.
func (u *unpainter) awaitsFrame() bool {
	i := next(u.queue, "CD")
	done := next(u.queue, "D")
	promptOpen := done >= 0 && next(u.queue[done:], "A") >= 0 && next(u.queue[done:], "BCM") < 0
	if i < 0 || u.strokes > u.strokesAtMark && !promptOpen || !u.console.Before24H2 {
		return false
	}
	from := earliest(u.queue[i].after, u.cursor)
	if u.queue[i].isLate() {
		from.x = 0
	}
	lines := u.lines(from, u.cursor)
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
		u.supply('B', finder.ready)
	}
}

// supplyMore does the same for a prompt that asks for more of a command. Only zsh writes that
// mark apart from the prompt.
func (u *unpainter) supplyMore() {
	drawn := next(u.queue, "Z") >= 0 && next(u.queue, "BCDM") < 0 && u.cursor.x > 0
	if drawn && u.prompts.shell() == "zsh" && u.prompts.entered() && !u.cursor.before(u.echoEnd(nil)) {
		u.supply('M', u.prompts.mark('M'))
	}
}

// supply queues a mark ahead of the shell's own, which is then dropped.
func (u *unpainter) supply(letter byte, mark []byte) {
	if u.queue = append(u.queue, passed{mark, letter, u.cursor}); mark != nil {
		u.prompts.supplied = letter
	}
}

// startIsKeptBack reports whether a command that prints nothing has been entered, and the console
// of Windows 10 still has the mark for its start.
func (u *unpainter) startIsKeptBack() bool {
	return u.console.HardWraps && next(u.queue, "ABCDM") < 0 && u.prompts.entered() && u.cursor == u.echoEnd(nil)
}

// onlyRedraws reports whether the marks up to a prompt's end are of one that is drawn again
// where it was. With more, a command has followed.
func (u *unpainter) onlyRedraws(marks []passed, more bool) bool {
	again := u.prompts.atPrompt && next(marks, "DM") < 0
	return again && (more || u.lineStart(u.cursor.y) == u.lineStart(u.prompts.end.y))
}

// promptOf returns where a prompt begins and ends, given the marks up to its end. With
// more, other commands have followed it. One that is not found is empty, and hides no text.
func (u *unpainter) promptOf(marks []passed, more bool) (start, end position, found bool) {
	finder, from := &u.prompts, earliest(marks[next(marks, "ADBM")].after, u.firstOverwritten())
	from = latest(from, u.lastMark)
	if done := next(marks, "D"); done >= 0 {
		if finder.noteEnd(marks[done]); marks[done].isLate() {
			return u.cursor, u.cursor, true
		}
	}
	switch {
	case marks[len(marks)-1].letter == 'M' && !more:
		return earliest(latest(from, position{u.cursor.y, 0}), u.cursor), u.cursor, true
	case u.cursor.before(from):
		from = position{u.lineStart(u.cursor.y), 0}
	}
	lines := u.lines(from, u.cursor)
	switch {
	case u.cmd && (more || finder.isFollowed(lines)): // It is a batch file's, and the text after the marks will say so.
		return from, from, false
	case more:
		if start, end, found = finder.findEchoing(lines); !found {
			following := u.queue[len(marks):]
			start = latest(from, earliest(following[next(following, "BCDM")].after, earliest(u.firstOverwritten(), u.cursor)))
			end = start
		}
	default:
		if start, end, found = finder.find(lines); !found {
			start, end = u.cursor, u.cursor
		}
	}
	return latest(from, start), end, found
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
		if n := len(cells) - 1; n > 0 && n >= len(trimmed(r.sent)) && isLineSign(u.prompts.shell(), cells[n], cells[n-1]) {
			r.cells, r.wrapped = cells[:n], false
		}
	}
}

func isLineSign(shell string, sign, before cell) bool {
	// Windows 10 swaps the colours itself.
	reversed := sign.style != before.style && (sign.style.Attrs&vt.Reverse != 0 || sign.style.BG != 0)
	return shell == "fish" && sign.text == "⏎" || shell == "zsh" && reversed && (sign.text == "%" || sign.text == "#")
}
