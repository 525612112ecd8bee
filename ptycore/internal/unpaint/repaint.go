package unpaint

import (
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/spawn"
)

// A console paints its whole screen in the same way for a clear, after a resize, and as a
// full-screen program begins and ends. Only a comparison with what it showed before tells
// which of the text is new.
type repaints struct {
	before   *canvas // the screen at the start of a frame that went home, until its end
	erased   bool    // that frame has erased the screen
	newSize  spawn.Size
	resizing bool // that frame is the first of newSize

	// covered is the screen that the running command has cleared, which may come back.
	// cleared says that nothing has scrolled since a clear.
	covered     *canvas
	coveredEcho bool // its cursor was still in the command's echo
	cleared     bool

	// fullScreen says that the reader has been switched to its alternate screen on a guess,
	// when the screen's first row was fullScreenTop.
	fullScreen    bool
	fullScreenTop int
}

func (u *unpainter) resize(size spawn.Size) { u.newSize = size }

// beginRepaint is called as a frame goes home, or erases the screen.
func (u *unpainter) beginRepaint(erases bool) {
	if u.before != nil && u.before.strokes != u.strokes {
		u.endRepaint()
	}
	if u.before == nil {
		u.before, u.paintedBottom, u.erased = u.clone(), false, false
	}
	u.erased = u.erased || erases
	if u.newSize != (spawn.Size{}) {
		u.resizing = u.newSize != u.size
		if u.resizing {
			u.reset(u.newSize)
		}
		u.newSize = spawn.Size{}
	}
}

// midRepaint reports whether a frame has gone home, and may be on its way down.
func (u *unpainter) midRepaint() bool { return u.before != nil && !u.paintedBottom }

func (u *unpainter) beforeScroll() {
	if u.cleared = false; u.before != nil && u.erased && u.isEmpty() { // Windows 10 erases first, and then scrolls and paints.
		*u.row(u.top) = *u.before.row(u.top)
		return
	}
	u.endRepaint()
	u.cleared = false
}

// endRepaint finds out what a frame that went home has done.
func (u *unpainter) endRepaint() {
	before, resized := u.before, u.resizing
	if u.before, u.resizing = nil, false; before == nil || !resized && !u.erased && !u.paintedBottom {
		return
	}
	if resized && !u.prompts.atPrompt && !u.fullScreen {
		u.finishAtEnd(before)
	}
	if at, whole := u.find(u.covered); whole {
		u.finish(before)
		if u.leaveFullScreen(u.top); u.at.x > 0 {
			u.send("\r\n")
		}
		if u.coveredEcho {
			at = earliest(position{u.lineEnd(at.y) + 1, 0}, latest(at, u.cursor))
		}
		u.covered, u.cleared = nil, false
		u.resume(at)
		return
	}
	switch at, whole := u.find(before); {
	case u.fullScreen && resized:
		u.startScreen(u.top)
	case u.fullScreen, !resized && u.onlyAddsTo(before):
	case resized && at != (position{u.top, 0}) || resized && whole:
		if u.finish(before); !whole && u.at.x > 0 {
			u.send("\r\n")
		}
		u.resume(at)
	default:
		u.finish(before)
		u.startScreen(u.top)
		u.resume(u.at)
		if u.cleared = true; u.covered == nil {
			u.cover(before)
		}
	}
}

// cover remembers a screen that may come back. An echo that was still under way will look different then.
func (u *unpainter) cover(screen *canvas) {
	end := u.prompts.end
	u.covered, u.coveredEcho = screen, screen.cursor.x > 0 && screen.lineStart(screen.cursor.y) == screen.lineStart(end.y)
	for y := end.y; u.coveredEcho && y <= screen.cursor.y; y++ {
		if r := screen.row(y); y == end.y {
			r.cells = r.cells[:min(len(r.cells), end.x)]
		} else {
			r.cells = nil
		}
	}
}

// finish sends what is left of an earlier screen.
func (u *unpainter) finish(earlier *canvas) {
	now := u.canvas
	u.canvas = earlier
	u.placePasteOff()
	u.placeStart(true)
	if u.sendAll(); earlier.cursor.x == 0 && u.at.y+1 == earlier.cursor.y {
		u.sendCursor()
	}
	u.canvas = now
}

