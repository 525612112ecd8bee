package conhost

import (
	"image"
	"slices"

	"github.com/ptyctl/ptyctl/internal/vt"
)

const tabWidth = 8

// lineDrawingSet is what "_" to "~" stand for in DEC's special graphics.
var lineDrawingSet = []rune(" ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")

func (c *console) blank() cell { return cell{' ', style{fg: c.pen.fg, bg: c.pen.bg}} }

func (c *console) moveTo(x, y int) {
	c.cursor = image.Pt(max(0, min(x, c.size.Cols-1)), max(0, min(y, c.size.Rows-1)))
	c.wrapNext, c.changed = false, true
}

// moveDown moves by n rows, up if negative, and stops at a margin.
func (c *console) moveDown(n int) {
	y := c.cursor.Y + n
	if c.cursor.Y >= c.top {
		y = max(y, c.top)
	}
	if c.cursor.Y < c.bottom {
		y = min(y, c.bottom-1)
	}
	c.moveTo(c.cursor.X, y)
}

func (c *console) tab(n int) {
	wrapNext := c.wrapNext && c.generation == Windows11v24H2
	c.moveTo((c.cursor.X/tabWidth+n)*tabWidth, c.cursor.Y)
	c.wrapNext = wrapNext
}

func (c *console) print(r rune) {
	c.last = r
	if c.lineDrawing && '_' <= r && r <= '~' {
		r = lineDrawingSet[r-'_']
	}
	width := 1 // also of a combining mark, which gets a cell of its own
	if r > '~' && vt.Width(string(r)) == 2 {
		width = 2
	}
	if c.wrapNext && !c.noWrap {
		c.wrap()
	}
	if c.cursor.X+width > c.size.Cols {
		if c.noWrap || width > c.size.Cols {
			return
		}
		if c.generation == Windows11v24H2 {
			c.put(cell{' ', c.pen})
		}
		c.rows[c.cursor.Y].padded = true
		c.wrap()
	}
	if c.insert {
		c.shiftCells(width)
	}
	c.put([]cell{{r, c.pen}, {rightHalf, c.pen}}[:width]...)
	end := c.cursor.X + width
	c.moveTo(end, c.cursor.Y)
	if row := &c.rows[c.cursor.Y]; end == c.size.Cols && !c.noWrap {
		c.wrapNext, row.wrapped, row.padded = true, true, false
	}
}

func (c *console) put(cells ...cell) {
	copy(c.overwrite(c.cursor.Y, c.cursor.X, c.cursor.X+len(cells)), cells)
}

// overwrite returns cells of row y that the caller will replace.
func (c *console) overwrite(y, left, right int) []cell {
	row, area := &c.rows[y], image.Rect(left, y, right, y+1)
	if row.cut(left) {
		area.Min.X--
	}
	if row.cut(right) {
		area.Max.X++
	}
	c.invalidate(area)
	return row.cells[left:right]
}

func (c *console) wrap() {
	c.rows[c.cursor.Y].wrapped = true
	c.advance(0)
}

func (c *console) lineFeed(x int) {
	c.rows[c.cursor.Y].wrapped = false
	c.advance(x)
}

// advance goes to column x of the next row.
func (c *console) advance(x int) {
	y := c.cursor.Y
	switch {
	case y != c.bottom-1:
		y++
	case c.top > 0 || c.bottom < c.size.Rows:
		c.shiftRows(c.top, -1)
	default:
		c.paint(true)
		first := c.rows[0]
		first.reset(c.blank())
		c.rows = append(c.rows[1:], first)
		c.renderer.scrolled = true
		c.invalidateRows(y, y+1)
	}
	c.moveTo(x, y)
}

// shiftRows moves the rows from top to the lower margin down by n, or up if it is negative.
func (c *console) shiftRows(top, n int) {
	rows := c.rows[top:c.bottom]
	count := min(max(n, -n), len(rows))
	split, fresh := count, rows[len(rows)-count:]
	if n > 0 {
		split, fresh = len(rows)-count, rows[:count]
	}
	copy(rows, slices.Concat(rows[split:], rows[:split]))
	for y := range fresh {
		fresh[y].reset(c.blank())
	}
	c.invalidateRows(top, c.bottom)
}

// shiftCells moves the rest of the cursor's row right by n, or left if it is negative.
func (c *console) shiftCells(n int) {
	x, row := c.cursor.X, &c.rows[c.cursor.Y]
	cells := c.overwrite(c.cursor.Y, x, c.size.Cols)
	blanks := slices.Repeat([]cell{c.blank()}, min(max(n, -n), len(cells)))
	if n > 0 {
		row.cut(c.size.Cols - len(blanks))
		copy(cells, slices.Concat(blanks, cells))
	} else {
		row.cut(x + len(blanks))
		copy(cells, slices.Concat(cells[len(blanks):], blanks))
	}
	c.wrapNext = false
}

func (c *console) erase(y, left, right int) {
	cells := c.overwrite(y, left, min(right, c.size.Cols))
	for x := range cells {
		cells[x] = c.blank()
	}
	if c.generation == Windows11v24H2 {
		c.wrapNext = false
	} else if right >= c.size.Cols {
		c.rows[y].wrapped = false
	}
}

func (c *console) eraseInLine(kind int) {
	switch x, y := c.cursor.X, c.cursor.Y; kind {
	case 0:
		c.erase(y, x, c.size.Cols)
	case 1:
		c.erase(y, 0, x+1)
	case 2:
		c.erase(y, 0, c.size.Cols)
	}
}

// eraseInDisplay reports whether the terminal is spared the sequence.
func (c *console) eraseInDisplay(kind int) (handled bool) {
	switch kind {
	case 0, 1:
		c.eraseInLine(kind)
		for y := range c.rows {
			if kind == 0 && y > c.cursor.Y || kind == 1 && y < c.cursor.Y {
				c.erase(y, 0, c.size.Cols)
			}
		}
		return true
	case 2:
		c.paint(true) // the rows are scrolled away, though the terminal is not told so
		for y := range c.rows {
			c.rows[y].reset(c.blank())
		}
		c.wrapNext = false
		c.invalidateRows(0, c.size.Rows)
	case 3:
		if c.generation != Windows11v24H2 {
			c.invalidateRows(0, c.size.Rows)
		}
	}
	return c.generation == Windows10
}

func (c *console) saveCursor() { c.saved, c.savedStyle = c.cursor, c.pen }

func (c *console) restoreCursor() {
	c.moveTo(c.saved.X, c.saved.Y)
	c.pen = c.savedStyle
}

// switchScreen repaints everything. Only 24H2 tells the terminal why.
func (c *console) switchScreen(alternate bool) {
	if !alternate && c.screen == c.main {
		return
	}
	next := c.main
	if alternate {
		c.saveCursor()
		next = newScreen(c.size)
	}
	if c.generation == Windows11v24H2 {
		c.paint(false)
		if alternate {
			next.cursor = c.cursor
			c.renderer.pass("\x1b[?1049h")
		} else {
			c.renderer.pass("\x1b[?1049l")
		}
	}
	if c.screen = next; !alternate {
		c.restoreCursor()
	}
	c.invalidateRows(0, c.size.Rows)
}

func (c *console) softReset() {
	c.modes, c.top, c.bottom, c.changed = modes{}, 0, c.size.Rows, true
}
