package vt

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/spawn"
)

// maxLineRows is how many rows of one line are kept above the screen, so that
// the line can still be redrawn or read whole.
const maxLineRows = 2048

// A TextView turns a terminal's output into text to read: valid UTF-8 with LF
// line ends and no other control character but tab. It follows the cursor as a
// terminal would, so that whatever was redrawn is its last frame, but it joins
// wrapped rows, keeps what a clear would wipe, and drops the alternate screen.
//
// Its memory is bounded as long as the caller drains Settled.
type TextView struct {
	// HardWraps, set before the first Write, is for a console that ends every
	// full row with CRLF, as Wine's does. Such rows are joined.
	HardWraps bool

	// StartRow, if set before the first Write, is the row of the screen on which
	// the output begins. Without it, the first move to a numbered row has to guess.
	StartRow *int

	// Locate, set before the first Write, makes Origins work, at some cost in speed.
	Locate bool

	offset  int64    // of the output that is being read
	origins []Origin // of the lines in out

	size   spawn.Size
	joiner joiner

	rows     []row // from the first line that has not settled
	settleAt int   // how many rows there may be before some are settled
	top      int   // the index in rows of the screen's first row
	anchored bool  // top is known, and not just the first row that was seen
	y, x     int   // the cursor; x is size.Cols when the next character wraps
	saved    struct {
		y, x int // y counts from top
		set  bool
		open bool // not yet restored
	}

	last      rune // the character that REP repeats
	alt       bool // on the alternate screen
	aside     bool // on a visit to a status line
	insert    bool
	overwrote bool // text has replaced other text since the last newline
	chars     int  // in the row, by the count of a console with HardWraps
	wrap      wrapState
	wipe      wipeState

	out      []byte    // text to be taken
	scratch  []byte    // kept only to be used again
	lineEnds []lineEnd // likewise
	resumed  bool      // text has been given since the last Take, so the rest of a line would not follow its head
}

// NewTextView returns a view of a terminal of the given size. The output may
// be joined at any boundary between characters and sequences.
func NewTextView(size spawn.Size) *TextView {
	return &TextView{size: atLeastOneCell(size), rows: make([]row, 1)}
}

func atLeastOneCell(size spawn.Size) spawn.Size {
	return spawn.Size{Cols: max(size.Cols, 1), Rows: max(size.Rows, 1)}
}

// Write reads more output, which may be split anywhere.
func (v *TextView) Write(p []byte) {
	v.joiner.feed(p, func(p []byte) int {
		start := v.offset
		n := v.consume(p, start)
		v.offset = start + int64(n)
		return n
	})
}

// Resize changes the terminal's size for the output that follows. The text so far
// stays as it is, whatever a terminal would cut off.
func (v *TextView) Resize(size spawn.Size) {
	v.size = atLeastOneCell(size)
	v.x = min(v.x, v.size.Cols)
	v.goTo(v.y)
}

// An Origin says where a line of text begins: at an index of the text, and at an
// offset in all the output that was written.
type Origin struct {
	Index  int
	Offset int64
}

// Origins takes the origins of the text that Settled or Take has just returned.
// A piece of a line has one too.
func (v *TextView) Origins() []Origin {
	origins := v.origins
	v.origins = v.origins[:0]
	return origins
}

func (v *TextView) locate(r *row) {
	if v.Locate {
		v.origins = append(v.origins, Origin{len(v.out), r.offset})
	}
}

// Settled takes the text that later output can no longer change: the lines
// that have left the screen, and the head of a very long line. The result is
// valid until the next call of any method.
func (v *TextView) Settled() []byte {
	v.settle()
	return v.drain()
}

// Scrolled is Settled with the head of a line whose end is still on the screen, and so
// takes all that a terminal would have in its scrollback. It is the view's last use.
func (v *TextView) Scrolled() []byte {
	if v.top > 0 {
		v.rows[v.top-1].wrapped = false
	}
	return v.Settled()
}

// Peek returns what Take would, and takes nothing.
func (v *TextView) Peek() []byte {
	clone := *v
	clone.rows, clone.out, clone.origins = slices.Clone(v.rows), slices.Clone(v.out), nil
	for i := range clone.rows {
		clone.rows[i].taken = slices.Clone(clone.rows[i].taken)
	}
	return clone.Take()
}

