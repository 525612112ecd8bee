package unpaint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// A position is a cell. Rows are numbered from the first that there ever was, so that
// scrolling changes none. x is the width when the next character will wrap.
type position struct{ y, x int }

func (p position) before(q position) bool { return cmp.Or(p.y-q.y, p.x-q.x) < 0 }

func latest(p, q position) position {
	if p.before(q) {
		return q
	}
	return p
}

func earliest(p, q position) position {
	if p.before(q) {
		return p
	}
	return q
}

// A cell holds a character and those that combine with it. The second half of a wide one is empty.
type cell struct {
	text  string
	style vt.Style
}

var blank = cell{text: " "}

func cellAt(cells []cell, x int) cell {
	if x < len(cells) {
		return cells[x]
	}
	return blank
}

// trimmed returns cells without the blanks at their end, which a console paints or not as it pleases.
func trimmed(cells []cell) []cell {
	for len(cells) > 0 && cells[len(cells)-1] == blank {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func textOf(cells []cell) string {
	var text strings.Builder
	for _, c := range cells {
		text.WriteString(c.text)
	}
	return text.String()
}

type row struct {
	cells   []cell
	wrapped bool // its line goes on in the next row

	sent  []cell // what has been sent of it
	ended bool   // and its newline or wrap has been too
}

func (r *row) put(x int, c cell) {
	for len(r.cells) <= x {
		r.cells = append(r.cells, blank)
	}
	if r.cells[x].text == "" && c.text != "" { // Half a wide character is a blank.
		r.cells[x-1].text = " "
	}
	if x+1 < len(r.cells) && r.cells[x+1].text == "" {
		r.cells[x+1].text = " "
	}
	r.cells[x] = c
}

func (r *row) startsWide() bool { return cellAt(r.cells, 1).text == "" }

// A canvas is the console's screen as its frames paint it, and above that the rows which have
// scrolled away before they were sent. It knows only what a console uses.
type canvas struct {
	size    spawn.Size
	console Console

	rows       []*row
	first, top int // the numbers of rows[0], and of the screen's first row
	cursor     position
	pen        vt.Style

	changed int // no row before this has anything to send

	strokes       int  // counts what has been painted
	paintedBottom bool // the screen's last row has been, since this was cleared
}

// row returns a row, or an empty one for a number that is not there.
func (c *canvas) row(y int) *row {
	if y < c.first || y > c.bottom() {
		return &row{}
	}
	return c.rows[y-c.first]
}

func (c *canvas) bottom() int { return c.top + c.size.Rows - 1 }

func (c *canvas) screen() []*row { return c.rows[c.top-c.first:] }

// reset makes it an empty screen of some size, of which nothing has been sent.
func (c *canvas) reset(size spawn.Size) {
	size.Cols = max(size.Cols, 2) // for a wide character
	c.size, c.first, c.changed, c.cursor = size, c.top, c.top, position{c.top, 0}
	c.rows = make([]*row, size.Rows)
	for i := range c.rows {
		c.rows[i] = &row{}
	}
}

func (c *canvas) clone() *canvas {
	copied := *c
	copied.rows = make([]*row, len(c.rows))
	for i, r := range c.rows {
		copied.rows[i] = &row{slices.Clone(r.cells), r.wrapped, slices.Clone(r.sent), r.ended}
	}
	return &copied
}

// forget drops the rows before y that have left the screen.
func (c *canvas) forget(y int) {
	if y = min(y, c.top); y > c.first {
		c.rows, c.first = c.rows[y-c.first:], y
	}
}

// paint returns the cursor's row, which is about to change.
func (c *canvas) paint() *row {
	c.strokes++
	c.changed, c.paintedBottom = min(c.changed, c.cursor.y), c.paintedBottom || c.cursor.y == c.bottom()
	return c.row(c.cursor.y)
}

func (c *canvas) print(text string) {
	for _, r := range text {
		char := string(r)
		width := vt.Width(char)
		switch at := c.cursor; {
		case r == '\t':
			c.moveTo(at.y, at.x/8*8+8)
			continue
		case width == 0:
			c.combine(char)
			continue
		case at.x+width > c.size.Cols:
			c.row(at.y).wrapped, c.cursor.x = true, 0
			c.lineFeed()
		case c.console.Before24H2 && len(trimmed(c.row(at.y).cells)) == 0 && c.seemsToWrap(at.y-1, char, at.x):
			c.row(at.y - 1).wrapped = true
		}
		row := c.paint()
		if row.put(c.cursor.x, cell{char, c.pen}); width == 2 {
			row.put(c.cursor.x+1, cell{"", c.pen})
		}
		c.cursor.x += width
	}
}

func (c *canvas) combine(mark string) {
	cells := c.paint().cells
	for x := min(c.cursor.x, len(cells)) - 1; x >= 0; x-- {
		if cells[x].text != "" {
			cells[x].text += mark
			return
		}
	}
}

// seemsToWrap guesses whether a row goes on with a character that begins the next, at column x.
// Before 24H2 no console tells that of a wide one which did not fit. A rule, such as "=====", is
// more likely made to fit than cut.
func (c *canvas) seemsToWrap(y int, next string, x int) bool {
	r := c.row(y)
	cells := trimmed(r.cells)
	if r.ended || len(cells) < c.size.Cols-1 || len(cells) == 0 {
		return false
	}
	if len(cells) < c.size.Cols {
		return x == 0 && vt.Width(next) == 2
	}
	const ruleCharacters, shortestRule = "=-_*#~─━═ ", 8
	last := cells[len(cells)-1].text
	isRule := strings.ContainsAny(last, ruleCharacters) && strings.HasSuffix(textOf(cells), strings.Repeat(last, shortestRule))
	return c.console.HardWraps && (!isRule || next == last && last != " ")
}

func (c *canvas) lineFeed() {
	if c.cursor.y == c.bottom() {
		c.rows, c.top = append(c.rows, &row{}), c.top+1
	}
	c.cursor.y++
}

func (c *canvas) moveTo(y, x int) {
	c.cursor = position{min(max(y, c.top), c.bottom()), min(max(x, 0), c.size.Cols-1)}
}

// erase blanks n cells from the cursor on.
func (c *canvas) erase(n int) {
	r, end := c.paint(), min(c.cursor.x+n, c.size.Cols)
	if end == c.size.Cols && c.cursor.x < end {
		r.wrapped = false
	}
	if c.pen.BG == 0 {
		end = min(end, len(r.cells))
	}
	for x := c.cursor.x; x < end; x++ {
		r.put(x, cell{" ", vt.Style{BG: c.pen.BG}})
	}
}

func (c *canvas) eraseScreen() {
	for _, r := range c.screen() {
		r.cells, r.wrapped = nil, false
	}
	c.changed = min(c.changed, c.top)
}

// insertRows moves the text down from the cursor's row on, as a console does to scroll back.
func (c *canvas) insertRows(n int) {
	c.paint()
	for y := c.bottom(); y >= c.cursor.y; y-- {
		from := &row{}
		if y-n >= c.cursor.y {
			from = c.row(y - n)
		}
		c.row(y).cells, c.row(y).wrapped = from.cells, from.wrapped
	}
}

// lineStart and lineEnd return the first and the last row of the line that row y is in.
func (c *canvas) lineStart(y int) int {
	for c.row(y - 1).wrapped {
		y--
	}
	return y
}

func (c *canvas) lineEnd(y int) int {
	for c.row(y).wrapped {
		y++
	}
	return y
}

// A passage is text, and the cell that each of its bytes is from.
type passage struct {
	text  string
	cells []position
	end   position
}

// at returns where the passage goes on from a byte.
func (p passage) at(i int) position {
	if i < len(p.cells) {
		return p.cells[i]
	}
	return p.end
}

// lines returns those from one position to another. The last reaches to there, with blanks.
func (c *canvas) lines(from, to position) []passage {
	var lines []passage
	var text []byte
	var cells []position
	for y, x := from.y, from.x; y <= to.y; y, x = y+1, 0 {
		r := c.row(y)
		width := len(trimmed(r.cells))
		if y == to.y {
			width = to.x
		} else if r.wrapped {
			width = c.wrapWidth(y)
		}
		for ; x < width; x++ {
			for text = append(text, cellAt(r.cells, x).text...); len(cells) < len(text); {
				cells = append(cells, position{y, x})
			}
		}
		if y == to.y || !r.wrapped {
			lines, text, cells = append(lines, passage{string(text), cells, position{y, x}}), nil, nil
		}
	}
	return lines
}

// wrapWidth returns how many cells of a wrapped row are text. A console pads the last
// if a wide character does not fit.
func (c *canvas) wrapWidth(y int) int {
	if last := c.size.Cols - 1; c.row(y+1).startsWide() && cellAt(c.row(y).cells, last).text == " " {
		return last
	}
	return c.size.Cols
}
