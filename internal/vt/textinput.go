package vt

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// consume applies the whole characters and sequences of p, which is at offset
// start of the output, and returns their length.
func (v *TextView) consume(p []byte, start int64) int {
	p = p[:wholeRunes(p)]
	for i, bulkFrom := 0, 0; i < len(p); {
		v.offset = start + int64(i)
		switch b := p[i]; {
		case b == esc:
			f, n := measure(p[i:])
			if f == unfinished {
				return i
			}
			v.sequence(f, p[i:i+n])
			i += n
		case b == '\n' && !v.alt:
			v.offset++
			v.lineFeed()
			if i++; i >= bulkFrom && !v.HardWraps && !v.Locate {
				settled, seen := v.settleInBulk(p[i:min(len(p), i+maxBulk)])
				i, bulkFrom = i+settled, i+seen+bulkRetry
			}
		case v.alt: // Only a sequence can end it.
			n := bytes.IndexByte(p[i:], esc)
			if i += n; n < 0 {
				return len(p)
			}
		case v.aside:
			i++
		case b < ' ':
			v.control(b)
			i++
		default:
			i += v.print(p[i:])
		}
	}
	return len(p)
}

const (
	// bulkRetry is how many bytes go the usual way before settleInBulk is tried again.
	bulkRetry = 64

	// maxBulk bounds what it looks at, and so its memory.
	maxBulk = 256 << 10
)

// settleInBulk is a short cut for floods: of the plain lines that p starts
// with, it copies to out those that the rest will scroll away. It returns the
// bytes that it has used, and those that it has looked at.
func (v *TextView) settleInBulk(p []byte) (settled, seen int) {
	if r := &v.rows[v.y]; v.y+1 < len(v.rows) || v.x > 0 || len(r.text)+len(r.taken) > 0 || v.continued() {
		return 0, 0
	}
	v.scratch, v.lineEnds = v.scratch[:0], v.lineEnds[:0]
	for {
		text, n := v.appendPlainLine(v.scratch, p[seen:])
		if n == 0 {
			break
		}
		v.scratch, seen = text, seen+n
		v.lineEnds = append(v.lineEnds, lineEnd{int32(seen), int32(len(text))})
	}
	if len(v.lineEnds) <= v.size.Rows {
		return 0, seen
	}
	last, text := v.lineEnds[len(v.lineEnds)-v.size.Rows-1], v.scratch
	v.top, v.anchored, v.scratch = v.y, true, nil // settle uses it too
	v.settle()
	v.out, v.scratch, v.resumed = append(v.out, text[:last.text]...), text, true
	return int(last.raw), seen
}

// A lineEnd is where a line ends in some output, and in its text.
type lineEnd struct{ raw, text int32 }

// appendPlainLine appends the line that p starts with, and returns its length in p. That is zero
// unless it has only ASCII, or has colours too and does not reach the margin, where they are a hint.
func (v *TextView) appendPlainLine(text, p []byte) ([]byte, int) {
	start := len(text)
	for i, coloured := 0, false; ; coloured = true {
		n := asciiPrefix(p[i:])
		text, i = append(text, p[i:i+n]...), i+n
		switch {
		case i+1 >= len(p) || coloured && len(text)-start >= v.size.Cols:
			return nil, 0
		case p[i] == '\r' && p[i+1] == '\n':
			return append(text, '\n'), i + 2
		case p[i] != esc || p[i+1] != '[':
			return nil, 0
		}
		for i += 2; i < len(p) && '0' <= p[i] && p[i] <= ';'; {
			i++
		}
		if i == len(p) || p[i] != 'm' {
			return nil, 0
		}
		i++
	}
}

// print writes as much of the text at the start of p as fits the row, and at
// least one character. It returns the bytes used.
func (v *TextView) print(p []byte) int {
	r, size := utf8.DecodeRune(p)
	if isControl(r) {
		return size
	}
	if v.x == 0 {
		v.startRow(r)
	}
	if n, cells := fit(p, v.size.Cols-v.x); n > 0 {
		v.put(p[:n], cells)
		if v.last = rune(p[n-1]); v.last >= utf8.RuneSelf {
			v.last, _ = utf8.DecodeLastRune(p[:n])
		}
		return n
	}
	var buf [utf8.UTFMax]byte
	text, cells := utf8.AppendRune(buf[:0], r), runeWidth(r)
	if cells > 0 {
		if v.last = r; v.x > 0 && v.x+cells > v.size.Cols {
			v.wrapLine(cells)
		}
	} else if len(v.rows[v.y].text) > (v.size.Cols+8)*maxCellBytes {
		return size
	}
	v.put(text, cells)
	return size
}

