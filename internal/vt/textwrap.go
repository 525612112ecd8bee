package vt

// A carriage return in a wrapped line has two meanings. A line editor knows the
// width, and means the start of the row. A progress bar that is too wide does
// not, and means the start of the line. wrapState holds the evidence.
type wrapState struct {
	editor   bool // bracketed paste is on, so a line editor is reading
	byRows   bool // the program has shown that it knows where this line wraps
	returned bool // after such a carriage return, until the next byte decides
	whole    bool // the line is being redrawn as if it had not wrapped
	climbed  int  // rows that this moved the cursor up, until something is printed
	full     bool // the last carriage return ended a full row of a console with HardWraps
	margin   marginSpace
}

// A marginSpace says what a space in the last column is, if a wide character follows.
type marginSpace uint8

const (
	undecided marginSpace = iota
	realSpace
	padding
)

// noteAtMargin judges by the first sequence after the last column is written:
// readline erases after its padding, and zsh shows its own in reverse.
func (w *wrapState) noteAtMargin(seq []byte) {
	switch {
	case w.margin != undecided:
	case string(seq) == "\x1b[K", string(seq) == "\x1b[27m" && w.editor:
		w.margin = padding
	default:
		w.margin = realSpace
	}
}

func (w *wrapState) leaveLine() { *w = wrapState{editor: w.editor} }

// continued reports whether the cursor is past the first row of its line.
func (v *TextView) continued() bool { return v.y > 0 && v.rows[v.y-1].wrapped }

func (v *TextView) carriageReturn() {
	v.wrap.full = v.HardWraps && v.chars == v.size.Cols
	v.x, v.chars, v.wrap.returned = 0, 0, v.continued() && !v.HardWraps
}

// startRow prepares for next to be printed in the first column.
func (v *TextView) startRow(next rune) {
	if v.wrap.returned {
		v.resolveReturn(next)
	}
	if r := &v.rows[v.y]; next != ' ' && !r.wrapped && r.trailingSpaces() == len(r.text) {
		r.clear() // it was erased with spaces
	}
	// fish breaks the row itself when a wide character does not fit.
	if v.wrap.editor && v.y > v.top && v.rows[v.y-1].width == v.size.Cols-1 && runeWidth(next) == 2 {
		v.rows[v.y-1].wrapped = true
	}
}

// resolveReturn decides what a carriage return meant, given the character that
// is about to be printed, or 0 for an erase.
func (v *TextView) resolveReturn(next rune) {
	v.wrap.returned = false
	if !v.continued() || !v.wrap.whole && v.dropLinePadding(next) {
		return
	}
	// To get past the margin, editors print a space or the next character, and return.
	r := &v.rows[v.y]
	if !v.wrap.whole && (v.dropMarginSpace() || string(r.text) == string(next)) {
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
	erased := true
	for i := start; i <= v.y; i++ {
		erased = erased && v.rows[i].trailingSpaces() == len(v.rows[i].text)
	}
	v.wrap.whole, v.wrap.climbed = true, v.y-start
	v.y, v.top = start, min(v.top, start)
	if erased || r.width == 0 {
		v.eraseInLine(0)
	}
}

// dropLinePadding recognises how zsh and fish get to a fresh row after output
// with no final newline: they print a sign and spaces, a row's width in all,
// return, and print over the sign. It puts a line break in place of all that.
func (v *TextView) dropLinePadding(next rune) bool {
	above, r := &v.rows[v.y-1], &v.rows[v.y]
	spaces := r.trailingSpaces()
	if spaces == len(r.text) {
		spaces += above.trailingSpaces()
	} else if r.width < v.size.Cols {
		return false
	}
	if spaces < max(v.size.Cols/2, 2) || above.trailingSpaces() == len(above.text) ||
		next != 0 && next != ' ' && next != '⏎' && next != '¶' && next != '~' {
		return false
	}
	if spaces >= v.size.Cols-1 {
		spaces = v.size.Cols
	}
	above.truncate(max(above.width+r.width-spaces, 0))
	above.wrapped = false
	r.clear()
	return true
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
	} else if cells == 2 && v.wrap.margin == padding && r.trailingSpaces() > 0 {
		r.truncate(v.size.Cols - 1)
	}
	r.wrapped = true
	v.x = 0
	v.goTo(v.y + 1)
}

func (v *TextView) lineFeed() {
	if v.wrap.whole {
		v.y = v.lineEnd(v.y)
	}
	v.aside, v.saved.open, v.overwrote, v.last = false, false, false, 0
	r := &v.rows[v.y]
	if v.y+1 == len(v.rows) || v.rows[v.y+1].width == 0 {
		// Without a carriage return too, as from a pipe or a raw terminal.
		v.x, r.wrapped = 0, v.wrap.full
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
	if r := &v.rows[v.y]; v.x == r.width && n <= r.trailingSpaces() && !r.wrapped {
		r.truncate(v.x - n) // they rubbed something out
	}
	v.moveTo(v.y, v.x-n)
}

func (v *TextView) eraseInLine(how int) {
	if v.wrap.returned {
		v.resolveReturn(0)
	} else if v.wrap.editor && v.continued() {
		v.dropMarginSpace()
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
