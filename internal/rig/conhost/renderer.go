package conhost

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxSpaces is the most trailing blanks that are sent as spaces.
const maxSpaces = 8

// A renderer turns the invalid cells of a screen into frames.
type renderer struct {
	generation Generation
	send       func([]byte)
	out        []byte // not yet sent
	corked     bool   // 24H2 sends nothing during a program's write

	// What has happened since the last frame.
	invalid  region
	scrolled bool // by one row, since a frame comes before each scroll
	resized  bool
	title    string

	// What the renderer believes of the terminal.
	started   bool
	style     style
	sentTitle string
	cursor    remoteCursor
	cleared   bool // in this frame
	newBottom bool // the last row is blank from a scroll
}

// A frame is what the renderer is told besides the screen.
type frame struct {
	pen          style
	cursorHidden bool
	beforeScroll bool
}

func (r *renderer) write(text string) { r.out = append(r.out, text...) }

func (r *renderer) printf(format string, args ...any) { r.out = fmt.Appendf(r.out, format, args...) }

func (r *renderer) flush() {
	if len(r.out) > 0 && !r.corked {
		r.send(r.out)
		r.out = r.out[:0]
	}
}

// pass puts a sequence ahead of all text that is not yet painted. Windows 11 sends it at once,
// 24H2 at the end of the program's write, and Windows 10 only with the next frame.
func (r *renderer) pass(sequence string) {
	r.write(sequence)
	if r.generation != Windows10 {
		r.flush()
	}
}

func (r *renderer) paint(s *screen, f frame) {
	r.cleared = !r.started || r.generation == Windows10 && !r.resized && r.invalid.all()
	if r.cleared {
		r.write("\x1b[2J")
	}
	if !r.started {
		r.write("\x1b[m")
	}
	if r.generation == Windows10 {
		r.setStyle(f.pen)
	} else {
		r.setStyle(style{})
	}
	if r.scrolled {
		r.scroll()
	}
	for start, end := range r.invalid.runs() {
		r.paintCells(&s.rows[start.Y], start, end)
	}
	if !f.cursorHidden {
		r.placeCursor(s.cursor, f.beforeScroll)
	}
	if r.title != r.sentTitle {
		r.printf("\x1b]0;%s\a", r.title)
	}
	r.finishCursor(f.cursorHidden)
	r.invalid.reset()
	r.started, r.scrolled, r.resized, r.sentTitle = true, false, false, r.title
	r.flush()
}

func (r *renderer) setStyle(next style) {
	if r.generation == Windows10 {
		next = next.legacy()
	}
	if next != r.style {
		r.out, r.style = r.style.appendChange(r.out, next), next
	}
}

// scroll sends a line feed on the last row. That ends a soft wrap, so the last
// cell of the wrapped row is painted again to restore it.
func (r *renderer) scroll() {
	size, c := r.invalid.size, &r.cursor
	wrapped, atMargin := c.wrapped, c.atMargin
	c.wrapped, c.atMargin = false, false
	r.moveTo(image.Pt(0, size.Rows-1))
	r.write("\n")
	c.wrapped, c.atMargin = wrapped, atMargin
	c.wrappedRow--
	if wrapped && atMargin {
		r.invalid.add(image.Rect(size.Cols-1, c.wrappedRow, size.Cols, c.wrappedRow+1))
	}
	r.newBottom = r.generation == Windows10 || !r.invalid.all()
}

// paintCells paints a row from at up to the column end, one style at a time.
func (r *renderer) paintCells(row *row, at image.Point, end int) {
	wrapped := row.wrapped && end == len(row.cells)
	if row.cells[at.X].r == rightHalf {
		at.X--
	}
	if end < len(row.cells) && row.cells[end].r == rightHalf {
		end++
	}
	for at.X < end {
		cells := row.cells[at.X:end]
		first := cells[0].style
		if n := slices.IndexFunc(cells, func(c cell) bool {
			return c.style != first && (r.generation == Windows10 || c.r != ' ' || !c.style.sameOnBlank(first))
		}); n >= 0 {
			cells = cells[:n]
		}
		r.setStyle(first)
		if r.generation == Windows10 {
			r.paintRunWindows10(cells, at)
		} else {
			r.paintRun(cells, at, wrapped)
		}
		at.X += len(cells)
	}
}

func (r *renderer) writeCells(cells []cell) {
	for _, c := range cells {
		if c.r != rightHalf {
			r.out = utf8.AppendRune(r.out, c.r)
		}
	}
}

func (r *renderer) writeSpaces(n int) {
	r.write(strings.Repeat(" ", n))
	r.cursor.X += n
}

func (r *renderer) paintRunWindows10(cells []cell, at image.Point) {
	r.moveTo(at)
	blanks := len(cells) - textEnd(cells)
	if blanks > maxSpaces || r.cleared || r.newBottom {
		cells = cells[:len(cells)-blanks]
	}
	r.writeCells(cells)
	if r.cursor.X < r.invalid.size.Cols-1 {
		r.cursor.X += len(cells)
	}
	switch {
	case blanks > maxSpaces && r.newBottom:
		r.cursor.owed = blanks
	case blanks > maxSpaces && !r.cleared:
		r.printf("\x1b[%dX", blanks)
		r.cursor.owed = blanks
	case r.newBottom:
		r.writeSpaces(blanks)
	}
	r.newBottom = false
}

func (r *renderer) paintRun(cells []cell, at image.Point, wrapped bool) {
	size, c := r.invalid.size, &r.cursor
	latest := r.generation == Windows11v24H2
	blanks := len(cells) - textEnd(cells)
	onNewBottom := r.newBottom && at.Y == size.Rows-1
	erase := blanks > maxSpaces && !r.newBottom && !r.cleared && (!latest || r.style.attrs&visibleOnBlank == 0)
	trim := !wrapped && (erase || r.cleared || onNewBottom && r.style.bg == 0)
	if trim {
		cells = cells[:len(cells)-blanks]
	}
	if len(cells) == 0 {
		c.wrapped = false
	}
	r.moveTo(at)
	r.writeCells(cells)
	if wrapped {
		c.wrapped, c.wrappedRow = true, at.Y
	}
	if c.X < size.Cols {
		c.X += len(cells)
	}
	c.atMargin = c.X >= size.Cols-1
	switch {
	case erase:
		if c.owed = blanks; c.X+blanks < size.Cols {
			r.printf("\x1b[%dX", blanks)
		} else if !latest || c.X < size.Cols {
			r.write("\x1b[K")
		}
	case onNewBottom && blanks > maxSpaces:
		c.owed = blanks
	case onNewBottom && trim:
		r.writeSpaces(blanks)
	}
	r.newBottom = r.newBottom && !onNewBottom
}
