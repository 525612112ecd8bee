package vt

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/hinshun/vt10x"

	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// spacer fills the second cell of a wide character. As a C1 control it is
	// never text, but vt10x stores it like any other character.
	spacer = '\u0080'
	// maxCellBytes bounds the combining characters of one cell.
	maxCellBytes = 32
)

// A grid is vt10x's cells behind a write buffer. vt10x takes some 80 ns for each byte, and a
// full-screen program draws over most cells again before anybody looks. So a change waits in
// its row until flush, which sends only the last, in the plain form that vt10x reads correctly.
type grid struct {
	term  vt10x.Terminal
	queue []byte // not yet written to term
	inks  inks

	cols int
	rows []*gridRow
	y, x int // the cursor; x is cols when the next character will wrap
}

type gridRow struct {
	changes []change // by column; nil until the first
	changed bool
	erased  bool // every cell has a change, so what vt10x has of the row does not matter
	wraps   bool // its line goes on in the next row
}

// A change is a cell's new content. It is none if r is zero.
type change struct {
	r     rune
	style Style
}

func newGrid(size spawn.Size) *grid {
	g := &grid{term: vt10x.New(vt10x.WithSize(size.Cols, size.Rows)), cols: size.Cols}
	g.queue = appendMode(g.queue, modeWrap, false)
	for range size.Rows {
		g.rows = append(g.rows, new(gridRow))
	}
	return g
}

// resize drops rows at the top if the cursor would otherwise be lost.
func (g *grid) resize(size spawn.Size) {
	g.flush()
	g.command('H', g.y+1, 1)
	g.use(ink{})
	g.send().Resize(size.Cols, size.Rows)
	dropped := max(0, g.y+1-size.Rows)
	rows := make([]*gridRow, size.Rows)
	for y := range rows {
		rows[y] = &gridRow{wraps: dropped+y < len(g.rows) && g.rows[dropped+y].wraps && size.Cols == g.cols}
	}
	g.rows, g.cols, g.y, g.x = rows, size.Cols, g.y-dropped, min(g.x, size.Cols-1)
}

// change returns the changes of a row's columns from x up to end, for the caller to fill.
func (g *grid) change(y, x, end int) []change {
	row := g.rows[y]
	if row.changes == nil {
		row.changes = make([]change, g.cols)
	}
	row.changed, row.erased, row.wraps = true, row.erased || end-x == g.cols, row.wraps && end < g.cols
	return row.changes[x:end]
}

// fill sets the cells of a row from x up to end.
func (g *grid) fill(y, x, end int, c change) {
	cells := g.change(y, x, min(end, g.cols))
	for i := range cells {
		cells[i] = c
	}
}

// scroll moves the rows from top to bottom up by n, or down by -n, and fills those that come free.
func (g *grid) scroll(top, bottom, n int, blank change) {
	region := g.rows[top : bottom+1]
	final, count := byte('S'), min(max(n, -n), len(region))
	split, free := count, bottom+1-count
	if n < 0 {
		final, split, free = 'T', len(region)-count, top
	}
	if slices.ContainsFunc(region, func(row *gridRow) bool { return !row.erased }) {
		g.command('r', top+1, bottom+1)
		g.command(final, count)
	}
	var few [4]*gridRow
	moved := append(few[:0], region[:split]...)
	copy(region[copy(region, region[split:]):], moved)
	for y := range count {
		g.fill(free+y, 0, g.cols, blank)
	}
}

// shift inserts ('@') or deletes ('P') n cells.
func (g *grid) shift(y, x int, final byte, n int, blank change) {
	g.flushRow(y)
	g.command('H', y+1, x+1)
	g.use(ink{style: blank.style})
	g.command(final, n)
	g.rows[y].wraps = false
}

// set is for a cell with combining characters, for which a change has no room.
func (g *grid) set(y, x int, r rune, k ink) {
	g.flushRow(y)
	g.command('H', y+1, x+1)
	g.use(k)
	g.queue = utf8.AppendRune(g.queue, r)
	if x+runeWidth(r) >= g.cols {
		g.rows[y].wraps = false
	}
	if runeWidth(r) == 2 {
		g.queue = utf8.AppendRune(g.queue, spacer)
	}
}

func (g *grid) cell(y, x int) (rune, ink) {
	if row := g.rows[y]; row.changed && row.changes[x].r != 0 {
		return row.changes[x].r, ink{style: row.changes[x].style}
	}
	glyph := g.send().Cell(x, y)
	return glyph.Char, g.inks.byNumber[glyph.FG]
}

// flush gives vt10x all the changes, and frees their memory.
func (g *grid) flush() {
	for y, row := range g.rows {
		g.flushRow(y)
		row.changes = nil
	}
	g.send()
}

func (g *grid) flushRow(y int) {
	row := g.rows[y]
	if !row.changed {
		return
	}
	const worthErasing = 8
	for x, at := 0, -1; x < g.cols; {
		c, n := row.changes[x], 1
		for (c.r == 0 || c.r == ' ') && x+n < g.cols && row.changes[x+n] == c {
			n++
		}
		if c.r != 0 {
			if g.use(ink{style: c.style}); at != x {
				g.command('H', y+1, x+1)
			}
			if at = x; n >= worthErasing {
				g.command('X', n)
			}
			for ; n < worthErasing && at < x+n; at++ {
				g.queue = utf8.AppendRune(g.queue, c.r)
			}
		}
		x += n
	}
	clear(row.changes)
	row.changed, row.erased = false, false
}

func (g *grid) command(final byte, params ...int) {
	if len(g.queue) > 4<<10 {
		g.send()
	}
	g.queue = append(g.queue, esc, '[')
	for _, n := range params {
		g.queue = append(strconv.AppendInt(g.queue, int64(n), 10), ';')
	}
	g.queue[len(g.queue)-1] = final
}

// send writes the queue to vt10x, and returns that.
func (g *grid) send() vt10x.Terminal {
	if len(g.queue) > 0 {
		_, _ = g.term.Write(g.queue) // it cannot fail
		g.queue = g.queue[:0]
	}
	return g.term
}