func (v *TextView) put(text []byte, cells int) {
	r := &v.rows[v.y]
	if !r.written {
		r.offset, r.written = v.offset, true
	}
	switch {
	case v.x == r.width:
		r.text, r.width = append(r.text, text...), r.width+cells
	case v.insert:
		r.replace(v.x, v.x, text, cells)
		r.truncate(max(v.size.Cols, v.x+cells))
	default:
		r.replace(v.x, v.x+cells, text, cells)
		v.overwrote = true
	}
	if v.x += cells; v.HardWraps {
		v.chars += utf8.RuneCount(text)
	}
	v.wrap.climbed, v.wrap.margin, v.wipe.homed = 0, undecided, false
}

func (v *TextView) control(b byte) {
	switch b {
	case '\r':
		v.carriageReturn()
	case '\v', '\f':
		v.lineFeed()
	case '\b':
		v.back(1)
	case '\t':
		v.tab()
	}
}

// tab is kept as a character where it extends the row, and otherwise only moves.
func (v *TextView) tab() {
	if v.wrap.returned {
		v.resolveReturn(0)
	}
	if v.x >= v.size.Cols {
		v.wrapLine(1)
	}
	stop := min((v.x/tabWidth+1)*tabWidth, v.size.Cols)
	if r := &v.rows[v.y]; stop > r.width {
		r.split(max(v.x, r.width))
		for ; r.width < stop-1; r.width++ {
			r.text, r.sparse = append(r.text, tabFill...), true
		}
		r.text, r.width = append(r.text, '\t'), stop
	}
	v.x = stop
}

func (v *TextView) sequence(f form, seq []byte) {
	if v.x == v.size.Cols {
		v.wrap.noteAtMargin(seq)
	}
	switch {
	case f == csi && seq[len(seq)-1] != 'm':
		v.command(parseCommand(seq))
	case f != short:
	case seq[1] == 'c':
		v.alt, v.aside, v.insert, v.wrap = false, false, false, wrapState{}
		v.newScreen()
		v.x = 0
	case v.alt:
	case seq[1] == '7':
		v.save()
	case seq[1] == '8':
		v.restore()
	case v.aside:
	case seq[1] == 'D':
		v.lineFeed()
	case seq[1] == 'E':
		v.carriageReturn()
		v.lineFeed()
	case seq[1] == 'M':
		v.up(1)
	}
}

func (v *TextView) command(c command) {
	modes, on := c.privateModes()
	for _, mode := range modes {
		switch {
		case isAltScreen(mode):
			v.alt = on
		case mode == modePaste:
			v.wrap.editor = on
		case mode == modeCursor && on && v.HardWraps && v.continued() && v.rows[v.y].width == 0:
			v.rows[v.y-1].wrapped = false // the write ended there, so the line was just a row long
		}
	}
	switch {
	case v.alt || !c.standard():
	case c.final == 'u':
		v.restore()
	case c.final == 'H' || c.final == 'f':
		v.position(c.amount(0)-1, c.amount(1)-1)
	case c.final == 'd':
		v.position(c.amount(0)-1, v.x)
	case !v.aside:
		v.move(&c)
		v.edit(&c)
	}
}

func (v *TextView) move(c *command) {
	switch n := c.amount(0); c.final {
	case 'A':
		v.up(n)
	case 'B', 'e':
		v.moveTo(v.y+n, v.x)
	case 'C', 'a':
		v.moveTo(v.y, v.x+n)
		v.chars += n
	case 'D':
		v.back(n)
	case 'E':
		v.moveTo(v.y+n, 0)
	case 'F':
		v.up(n)
		v.x = 0
	case 'G', '`':
		if n == 1 {
			v.carriageReturn()
		} else {
			v.moveTo(v.y, n-1)
		}
	case 'S':
		n = min(n, v.size.Rows)
		v.top, v.anchored = v.top+n, true
		v.goTo(v.y + n)
		v.wrap.leaveLine()
	case 's':
		v.save()
	}
}

func (v *TextView) edit(c *command) {
	r, n := &v.rows[v.y], min(c.amount(0), v.size.Cols)
	switch c.final {
	case 'K':
		v.noteWipe()
		v.eraseInLine(c.arg(0))
	case 'J':
		v.eraseInDisplay(c.arg(0))
	case 'X':
		r.blank(v.x, v.x+n, n)
	case 'P':
		r.blank(v.x, v.x+n, 0)
	case '@':
		r.blank(v.x, v.x, n)
		r.truncate(v.size.Cols)
	case 'L':
		n = min(c.amount(0), v.top+v.size.Rows-v.y)
		v.rows = slices.Insert(v.rows, v.y, make([]row, n)...)
		v.rows = v.rows[:min(len(v.rows), v.top+v.size.Rows)]
	case 'M':
		v.rows = slices.Delete(v.rows, v.y, min(v.y+c.amount(0), len(v.rows)))
		v.goTo(v.y)
	case 'b':
		for text := bytes.Repeat([]byte(string(v.last)), n); v.last != 0 && len(text) > 0; {
			text = text[v.print(text):]
		}
	case 'h', 'l':
		if c.arg(0) == 4 {
			v.insert = c.final == 'h'
		}
	}
}
