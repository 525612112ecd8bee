package conhost

import (
	"image"
	"slices"
)

// A remoteCursor is the terminal's cursor, as the renderer believes it to be.
type remoteCursor struct {
	image.Point      // X is one past the last column after that was written
	owed        int  // blanks that were skipped, and not yet moved over
	atMargin    bool // text has reached the last column
	wrapped     bool // the text of wrappedRow was just sent, and goes on in the next
	wrappedRow  int
	visible     bool
	jumped      bool // in this frame, which hides the cursor while it is drawn
}

// moveTo sends the shortest move that the renderer knows.
func (r *renderer) moveTo(to image.Point) {
	c := &r.cursor
	switch {
	case to == c.Point:
	case to == image.Point{}:
		r.write("\x1b[H")
		c.jumped = true
	case to == image.Pt(0, c.Y+1):
		if !c.wrapped || to.Y != c.wrappedRow+1 {
			r.write("\r\n")
		}
	case c.atMargin:
		r.printf("\x1b[%d;%dH", to.Y+1, to.X+1)
	case to == image.Pt(0, c.Y):
		r.write("\r")
	case to == image.Pt(c.X, c.Y+1):
		r.write("\n")
	case to == image.Pt(c.X-1, c.Y):
		r.write("\b")
	case to.Y == c.Y && to.X > c.X:
		r.printf("\x1b[%dC", to.X-c.X)
	default:
		r.printf("\x1b[%d;%dH", to.Y+1, to.X+1)
		c.jumped = true
	}
	c.Point, c.owed, c.wrapped, c.atMargin = to, 0, false, false
	if r.generation == Windows10 && to.Y != r.invalid.size.Rows-1 {
		r.newBottom = false
	}
}

// placeCursor moves to the program's cursor, unless that would end a soft wrap.
func (r *renderer) placeCursor(to image.Point, beforeScroll bool) {
	if c := &r.cursor; !c.atMargin || !c.wrapped || !beforeScroll && to != image.Pt(c.X-1, c.Y) {
		r.moveTo(to)
	}
}

// finishCursor ends a frame. The sequence that hides the cursor goes ahead of all that is unsent.
func (r *renderer) finishCursor(hidden bool) {
	c := &r.cursor
	if r.generation == Windows10 {
		if c.jumped {
			r.out = slices.Insert(r.out, 0, []byte("\x1b[25l")...) // the source lacks the "?"
			r.write("\x1b[?25h")
		}
	} else {
		if c.jumped && c.visible {
			r.out, c.visible = slices.Insert(r.out, 0, []byte("\x1b[?25l")...), false
		}
		if hidden && c.visible {
			r.write("\x1b[?25l")
		} else if !hidden && !c.visible {
			r.write("\x1b[?25h")
		}
		c.visible = !hidden
	}
	if c.owed > 0 {
		r.moveTo(image.Pt(c.X+c.owed, c.Y))
	}
	c.jumped = false
}