// finishAtEnd is finish, and leaves both cursors after all the screen's text. The frame for a
// resize may move the console's up before it goes home, and it then cannot tell what is new.
func (u *unpainter) finishAtEnd(earlier *canvas) {
	if end := earlier.ink().end; earlier.cursor.before(end) {
		u.finish(earlier)
		now := u.canvas
		u.canvas, earlier.cursor = earlier, latest(end, u.at)
		u.sendMove(earlier.cursor)
		u.canvas = now
	}
}

// resume goes on from a position of a screen that has been painted anew.
func (u *unpainter) resume(at position) {
	u.startAt(at)
	for i := range u.queue {
		u.queue[i].after = at
	}
}

func (c *canvas) isEmpty() bool {
	return !slices.ContainsFunc(c.screen(), func(r *row) bool { return len(trimmed(r.cells)) > 0 })
}

// onlyAddsTo reports whether the screen still has the text of an earlier one, but for the
// cursor's row, if that is not the first. A command that has ended and left the cursor no lower has cleared it.
func (u *unpainter) onlyAddsTo(earlier *canvas) bool {
	if earlier.isEmpty() || u.cursor.before(earlier.cursor) || slices.ContainsFunc(u.queue, passed.endsCommand) && u.cursor.y <= earlier.cursor.y {
		return false
	}
	for y := u.top; y <= earlier.bottom(); y++ {
		mayChange := y == earlier.cursor.y && y > earlier.top
		if !mayChange && !strings.HasPrefix(textOf(u.row(y).cells), textOf(trimmed(earlier.row(y).cells))) {
			return false
		}
	}
	return true
}

// find looks for the text of an earlier screen at the start of this one, however it wraps
// and less what has scrolled away. It returns where the earlier cursor would be. If the last
// line is not there, the text is not whole, and it returns the start of the row after the rest.
func (c *canvas) find(earlier *canvas) (at position, whole bool) {
	const anchorBytes = 256
	none := position{c.top, 0}
	if earlier == nil {
		return none, false
	}
	old, now := earlier.ink(), c.ink()
	if old.text == "" {
		return none, false
	}
	lastLine := position{earlier.lineStart(old.end.y), 0}
	rest := old.text[:slices.IndexFunc(old.cells, func(p position) bool { return !p.before(lastLine) })]
	anchor := rest[max(0, len(rest)-min(anchorBytes, len(now.text)/2)):]
	end := strings.LastIndex(now.text[:min(len(rest), len(now.text))], anchor) + len(anchor)
	if end < len(anchor) || !strings.HasSuffix(rest, now.text[:end]) || end == 0 && rest != "" {
		return none, false
	}
	if last := old.text[len(rest):]; strings.HasPrefix(now.text[end:], last) {
		return c.cursorAfter(c.cellAfter(now.cells[end+len(last)-1]), old.end, earlier.cursor), true
	}
	if end == 0 {
		return none, false
	}
	return position{min(now.cells[end-1].y+1, c.bottom()), 0}, false
}

func (c *canvas) cellAfter(p position) position {
	if p.x++; cellAt(c.row(p.y).cells, p.x).text == "" {
		p.x++
	}
	return p
}

// cursorAfter returns the position that lies to the end of some text as a cursor did to its earlier end.
func (c *canvas) cursorAfter(end, earlierEnd, cursor position) position {
	switch {
	case cursor.before(earlierEnd):
		return c.cursor
	case cursor.y == earlierEnd.y:
		cursor.x = min(end.x+cursor.x-earlierEnd.x, c.size.Cols)
	}
	return latest(end, earliest(position{end.y + cursor.y - earlierEnd.y, cursor.x}, c.cursor))
}

// ink returns the screen's text without any blanks.
func (c *canvas) ink() (p passage) {
	var text []byte
	for y := c.top; y <= c.bottom(); y++ {
		for x, cell := range c.row(y).cells {
			if cell.text == " " {
				continue
			}
			for text, p.end = append(text, cell.text...), (position{y, x + 1}); len(p.cells) < len(text); {
				p.cells = append(p.cells, position{y, x})
			}
		}
	}
	p.text = string(text)
	return p
}
