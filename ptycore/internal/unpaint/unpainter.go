package unpaint

import (
	"bytes"
	"slices"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	hideCursor, showCursor = "\x1b[?25l", "\x1b[?25h"
	enterAlt, leaveAlt     = "\x1b[?1049h", "\x1b[?1049l"
	resizeReport           = "\x1b[8;"
	misspeltHide           = "\x1b[25l" // as Windows 10 has it

	maxQueued     = 1024 // sequences
	maxLateFrames = 20   // in frameGaps
)

// An unpainter paints a console's frames, and sends what they have changed.
type unpainter struct {
	sender
	cmd     bool // the program is cmd.exe, and a batchEcho comes next
	holding bool // something waits for the rest of a frame, or for the next

	strokesAtMark int // when the last mark came
	flushes       int // since then

	queue   []passed
	prompts promptFinder
	repaints

	inAlt              bool // the console's alternate screen is on, whose frames need no mending
	hidden, sentHidden bool // the cursor
}

// A passed is a sequence that the console does not know, and so has passed on: ahead of
// the frame that has the text which was printed before it.
type passed struct {
	data   []byte
	letter byte     // if it is a hook's mark
	after  position // the text up to here is sure to have come before it
}

func newUnpainter(console Console, size spawn.Size, cmd bool) *unpainter {
	u := &unpainter{sender: sender{canvas: &canvas{console: console}}, cmd: cmd}
	u.reset(size)
	return u
}

// write takes whole characters and sequences.
func (u *unpainter) write(p []byte) []byte {
	u.out = u.out[:0]
	for _, token := range vt.Tokens(p) {
		switch {
		case token.Data[0] == '\x1b' && vt.Answer(token.Data, u.size, vt.Modes{}, vt.Cursor{}) != nil:
			// The console has answered the query that a program sends last, so it would take ours for keys.
		case u.inAlt:
			u.passAlt(token.Data)
		case token.Kind == vt.Text:
			u.print(string(token.Data))
		case !u.control(token.Data):
			u.pass(token.Data)
		}
	}
	if u.holding = u.midRepaint(); !u.holding {
		u.commit(false)
	}
	return u.out
}

func (u *unpainter) flush() []byte {
	u.out = u.out[:0]
	if u.flushes++; u.flushes > maxLateFrames || !u.awaitsFrame() {
		u.commit(true)
	}
	return u.out
}

// control carries out a character or sequence with which a console paints, if this is one.
func (u *unpainter) control(seq []byte) bool {
	at := u.cursor
	final, first, second := vt.ParseControl(seq)
	switch n := max(first, 1); {
	case seq[0] == '\r':
		u.cursor.x = 0
	case seq[0] == '\n':
		if at.y == u.bottom() {
			u.beforeScroll()
		}
		u.lineFeed()
	case seq[0] == '\b':
		u.moveTo(at.y, at.x-1)
	case string(seq) == hideCursor, string(seq) == showCursor:
		u.hidden = string(seq) == hideCursor
	case final == 'm':
		u.pen = u.pen.After(seq)
	case final == 'H' && n == 1 && second <= 1:
		u.beginRepaint(false)
		u.moveTo(u.top, 0)
	case final == 'H':
		u.moveTo(u.top+n-1, second-1)
	case final == 'C':
		u.moveTo(at.y, at.x+n)
	case final == 'X':
		u.erase(n)
	case final == 'K':
		u.erase(u.size.Cols)
	case final == 'J' && first == 2:
		u.beginRepaint(true)
		u.eraseScreen()
	case final == 'L':
		u.insertRows(n)
	default:
		return bytes.HasPrefix(seq, []byte(resizeReport)) || string(seq) == misspeltHide
	}
	return true
}

// pass takes a sequence that paints nothing.
func (u *unpainter) pass(seq []byte) {
	letter := markLetter(seq)
	if string(seq) == enterAlt {
		u.commit(true)
		u.send(enterAlt)
		u.inAlt = true
		return
	}
	if letter != 0 {
		u.endRepaint()
		u.strokesAtMark, u.flushes = u.strokes, 0
	}
	if !u.prompts.sentAlready(letter) {
		u.queue = append(u.queue, passed{bytes.Clone(seq), letter, u.cursor})
	}
	if letter != 0 && !u.console.Before24H2 || len(u.queue) > maxQueued {
		u.commit(true)
	}
}

func (u *unpainter) passAlt(data []byte) {
	u.out = append(u.out, data...)
	switch final, _, _ := vt.ParseControl(data); {
	case final == 'm':
		u.pen = u.pen.After(data)
	case string(data) == hideCursor, string(data) == showCursor:
		u.hidden, u.sentHidden = string(data) == hideCursor, string(data) == hideCursor
	case string(data) == leaveAlt: // The main screen is about to be painted again.
		u.inAlt = false
		u.send("\x1b[m")
	}
}

// commit sends all that is sure. With final, no more is on its way, so everything is.
func (u *unpainter) commit(final bool) {
	if u.holding = false; u.inAlt {
		return
	}
	u.endRepaint()
	if u.dropLineSign(); u.console.Before24H2 {
		u.placeMarks(final)
	} else {
		u.placePasteOff()
	}
	if i := slices.IndexFunc(u.queue, passed.isMark); i >= 0 && !final {
		if !u.fullScreen {
			u.sendUpTo(u.queue[i].after)
		}
		u.holding = true
		return
	}
	u.guessFullScreen()
	u.sendAll()
	if u.holding = !final && u.cursorMayMoveOn(); u.holding {
		return
	}
	u.releaseAtCursor(len(u.queue))
	u.holding = u.startIsKeptBack()
	if u.hidden != u.sentHidden {
		if u.sentHidden = u.hidden; u.hidden {
			u.send(hideCursor)
		} else {
			u.send(showCursor)
		}
	}
	u.forget(u.at.y - 1)
}

// release sends the text up to a position, and there the first n of the queue.
func (u *unpainter) release(n int, at position) {
	u.beforeRelease(n)
	u.sendUpTo(at)
	u.sendMove(at)
	u.sendQueued(n)
}

// releaseAtCursor is release after all the text, wherever that is.
func (u *unpainter) releaseAtCursor(n int) {
	u.beforeRelease(n)
	u.sendAll()
	if !u.hidden || u.cursor.x <= len(trimmed(u.row(u.cursor.y).cells))+1 { // A hidden one is only where painting has stopped.
		u.sendCursor()
	}
	u.sendQueued(n)
}

func (u *unpainter) beforeRelease(n int) {
	if slices.ContainsFunc(u.queue[:n], passed.endsCommand) {
		u.commandEnded()
	}
}

func (u *unpainter) sendQueued(n int) {
	u.setStyle(vt.Style{})
	for _, p := range u.queue[:n] {
		if u.out = append(u.out, p.data...); p.isMark() {
			u.lastMark = u.at
			u.prompts.sent(p, u.at)
		}
	}
	u.queue = u.queue[n:]
}
