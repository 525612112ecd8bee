package conhost

import (
	"image"
	"slices"

	"github.com/ptyctl/ptyctl/spawn"
)

// rightHalf is in the second cell of a wide character.
const rightHalf rune = 0

type cell struct {
	r     rune
	style style
}

type row struct {
	cells   []cell
	wrapped bool // the line goes on in the next row
	padded  bool // a wide character did not fit in the last cell
}

func newRow(cols int) row {
	return row{cells: slices.Repeat([]cell{{r: ' '}}, cols)}
}

func (r *row) reset(blank cell) {
	r.wrapped, r.padded = false, false
	for x := range r.cells {
		r.cells[x] = blank
	}
}

// cut blanks a wide character that straddles the left edge of cell x, and reports whether it did.
func (r *row) cut(x int) bool {
	if x >= len(r.cells) || r.cells[x].r != rightHalf {
		return false
	}
	r.cells[x-1].r, r.cells[x].r = ' ', ' '
	return true
}

// textEnd returns the index of the blanks that end cells.
func textEnd(cells []cell) int {
	end := len(cells)
	for end > 0 && cells[end-1].r == ' ' {
		end--
	}
	return end
}

// A screen is the main or the alternate buffer.
type screen struct {
	rows       []row
	cursor     image.Point
	wrapNext   bool // the last column was just written
	saved      image.Point
	savedStyle style
}

func newScreen(size spawn.Size) *screen {
	s := &screen{}
	s.extend(size)
	return s
}

func (s *screen) extend(size spawn.Size) {
	for len(s.rows) < size.Rows {
		s.rows = append(s.rows, newRow(size.Cols))
	}
}

// reflow wraps the lines again for a new size. Rows that no longer fit are lost at the top.
func (s *screen) reflow(size spawn.Size) {
	last := len(s.rows) - 1
	for last > s.cursor.Y && textEnd(s.rows[last].cells) == 0 {
		last--
	}
	rows, x := []row{newRow(size.Cols)}, 0
	var cursor image.Point
	for y, old := range s.rows[:last+1] {
		end := textEnd(old.cells)
		if old.wrapped {
			if end = len(old.cells); old.padded {
				end--
			}
		}
		if y == s.cursor.Y {
			end = max(end, s.cursor.X+1)
		}
		for i, c := range old.cells[:end] {
			wide := i+1 < len(old.cells) && old.cells[i+1].r == rightHalf
			if x == size.Cols || wide && x == size.Cols-1 {
				rows[len(rows)-1].wrapped, rows[len(rows)-1].padded = true, x < size.Cols
				rows, x = append(rows, newRow(size.Cols)), 0
			}
			if image.Pt(i, y) == s.cursor {
				cursor = image.Pt(x, len(rows)-1)
			}
			if size.Cols == 1 && (wide || c.r == rightHalf) {
				c.r = ' '
			}
			rows[len(rows)-1].cells[x] = c
			x++
		}
		if !old.wrapped && y < last {
			rows, x = append(rows, newRow(size.Cols)), 0
		}
	}
	lost := max(0, len(rows)-size.Rows)
	s.rows, s.cursor = rows[lost:], image.Pt(cursor.X, max(0, cursor.Y-lost))
	if s.wrapNext && cursor.X < size.Cols-1 {
		s.cursor.X++
		s.wrapNext = false
	}
	s.extend(size)
}
