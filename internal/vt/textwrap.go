package vt

import "bytes"

// A carriage return in a wrapped line has two meanings. A line editor knows the
// width, and means the start of the row. A progress bar that is too wide does
// not, and means the start of the line. wrapState holds the evidence.
type wrapState struct {
	editor   bool // bracketed paste is on, so a line editor is reading
	byRows   bool // the program has shown that it knows where this line wraps
	returned bool // after such a carriage return, until the next byte decides
	whole    bool // the line is being redrawn as if it had not wrapped
	climbed  int  // rows that this moved the cursor up, until something is printed
}

func (w *wrapState) leaveLine() { *w = wrapState{editor: w.editor} }

// continued reports whether the cursor is past the first row of its line.
func (v *TextView) continued() bool { return v.y > 0 && v.rows[v.y-1].wrapped }

func (v *TextView) carriageReturn() { v.x, v.wrap.returned = 0, v.continued() }

// resolveReturn decides what a carriage return meant, given the text that is
// about to be printed, or nil for an erase.
func (v *TextView) resolveReturn(next []byte) {
	v.wrap.returned = false
	// To get past the margin, editors print a space or the next character, and return.
	r := &v.rows[v.y]
	if !v.wrap.whole && (v.dropMarginSpace() || r.width <= 2 && r.width > 0 && startsAlike(next, r.text)) {
		v.wrap.byRows = true
	}
	if v.wrap.byRows || v.wrap.editor {
		return
	}
	start := v.lineStart(v.y)
	if v.y-start == maxLineRows {
		v.wrap.byRows = true
		return
	}
	erased := r.width == 0
	v.wrap.whole, v.wrap.climbed = true, v.y-start
	v.y, v.top = start, min(v.top, start)
	if erased {
		v.eraseInLine(0)
	}
}

// startsAlike reports whether text is one character, and next starts with it.
func startsAlike(next, text []byte) bool {
	return len(bytes.Runes(text)) == 1 && bytes.HasPrefix(next, text)
}

// dropMarginSpace erases a space that is alone in the last row of a line.
func (v *TextView) dropMarginSpace() bool {
	r := &v.rows[v.y]
	if string(r.text) != " " {
		return false
	}
	r.clear()
	return true
}

// wrapLine goes on in the next row, for a character of the given width.
func (v *TextView) wrapLine(cells int) {
	r := &v.rows[v.y]
	if cells == 2 && v.x < v.size.Cols {
		r.truncate(v.x)
	}
	r.wrapped = true
	v.x = 0
	v.goTo(v.y + 1)
}

func (v *TextView) lineFeed() {
	if v.wrap.whole {
		v.y = v.lineEnd(v.y)
	}
	v.aside, v.saved.open = false, false
	r := &v.rows[v.y]
	if v.y+1 == len(v.rows) || v.rows[v.y+1].width == 0 {
		// Without a carriage return too, as from a pipe or a raw terminal.
		v.x, r.wrapped = 0, false
	}
	within := r.wrapped
	v.wrap.leaveLine()
	v.wrap.byRows = within
	v.x = min(v.x, v.size.Cols-1)
	v.goTo(v.y + 1)
}

// moveTo moves the cursor within the screen.
func (v *TextView) moveTo(y, x int) {
	if v.wrap.returned {
		v.dropMarginSpace()
	}
	v.wrap.leaveLine()
	v.goTo(min(max(y, v.top), v.top+v.size.Rows-1))
	v.x = min(max(x, 0), v.size.Cols-1)
	v.wrap.byRows = v.continued() || v.rows[v.y].wrapped
}

func (v *TextView) up(n int) { v.moveTo(v.y+v.wrap.climbed-n, v.x) }

// back moves left. After the last column it counts from the margin, so that a
// backspace always lands on the character before.
func (v *TextView) back(n int) {
	if n == 1 && v.x == 0 && v.continued() && v.y > v.top && !v.wrap.returned {
		v.moveTo(v.y-1, v.rows[v.y-1].width-1)
		return
	}
	v.moveTo(v.y, v.x-n)
}

func (v *TextView) eraseInLine(how int) {
	if v.wrap.returned {
		v.resolveReturn(nil)
	}
	r := &v.rows[v.y]
	switch how {
	case 0:
		r.truncate(v.x)
	case 1:
		r.blank(0, v.x+1, v.x+1)
		return
	default:
		r.truncate(0)
	}
	if v.wrap.whole {
		for i := v.lineEnd(v.y); i > v.y; i-- {
			v.rows[i].clear()
		}
	}
	if v.wrap.whole || v.x < v.size.Cols || how != 0 {
		r.wrapped = false
	}
}
