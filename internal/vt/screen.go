package vt

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/spawn"
)

const (
	zeroWidthJoiner = '\u200d'
	maxTitle        = 1024 // bytes
	// lineDrawing is what the DEC graphics set shows for '_' to '~'.
	lineDrawing = " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"
)

// A Cursor is a position on the screen, counted from zero.
type Cursor struct{ Row, Col int }

// A pen is the state that is saved and restored with the cursor.
type pen struct {
	style    Style
	graphics [2]bool // whether G0 and G1 draw lines
	charset  int     // which of them is in use
	origin   bool    // rows count from the top of the scroll region
}

type savedCursor struct {
	Cursor
	pen pen
}

// A Screen is the grid of cells that a terminal would show. It is not safe for
// concurrent use.
type Screen struct {
	size    spawn.Size
	joiner  joiner
	backlog []byte // plain text that is not drawn yet, as more may scroll it away
	// inString drops the rest of an overlong sequence, such as an image or a
	// clipboard's content, up to the next control character.
	inString bool
	grid     *grid
	title    string

	pen         pen
	saved       savedCursor
	previous    rune // the last character, printable or not
	top, bottom int  // the scroll region
	tabs        []bool
	noWrap      bool
	insert      bool
	hidden      bool // the cursor

	alt     bool  // grid is the alternate screen
	other   *grid // the screen that is not shown, once there are two
	mainPen pen   // as it was when the alternate screen came up
}

// NewScreen returns an empty screen.
func NewScreen(size spawn.Size) *Screen {
	s := &Screen{size: atLeastOneCell(size)}
	s.grid = newGrid(s.size)
	s.reset()
	return s
}

// Write reads more output, which may be split anywhere.
func (s *Screen) Write(p []byte) { s.WriteUntil(p, nil) }

// WriteUntil is Write, but stops early once done is closed, since a few bytes can
// be slow to draw on a large screen. It returns how much of p it has read.
func (s *Screen) WriteUntil(p []byte, done <-chan struct{}) int {
	left := 0
	s.joiner.feed(p, func(p []byte) int {
		if len(s.joiner.held) > 0 { // These are a few bytes that mend a split sequence.
			n, _ := s.consume(p, nil)
			return n
		}
		n, stopped := s.consume(p, done)
		if stopped {
			left, n = len(p)-n, len(p)
		}
		return n
	})
	return len(p) - left
}

// Resize changes the size without rewrapping. Rows leave at the top if the
// cursor would otherwise be lost.
func (s *Screen) Resize(size spawn.Size) {
	if size = atLeastOneCell(size); size == s.size {
		return
	}
	s.catchUp()
	if s.grid.resize(size); s.other != nil {
		s.other.resize(size)
	}
	s.size, s.top, s.bottom = size, 0, size.Rows-1
	s.extendTabs()
}

// Cursor returns the position of the cursor.
func (s *Screen) Cursor() Cursor {
	s.catchUp()
	return s.cursor()
}

// ReportedCursor is Cursor as a program that asks is told it, which in origin mode counts
// from the top of the scroll region.
func (s *Screen) ReportedCursor() Cursor {
	c := s.Cursor()
	c.Row = max(0, c.Row-s.originRow())
	return c
}

func (s *Screen) cursor() Cursor { return Cursor{s.grid.y, min(s.grid.x, s.size.Cols-1)} }

// moveTo puts the cursor on the screen, and in origin mode in the scroll region.
func (s *Screen) moveTo(y, x int) {
	top, bottom := 0, s.size.Rows-1
	if s.pen.origin {
		top, bottom = s.top, s.bottom
	}
	s.grid.y, s.grid.x = min(max(y, top), bottom), min(max(x, 0), s.size.Cols-1)
}

func (s *Screen) moveToColumn(x int) { s.moveTo(s.grid.y, x) }

// originRow returns the row that a program addresses as the first.
func (s *Screen) originRow() int {
	if s.pen.origin {
		return s.top
	}
	return 0
}

// draw applies plain text.
func (s *Screen) draw(p []byte) {
	for len(p) > 0 {
		var n int
		if p[0] == esc {
			var f form
			if f, n = measure(p); f == csi && !showsCursor(p[:n]) {
				c := parseCommand(p[:n])
				s.command(&c)
			}
		} else if n = s.overdrawn(p); n > 0 {
			s.previous = 0 // the next frame's return does all that this one would
		} else if n = asciiPrefix(p); n > 0 && !s.insert && !s.pen.graphics[s.pen.charset] {
			s.putASCII(p[:n])
			s.previous = rune(p[n-1])
		} else {
			var r rune
			r, n = decode(p)
			s.character(r)
		}
		p = p[n:]
	}
}

// decode returns the first character of p. A byte that is not UTF-8 reads as
// NUL, and so takes no cell, as in tmux and xterm.js.
func decode(p []byte) (r rune, n int) {
	if r, n = utf8.DecodeRune(p); r == utf8.RuneError && n == 1 {
		r = 0
	}
	return r, n
}

