package vt

import (
	"bytes"
	"unicode/utf8"
)

// Plain text is text, control characters, colours, erasures in the row, moves to
// the right, and sequences that draw nothing. It never moves the cursor up, so
// of a long stretch only the end can be seen, and all that the rest leaves
// behind is the pen and the cursor's column.

// maxBacklog is how much plain text may gather from small writes.
const maxBacklog = 64 << 10

// consume takes the whole characters and sequences of p, and returns their length.
// Once done is closed it stops after the next sequence that is not plain.
func (s *Screen) consume(p []byte, done <-chan struct{}) (n int, stopped bool) {
	p = p[:wholeRunes(p)]
	for start, i := 0, 0; ; {
		if s.inString {
			n := bytes.IndexFunc(p[i:], func(r rune) bool { return r < ' ' })
			if n < 0 {
				return len(p), false
			}
			start, i, s.inString = i+n, i+n, false
		}
		skip := nextSequence(p[i:])
		if skip < 0 {
			s.postpone(p[start:])
			return len(p), false
		}
		i += skip
		f, n := measure(p[i:])
		if f == unfinished {
			s.postpone(p[start:i])
			return i, false
		}
		if seq := p[i : i+n]; !s.isPlain(f, seq) {
			s.postpone(p[start:i])
			s.catchUp()
			s.sequence(f, seq)
			start, s.previous, s.inString = i+n, 0, f == overlong
			select {
			case <-done:
				return start, true
			default:
			}
		} else if f == osc || showsCursor(seq) {
			s.sequence(f, seq) // it does not depend on what is drawn
		}
		i += n
	}
}

func (s *Screen) isPlain(f form, seq []byte) bool {
	switch final := seq[len(seq)-1]; f {
	case csi:
		return final == 'm' || final == 'K' || final == 'X' || final == 'C' || showsCursor(seq)
	case osc:
		return !bytes.ContainsAny(seq, "\r\x0e\x0f") // which pass would take for controls
	default:
		return string(seq) == "\x1b(B" && !s.pen.graphics[0] // part of terminfo's sgr0
	}
}

// showsCursor reports whether all that seq does is to show or hide the cursor.
func showsCursor(seq []byte) bool { return string(seq) == "\x1b[?25h" || string(seq) == "\x1b[?25l" }

// overdrawn returns the length of the frame of a progress bar that p starts
// with, if the next frame covers it.
func (s *Screen) overdrawn(p []byte) int {
	if p[0] != '\r' || s.insert {
		return 0
	}
	n := 1 + asciiPrefix(p[1:])
	if n-1 > s.size.Cols || n == len(p) || p[n] != '\r' || asciiPrefix(p[n+1:]) < n-1 {
		return 0
	}
	return n
}

// postpone adds plain text to the backlog, dropping what it scrolls away.
func (s *Screen) postpone(p []byte) {
	if n := s.unseen(p); n > 0 {
		s.pass(s.backlog)
		s.pass(p[:n])
		s.backlog = append(s.backlog[:0], p[n:]...)
		return
	}
	if len(s.backlog)+len(p) > maxBacklog {
		s.catchUp()
	}
	if len(p) > maxBacklog {
		s.draw(p)
	} else {
		s.backlog = append(s.backlog, p...)
	}
}

// catchUp draws the backlog.
func (s *Screen) catchUp() {
	n := s.unseen(s.backlog)
	s.pass(s.backlog[:n])
	s.draw(s.backlog[n:])
	s.backlog = s.backlog[:0]
}

// unseen returns the length of a prefix of plain text p that the rest is sure
// to scroll away, or 0. The rest must take the cursor to the bottom from
// anywhere, and then scroll a screenful.
func (s *Screen) unseen(p []byte) int {
	need := 2 * s.size.Rows
	if len(p) <= 4*need || s.noWrap {
		return 0
	}
	if y := s.grid.y; y < s.top || y > s.bottom {
		return 0
	}
	for tail := 4 * need; tail < len(p); tail *= 2 {
		n := WholePrefix(p[:len(p)-tail])
		if _, rows, _ := s.advance(p[n:], 0, zeroWidthJoiner); rows > need {
			return n
		}
	}
	return 0
}

// pass gives plain text its effect on the pen and the column, without drawing it.
func (s *Screen) pass(p []byte) {
	if len(p) == 0 {
		return
	}
	for rest := afterLastReset(p); ; {
		i := bytes.IndexByte(rest, esc)
		if i < 0 {
			break
		}
		f, n := measure(rest[i:])
		if f == csi {
			if c := parseCommand(rest[i : i+n]); c.final == 'm' && c.standard() {
				s.pen.style.apply(&c)
			}
		}
		rest = rest[i+n:]
	}
	if in, out := lastIndexByte(p, shiftIn), lastIndexByte(p, shiftOut); in != out {
		s.control(rune(p[max(in, out)]))
	}
	s.grid.x, _, s.previous = s.advance(p[max(lastIndexByte(p, '\r'), 0):], s.grid.x, s.previous)
}

// afterLastReset returns p from a late reset of the pen on, or else all of it.
func afterLastReset(p []byte) []byte {
	from := max(0, len(p)-4096)
	if i := max(bytes.LastIndex(p[from:], []byte("\x1b[0m")), bytes.LastIndex(p[from:], []byte("\x1b[m"))); i >= 0 {
		return p[from+i:]
	}
	return p
}

// lastIndexByte is bytes.LastIndexByte, but many times faster if c is absent.
func lastIndexByte(p []byte, c byte) int {
	if bytes.IndexByte(p, c) < 0 {
		return -1
	}
	return bytes.LastIndexByte(p, c)
}

// advance follows the cursor through plain text from column x, as draw would
// move it. It returns the last column, the rows gone down and the last character.
func (s *Screen) advance(p []byte, x int, previous rune) (col, rows int, last rune) {
	cols := s.size.Cols
	for len(p) > 0 {
		if p[0] == esc {
			_, n := measure(p)
			if p[n-1] == 'C' {
				if c := parseCommand(p[:n]); c.final == 'C' && c.standard() {
					x = min(x+c.amount(0), cols-1)
				}
			}
			p = p[n:]
			continue
		}
		if p[0] < utf8.RuneSelf {
			if n := asciiPrefix(p); n > 0 {
				if x += n; x > cols {
					rows, x = rows+(x-1)/cols, (x-1)%cols+1
				}
				previous, p = rune(p[n-1]), p[n:]
				continue
			}
		}
		if n := hanPrefix(p, (cols-x)/2); n > 0 {
			previous, _ = utf8.DecodeRune(p[3*(n-1):])
			x, p = x+2*n, p[3*n:]
			continue
		}
		r, n := decode(p)
		switch {
		case !isControl(r):
			if width := cells(previous, r); x+width <= cols {
				x += width
			} else if width <= cols {
				rows, x = rows+1, width
			}
		case r == '\r':
			x = 0
		case r == '\n', r == '\v', r == '\f':
			rows, x = rows+1, min(x, cols-1)
		case r == '\b':
			x = max(min(x, cols-1)-1, 0)
		case r == '\t' && x < cols:
			x = s.nextTab(x, 1)
		}
		previous, p = r, p[n:]
	}
	return x, rows, previous
}
