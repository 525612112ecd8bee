package unpaint

import (
	"fmt"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// A sender writes what has changed on a canvas as a program on Unix would: it goes down
// by newlines, lets long lines wrap, and never names a row.
type sender struct {
	*canvas
	out []byte

	at    position // the cursor of whoever reads out
	style vt.Style // and their pen

	// lastMark is where the shell's last mark was sent. What lies before it is not
	// sent again unless it changes.
	lastMark position
}

func (s *sender) send(text string) { s.out = append(s.out, text...) }

func (s *sender) setStyle(style vt.Style) {
	if s.style != style {
		s.out, s.style = style.AppendSGR(s.out), style
	}
}

// sendAll sends every change.
func (s *sender) sendAll() { s.sendUpTo(position{s.bottom() + 1, 0}) }

// sendUpTo sends the changes that lie before a position.
func (s *sender) sendUpTo(limit position) {
	for y := max(s.changed, s.first); y <= min(limit.y, s.bottom()); y++ {
		if y == limit.y {
			s.sendRow(y, limit.x)
		} else {
			s.sendRow(y, s.size.Cols)
		}
	}
	s.changed = max(s.changed, limit.y)
	s.setStyle(vt.Style{})
}

// firstOverwritten returns the first cell whose text has changed since it was sent, or else
// one below the screen. What a mark followed may have been erased by the frame that comes with it.
func (s *sender) firstOverwritten() position {
	for y := max(s.changed, s.first); y <= s.bottom(); y++ {
		r := s.row(y)
		for x, sent := range trimmed(r.sent) {
			if cellAt(r.cells, x).text != sent.text {
				return position{y, x}
			}
		}
	}
	return position{s.bottom() + 1, 0}
}

// sendRow sends the changes in a row's first width cells.
func (s *sender) sendRow(y, width int) {
	r := s.row(y)
	cells, sent := trimmed(r.cells), trimmed(r.sent)
	end := min(width, max(len(cells), len(sent)))
	x := 0
	for x < end && cellAt(cells, x) == cellAt(sent, x) {
		x++
	}
	if x == end {
		return
	}
	// A line that is redrawn comes whole, since its reader may not have its start any more. Of
	// one that is typed at, the prompts on either side do not.
	switch typed := y == s.lastMark.y && x >= s.lastMark.x; {
	case typed:
		for cellAt(cells, end-1) == cellAt(sent, end-1) && cellAt(cells, end-1).text != "" {
			end--
		}
	case x < len(sent):
		x = 0
	}
	if cellAt(cells, x).text == "" {
		x--
	}
	if s.row(y-1).wrapped && !s.row(y-1).ended {
		x = 0
		s.wrapInto(y)
	}
	s.sendMove(position{y, min(x, len(r.sent))})
	s.sendCells(max(min(len(cells), end), x))
	if len(cells) < min(len(sent), end) {
		s.setStyle(vt.Style{})
		s.send("\x1b[K")
		r.sent = r.sent[:s.at.x]
	}
}

// sendCells sends those of the row from the cursor up to a column.
func (s *sender) sendCells(end int) {
	r := s.row(s.at.y)
	for ; s.at.x < end; s.at.x++ {
		c := cellAt(r.cells, s.at.x)
		s.setStyle(c.style)
		if s.send(c.text); s.at.x < len(r.sent) {
			r.sent[s.at.x] = c
		} else {
			r.sent = append(r.sent, c)
		}
	}
}

// wrapInto fills the row before y, so that the next character wraps.
func (s *sender) wrapInto(y int) {
	above, width := s.row(y-1), s.wrapWidth(y-1)
	if s.row(y-2).wrapped && !s.row(y-2).ended { // It has nothing but blanks.
		s.wrapInto(y - 1)
	}
	if s.at.before(position{y - 1, width}) || s.at.y >= y {
		x := min(len(above.sent), width-1)
		if cellAt(above.cells, x).text == "" {
			x--
		}
		s.sendMove(position{y - 1, max(x, 0)})
		s.sendCells(width)
	}
	above.ended, s.at = true, position{y, 0}
}

// sendMove moves the reader's cursor. Past the end of a row's text it does so by spaces.
func (s *sender) sendMove(to position) {
	if to.y < s.at.y {
		s.out, s.at.y = fmt.Appendf(s.out, "\x1b[%dA", s.at.y-to.y), to.y
	}
	for s.at.y < to.y {
		s.setStyle(vt.Style{})
		s.send("\r\n")
		s.row(s.at.y).ended, s.at = true, position{s.at.y + 1, 0}
	}
	x := min(to.x, len(s.row(to.y).sent))
	switch {
	case x == s.at.x:
	case x > 0:
		s.out = fmt.Appendf(s.out, "\x1b[%dG", x+1)
	case s.row(to.y - 1).wrapped: // A carriage return could mean the start of the line.
		s.out = fmt.Appendf(s.out, "\x1b[%dD", s.size.Cols)
	default:
		s.send("\r")
	}
	s.at.x = x
	s.sendCells(to.x)
}

// sendCursor puts the reader's cursor where the console has it. A console shows one that
// is about to wrap on the last character.
func (s *sender) sendCursor() {
	last := s.size.Cols - 1
	if to := s.cursor; to.x < last || s.at != (position{to.y, s.size.Cols}) {
		s.sendMove(position{to.y, min(to.x, last)})
	}
	s.setStyle(vt.Style{})
}

// cursorMayMoveOn reports whether the cursor is where only the middle of a frame is likely to
// leave it, and where sending it would add blanks to a line or break one.
func (s *sender) cursorMayMoveOn() bool {
	above, width := s.row(s.cursor.y-1), len(s.row(s.cursor.y).sent)
	return s.cursor.x > width+1 || s.cursor.x == 0 && s.at.x > 0 && s.at.y == s.cursor.y ||
		width == 0 && !above.ended && len(above.sent) >= s.size.Cols-1
}

// startScreen has the reader clear its screen, on which the rows from y on are to be sent anew.
func (s *sender) startScreen(y int) {
	s.setStyle(vt.Style{})
	s.send("\x1b[H\x1b[2J")
	s.forget(y)
	for _, r := range s.rows {
		r.sent, r.ended = nil, false
	}
	s.changed, s.at, s.lastMark = s.first, position{s.first, 0}, position{s.first, 0}
}

// startAt takes it that the reader has all before a position, and its cursor there.
func (s *sender) startAt(at position) {
	s.forget(s.top)
	for y := s.top; y <= s.bottom(); y++ {
		r, width := s.row(y), 0
		if r.ended = y < at.y; r.ended {
			width = len(r.cells)
		} else if y == at.y {
			width = at.x
		}
		for r.sent = nil; len(r.sent) < width; {
			r.sent = append(r.sent, cellAt(r.cells, len(r.sent)))
		}
	}
	s.changed, s.at, s.lastMark = at.y, at, at
}