// cells returns the width of r when it follows previous. An emoji after a
// zero-width joiner shares the cell before it.
func cells(previous, r rune) int {
	if previous == zeroWidthJoiner && (0x2190 <= r && r < 0x2c00 || 0x1f000 <= r && r < 0x20000) {
		return 0
	}
	return runeWidth(r)
}

func (s *Screen) character(r rune) {
	width := cells(s.previous, r)
	s.previous = r
	switch {
	case isControl(r):
		s.control(r)
	case width == 0:
		s.combine(r)
	case s.pen.graphics[s.pen.charset] && '_' <= r && r <= '~':
		s.print([]rune(lineDrawing)[r-'_'], 1)
	default:
		s.print(r, width)
	}
}

func (s *Screen) print(r rune, width int) {
	if width > s.size.Cols {
		return
	}
	if width == 2 || s.insert {
		if x := s.grid.x; x+width > s.size.Cols && !s.noWrap {
			s.erase('K', 0)
			s.wrap(!s.insert)
		} else if x+width > s.size.Cols && width == 2 {
			return
		}
	}
	if s.insert {
		s.erase('@', width)
	}
	cells := s.take(width)
	if cells[0] = (change{r, s.pen.style}); width == 2 {
		cells[1] = change{spacer, s.pen.style}
	}
}

func (s *Screen) putASCII(text []byte) {
	for len(text) > 0 {
		cells := s.take(len(text))
		for i := range cells {
			cells[i] = change{rune(text[i]), s.pen.style}
		}
		text = text[len(cells):]
	}
}

// take moves the cursor over at most n cells of one row, and returns them to be filled.
func (s *Screen) take(n int) []change {
	g := s.grid
	if g.x == s.size.Cols && s.noWrap {
		g.x--
	} else if g.x == s.size.Cols {
		s.wrap(true)
	}
	x := g.x
	g.x = min(x+n, s.size.Cols)
	return g.change(g.y, x, g.x)
}

// wrap goes to the start of the next row.
func (s *Screen) wrap(lineGoesOn bool) {
	s.grid.rows[s.grid.y].wraps = lineGoesOn
	s.index(1, change{r: ' '})
	s.grid.x = 0
}

// combine adds a combining character to the one before the cursor.
func (s *Screen) combine(added rune) {
	y, x := s.grid.y, s.grid.x
	if x == 0 {
		return
	}
	start := x - 1
	r, k := s.grid.cell(y, start)
	if r == spacer && start > 0 {
		start--
		r, k = s.grid.cell(y, start)
	}
	joins := runeWidth(added) == 0 || strings.HasSuffix(k.combining, string(zeroWidthJoiner))
	if joins && r != spacer && start+runeWidth(r) == x && len(k.combining) < maxCellBytes {
		k.combining += string(added)
		s.grid.set(y, start, r, k)
	}
}

func (s *Screen) control(r rune) {
	switch r {
	case '\r':
		s.grid.x = 0
	case '\b':
		s.moveToColumn(s.cursor().Col - 1)
	case '\n', '\v', '\f':
		s.index(1, s.blank())
	case '\t':
		if x := s.grid.x; x < s.size.Cols {
			s.moveToColumn(s.nextTab(x, 1))
		}
	case shiftOut:
		s.pen.charset = 1
	case shiftIn:
		s.pen.charset = 0
	}
}

// index moves down a row, or with -1 up, scrolling at the margin.
func (s *Screen) index(step int, blank change) {
	if y := s.grid.y; step > 0 && y == s.bottom || step < 0 && y == s.top {
		s.grid.scroll(s.top, s.bottom, step, blank)
		step = 0
	}
	s.moveTo(s.grid.y+step, s.grid.x)
}

// blank is an erased cell, which has the pen's background and nothing else.
func (s *Screen) blank() change { return change{' ', Style{BG: s.pen.style.BG}} }

// nextTab returns the tab stop after x in the direction of step, or the margin.
func (s *Screen) nextTab(x, step int) int {
	for x += step; 0 < x && x < s.size.Cols-1 && !s.tabs[x]; {
		x += step
	}
	return min(max(x, 0), s.size.Cols-1)
}

func (s *Screen) extendTabs() {
	for x := len(s.tabs); x < s.size.Cols; x++ {
		s.tabs = append(s.tabs, x%tabWidth == 0)
	}
}

func (s *Screen) setTitle(body []byte) {
	if number, title, _ := bytes.Cut(body, []byte(";")); string(number) == "0" || string(number) == "2" {
		title = title[:wholeRunes(title[:min(len(title), maxTitle)])]
		s.title = strings.Map(func(r rune) rune {
			if isControl(r) {
				return ' '
			}
			return r
		}, string(title))
	}
}