// Take takes all text that has not been taken, the unfinished line too. Text
// that is later appended to that line comes exactly once; a line that is
// changed after it was taken comes again, whole. The result is valid until the
// next call of any method.
func (v *TextView) Take() []byte {
	last := v.y
	if used := v.used(); used > v.y+1 {
		last = min(used, len(v.rows)-1)
	}
	for i := 0; i <= last; {
		end := min(v.lineEnd(i), last)
		line := v.render(i, end, end < last)
		taken := &v.rows[i].taken
		rubbedOut := v.overwrote && i == last && v.x == 0 && len(line) > 0 && len(bytes.TrimLeft(line, " ")) == 0 // unless a newline follows
		if !rubbedOut && !bytes.Equal(line, bytes.TrimSuffix(*taken, []byte("\n"))) {
			v.locate(&v.rows[i])
			v.emit(line, *taken)
			*taken = append((*taken)[:0], line...)
		}
		for i++; i <= end; i++ {
			v.rows[i].taken = nil
		}
	}
	v.rows = v.rows[:last+1]
	v.resumed = false
	return v.drain()
}

// Line returns the whole line that the cursor is on, taken or not. It reaches
// at least to the cursor, since ConPTY skips the space that ends a prompt.
func (v *TextView) Line() string {
	end := v.lineEnd(v.y)
	line := string(v.render(v.lineStart(v.y), end, false))
	if end == v.y {
		line += strings.Repeat(" ", max(v.x-v.rows[end].width, 0))
	}
	return line
}

func (v *TextView) drain() []byte {
	out := v.out
	v.out = v.out[:0]
	return out
}

// used returns the number of rows up to the last that has text.
func (v *TextView) used() int {
	n := len(v.rows)
	for n > 0 && len(v.rows[n-1].text) == 0 {
		n--
	}
	return n
}

// lineStart returns the first row of the line that row i is in, looking no
// further than maxLineRows.
func (v *TextView) lineStart(i int) int {
	for limit := max(0, i-maxLineRows); i > limit && v.rows[i-1].wrapped; {
		i--
	}
	return i
}

func (v *TextView) lineEnd(i int) int {
	for v.rows[i].wrapped && i+1 < len(v.rows) {
		i++
	}
	return i
}

func (v *TextView) render(first, last int, newline bool) []byte {
	v.scratch = v.scratch[:0]
	for i := first; i <= last; i++ {
		v.scratch = v.rows[i].appendTo(v.scratch)
	}
	if newline {
		v.scratch = append(v.scratch, '\n')
	}
	return v.scratch
}

// emit adds to out what a reader who has seen taken lacks of line.
func (v *TextView) emit(line, taken []byte) {
	rest, extends := bytes.CutPrefix(line, taken)
	switch {
	case extends && (len(rest) == 0 || v.resumed && len(taken) > 0 && rest[0] == '\n'):
		return
	case extends && !v.resumed:
		line = rest
	}
	v.out = append(v.out, line...)
	v.resumed = true
}

// settle moves the rows that the cursor cannot reach to out.
func (v *TextView) settle() {
	n := v.lineStart(v.top)
	for i := 0; i < n; i++ {
		r := &v.rows[i]
		if v.locate(r); len(r.taken) == 0 {
			if v.out = r.appendTo(v.out); !r.wrapped {
				v.out = append(v.out, '\n')
			}
			v.resumed = true
			continue
		}
		end := min(v.lineEnd(i), n-1)
		line := v.render(i, end, !v.rows[end].wrapped)
		if rest, ok := bytes.CutPrefix(r.taken, line); ok && v.rows[end].wrapped {
			v.rows[n].taken = slices.Clone(rest)
		} else {
			v.emit(line, r.taken)
		}
		i = end
	}
	// Swapping leaves the settled rows past the end, where goTo reuses their buffers.
	for i := n; i < len(v.rows) && n > 0; i++ {
		v.rows[i-n], v.rows[i] = v.rows[i], v.rows[i-n]
	}
	v.rows = v.rows[:len(v.rows)-n]
	v.top, v.y = v.top-n, v.y-n
}

// goTo puts the cursor on row y, scrolling if that is below the screen. Rows may
// settle, which changes every index.
func (v *TextView) goTo(y int) {
	v.y = y
	if top := y - v.size.Rows + 1; top > v.top {
		v.top, v.anchored = top, true
	}
	for len(v.rows) <= y {
		v.rows = slices.Grow(v.rows, 1)[:len(v.rows)+1]
		r := &v.rows[len(v.rows)-1]
		r.clear()
		r.taken, r.offset, r.written = nil, v.offset, false
	}
	if len(v.rows) > v.settleAt {
		v.settle()
		v.settleAt = 4 * len(v.rows)
	}
}
