package conhost

import (
	"image"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// What 24H2 asks of its terminal: keys as Win32 events, and reports of the focus.
const (
	inputModesOn  = "\x1b[?9001h\x1b[?1004h"
	inputModesOff = "\x1b[?9001l\x1b[?1004l"
)

// A console is the model without its clock and its locks.
type console struct {
	generation Generation
	size       spawn.Size
	renderer   renderer
	reply      func(string) // types an answer to the program
	changed    bool         // the renderer has been woken
	held       []byte       // half a character or sequence

	*screen
	main        *screen // differs from screen while the alternate one is shown
	top, bottom int     // the rows that scroll, without bottom
	last        rune    // printed last, for REP
	modes
}

// modes are what a soft reset sets to zero.
type modes struct {
	pen          style
	cursorHidden bool
	appCursor    bool
	noWrap       bool
	insert       bool
	lineDrawing  bool
}

// newConsole sends the first frame. send must not keep its argument.
func newConsole(size spawn.Size, generation Generation, send func([]byte), reply func(string)) *console {
	c := &console{generation: generation, size: size, reply: reply, screen: newScreen(size), bottom: size.Rows}
	c.main = c.screen
	c.renderer = renderer{
		generation: generation,
		send:       send,
		invalid:    newRegion(size, generation),
		cursor:     remoteCursor{Point: image.Pt(-1, -1), visible: generation == Windows11v24H2},
	}
	if generation == Windows11v24H2 {
		c.renderer.pass(inputModesOn)
	}
	c.paint(false)
	return c
}

// write takes one write of the program.
func (c *console) write(p []byte) {
	c.held = append(c.held, p...)
	n := vt.WholePrefix(c.held)
	c.renderer.corked = c.generation == Windows11v24H2
	c.interpret(c.held[:n])
	c.held = append(c.held[:0], c.held[n:]...)
	if c.renderer.corked {
		c.renderer.corked = false
		c.renderer.flush()
	}
}

// tick paints a frame if the renderer has been woken.
func (c *console) tick() {
	if c.changed {
		c.changed = false
		c.paint(false)
	}
}

func (c *console) paint(beforeScroll bool) {
	c.renderer.paint(c.screen, frame{pen: c.pen, cursorHidden: c.cursorHidden, beforeScroll: beforeScroll})
}

func (c *console) close() {
	if c.generation == Windows11v24H2 {
		c.renderer.write(inputModesOff)
	}
	c.paint(false)
}

func (c *console) resize(size spawn.Size) {
	if size == c.size {
		return
	}
	c.size, c.top, c.bottom = size, 0, size.Rows
	c.reflow(size)
	if c.main != c.screen {
		c.main.reflow(size)
		c.main.saved = c.main.cursor
	}
	c.renderer.printf("\x1b[8;%d;%dt", size.Rows, size.Cols)
	c.renderer.invalid, c.renderer.resized = newRegion(size, c.generation), true
	c.invalidateRows(0, size.Rows)
}

func (c *console) invalidate(area image.Rectangle) {
	c.renderer.invalid.add(area)
	c.changed = true
}

func (c *console) invalidateRows(top, bottom int) {
	c.invalidate(image.Rect(0, top, c.size.Cols, bottom))
}
