package vt

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// Cells of a row that hold no character.
const (
	hole    = "\x00" // skipped or erased: a space if text follows
	tabFill = "\x01" // crossed by the tab that follows, which is in its last cell
)

// A row is what a TextView knows of one row of the terminal.
type row struct {
	text    []byte
	width   int    // of text, in cells
	sparse  bool   // text may have holes or tab fill
	wrapped bool   // the line goes on in the next row
	offset  int64  // in the output: of its first text, or else of the move to it
	written bool   // it has had text, erased or not
	taken   []byte // in a line's first row: the line as it was last taken
}

func (r *row) clear() { r.text, r.width, r.sparse, r.wrapped = r.text[:0], 0, false, false }

// split returns the offset in text of column col, making it a boundary: the
// row is padded to it, and a wide character that lies across it is erased.
func (r *row) split(col int) int {
	if col >= r.width {
		for ; r.width < col; r.width++ {
			r.text, r.sparse = append(r.text, hole...), true
		}
		return len(r.text)
	}
	i := asciiPrefix(r.text[:min(col, len(r.text))])
	for at := i; ; {
		c, size := utf8.DecodeRune(r.text[i:])
		w := runeWidth(c)
		if at == col && w > 0 {
			return i
		}
		if at+w > col {
			r.text, r.sparse = slices.Replace(r.text, i, i+size, hole[0], hole[0]), true
			return i + 1
		}
		i, at = i+size, at+w
	}
}

// replace puts text, which takes the given cells, in place of the columns from
// and up to to.
func (r *row) replace(from, to int, text []byte, cells int) {
	i, j := r.split(from), len(r.text)
	if to = min(to, r.width); to < r.width {
		j = r.split(to)
	}
	r.text = slices.Replace(r.text, i, j, text...)
	r.width += cells - (to - from)
	for bytes.HasSuffix(r.text, []byte(hole)) {
		r.text, r.width = r.text[:len(r.text)-1], r.width-1
	}
}

// blank puts n holes in place of the columns from and up to to.
func (r *row) blank(from, to, n int) {
	if from >= r.width {
		return
	}
	if to >= r.width {
		n = 0
	}
	r.replace(from, to, bytes.Repeat([]byte(hole), n), n)
	r.sparse = r.sparse || n > 0
}

// truncate erases from column col on.
func (r *row) truncate(col int) { r.blank(col, r.width, 0) }

// trailingSpaces returns how many spaces the row ends with.
func (r *row) trailingSpaces() int { return len(r.text) - len(bytes.TrimRight(r.text, " ")) }

// appendTo appends the row as text to b.
func (r *row) appendTo(b []byte) []byte {
	if !r.sparse {
		return append(b, r.text...)
	}
	fill := 0
	for _, c := range r.text {
		if c == tabFill[0] {
			fill++
			continue
		}
		for ; fill > 0 && c != '\t'; fill-- {
			b = append(b, ' ')
		}
		if fill = 0; c == hole[0] {
			c = ' '
		}
		b = append(b, c)
	}
	return b
}
