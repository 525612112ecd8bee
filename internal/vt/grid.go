package vt

import (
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
	// wrapPending is the bit of vt10x.Cursor.State that says that the last
	// column has been written.
	wrapPending = 1 << 1
	// wrapped is the bit of vt10x.Glyph.Mode that says that the line goes on in the next row.
	wrapped = 1 << 6
)

// An ink is what a cell has besides its first character.
type ink struct {
	style     Style
	combining string // accents and the like, and joined emoji
}

// A grid is vt10x, given only whole characters and sequences in the plain form
// that it reads correctly. Its cells have no room for combining characters, for several
// attributes, or to tell RGB from the palette, so each holds the number of an
// ink as its foreground colour.
type grid struct {
	term  vt10x.Terminal
	queue []byte // not yet written to term

	ink     ink // that term writes and erases with
	inks    map[vt10x.Color]ink
	numbers map[ink]vt10x.Color
	next    vt10x.Color
}

func newGrid(size spawn.Size) *grid {
	return &grid{
		term:    vt10x.New(vt10x.WithSize(size.Cols, size.Rows)),
		inks:    map[vt10x.Color]ink{},
		numbers: map[ink]vt10x.Color{},
	}
}

func (g *grid) resize(size spawn.Size) {
	_, x := g.cursor()
	g.use(ink{})
	g.flush().Resize(size.Cols, size.Rows)
	g.command('G', x+1)
}

func (g *grid) send(text string) { g.queue = append(g.queue, text...) }

func (g *grid) sendRune(r rune) { g.queue = utf8.AppendRune(g.queue, r) }

func (g *grid) command(final byte, params ...int) {
	g.send("\x1b[")
	for _, n := range params {
		g.queue = append(strconv.AppendInt(g.queue, int64(n), 10), ';')
	}
	g.queue[len(g.queue)-1] = final
}

// flush brings the terminal up to date, and returns it.
func (g *grid) flush() vt10x.Terminal {
	if len(g.queue) > 0 {
		_, _ = g.term.Write(g.queue) // it cannot fail
		g.queue = g.queue[:0]
	}
	return g.term
}

// cursor returns the cursor's position. x is the width of the grid when the
// next character will wrap.
func (g *grid) cursor() (y, x int) {
	c := g.flush().Cursor()
	if c.State&wrapPending != 0 {
		c.X++
	}
	return c.Y, c.X
}

// setColumn is the inverse of cursor. Only printing leaves a wrap pending, so
// for that the last cell is printed again.
func (g *grid) setColumn(x int) {
	g.command('G', x+1)
	if cols, _ := g.term.Size(); x == cols {
		y, _ := g.cursor()
		r, k := g.cell(y, x-1)
		g.use(k)
		g.sendRune(r)
	}
}

func (g *grid) cell(y, x int) (rune, ink) {
	glyph := g.flush().Cell(x, y)
	return glyph.Char, g.inks[glyph.FG]
}

func (g *grid) wraps(y int) bool {
	cols, _ := g.term.Size()
	return g.flush().Cell(cols-1, y).Mode&wrapped != 0
}

func (g *grid) use(k ink) {
	if k == g.ink {
		return
	}
	if g.ink = k; k == (ink{}) {
		g.send("\x1b[m")
		return
	}
	n, ok := g.numbers[k]
	if !ok {
		n = g.add(k)
	}
	g.command('m', 38, 2, int(n>>16), int(n>>8&0xff), int(n&0xff))
}

func (g *grid) add(k ink) vt10x.Color {
	if cols, rows := g.term.Size(); len(g.inks) > 2*cols*rows+256 {
		g.forgetUnusedInks()
	}
	for taken := true; taken; _, taken = g.inks[g.next] {
		g.next = (g.next + 1) & 0xffffff
	}
	g.inks[g.next], g.numbers[k] = k, g.next
	return g.next
}

func (g *grid) forgetUnusedInks() {
	old := g.inks
	g.inks, g.numbers = map[vt10x.Color]ink{}, map[ink]vt10x.Color{}
	cols, rows := g.flush().Size()
	for y := range rows {
		for x := range cols {
			n := g.term.Cell(x, y).FG
			if k, ok := old[n]; ok {
				g.inks[n], g.numbers[k] = k, n
			}
		}
	}
}
