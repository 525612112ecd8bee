// Package vt understands what programs write to a terminal. A [Scanner] watches
// the stream for marks, modes and queries, a [TextView] turns it into lines to
// read, and a [Screen] into the grid that a terminal would show. [Key] and
// [Answer] make the bytes that go the other way.
package vt

import (
	"bytes"
	"unicode/utf8"
)

const (
	bel      = 0x07
	shiftOut = 0x0e
	shiftIn  = 0x0f
	can      = 0x18
	sub      = 0x1a
	esc      = 0x1b
	del      = 0x7f
)

// MaxSequence is the length of the longest escape sequence, and so the most
// that is ever held back. It leaves room for a percent-encoded path of 4096
// bytes. Of a longer sequence the introducer is dropped, and a TextView takes
// the rest for text.
const MaxSequence = 16 << 10

// A form is the syntax of an escape sequence.
type form uint8

const (
	unfinished form = iota // more bytes are needed
	broken                 // aborted: it means nothing
	overlong               // the introducer of one that is longer than MaxSequence
	short                  // ESC, intermediate bytes, a final byte
	csi                    // ESC [
	osc                    // ESC ]
	dcs                    // ESC P
	opaque                 // APC, PM and SOS strings
)

// measure returns the form and length of the sequence that p starts with.
// A byte that cannot be part of a sequence breaks it, and is not consumed.
func measure(p []byte) (form, int) {
	if len(p) < 2 {
		return unfinished, 0
	}
	p = p[:min(len(p), MaxSequence)]
	f, i, firstFinal := short, 1, byte('0')
	switch p[1] {
	case '[':
		f, i, firstFinal = csi, 2, '@'
	case ']':
		return measureString(p, osc)
	case 'P':
		return measureString(p, dcs)
	case '_', '^', 'X':
		return measureString(p, opaque)
	}
	for ; i < len(p); i++ {
		if b := p[i]; b < ' ' || b >= del {
			return broken, i
		} else if b >= firstFinal {
			return f, i + 1
		}
	}
	return unterminated(p)
}

func measureString(p []byte, f form) (form, int) {
	for i := 2; i < len(p); i++ {
		switch b := p[i]; {
		case b > esc:
		case b == bel && f == osc:
			return f, i + 1
		case b == can || b == sub:
			return broken, i
		case b == esc && i+1 < len(p):
			if p[i+1] == '\\' {
				return f, i + 2
			}
			return broken, i
		}
	}
	return unterminated(p)
}

func unterminated(p []byte) (form, int) {
	if len(p) == MaxSequence {
		return overlong, 2
	}
	return unfinished, 0
}

// payload returns a string sequence without its introducer and terminator.
func payload(seq []byte) []byte {
	if seq[len(seq)-1] == bel {
		return seq[2 : len(seq)-1]
	}
	return seq[2 : len(seq)-2]
}

// WholePrefix returns the length of the longest prefix of p that has no half
// character or half escape sequence. p must start at a boundary.
func WholePrefix(p []byte) int {
	// ESC always ends what came before it, so only the tail matters.
	for i := max(0, len(p)-MaxSequence); ; {
		skip := bytes.IndexByte(p[i:], esc)
		if skip < 0 {
			return wholeRunes(p)
		}
		f, n := measure(p[i+skip:])
		if f == unfinished {
			return i + skip
		}
		i += skip + n
	}
}

// wholeRunes returns the length of p without a half character at its end.
func wholeRunes(p []byte) int {
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(p[i]) {
			if !utf8.FullRune(p[i:]) {
				return i
			}
			break
		}
	}
	return len(p)
}

// A joiner mends characters and sequences that were split between writes.
type joiner struct{ held []byte }

// feed passes p, after what was held, to consume, which returns how many bytes
// were whole. The rest is held for the next call.
func (j *joiner) feed(p []byte, consume func([]byte) int) {
	for len(j.held) > 0 && len(p) > 0 {
		had := len(j.held)
		more := min(len(p), max(had, 16))
		j.held = append(j.held, p[:more]...)
		if n := consume(j.held); n >= had {
			j.held, p = j.held[:0], p[n-had:]
		} else {
			j.held, p = append(j.held[:0], j.held[n:]...), p[more:]
		}
	}
	if len(j.held) == 0 && cap(j.held) > 256 {
		j.held = nil
	}
	j.held = append(j.held, p[consume(p):]...)
}

// maxParam clamps the parameters of a control sequence.
const maxParam = 1<<16 - 1

// A command is a parsed control sequence (CSI).
type command struct {
	prefix byte // one of < = > ?, or 0
	middle byte // the intermediate byte, or 0
	final  byte // 0 if the sequence is malformed
	count  int
	params [32]uint16
	colons uint32 // bit i is set if parameter i follows a colon
}

func parseCommand(seq []byte) (c command) {
	body := seq[2 : len(seq)-1]
	if len(body) > 0 && body[0] >= '<' {
		c.prefix, body = body[0], body[1:]
	}
	if n := len(body) - 1; n >= 0 && body[n] < '0' {
		c.middle, body = body[n], body[:n]
	}
	c.count = 1
	for _, b := range body {
		switch {
		case '0' <= b && b <= '9':
			p := &c.params[c.count-1]
			*p = uint16(min(int(*p)*10+int(b-'0'), maxParam))
		case (b == ';' || b == ':') && c.count < len(c.params):
			if b == ':' {
				c.colons |= 1 << c.count
			}
			c.count++
		default:
			return command{}
		}
	}
	c.final = seq[len(seq)-1]
	return c
}

// ParseControl returns the final byte and the first two parameters of a whole control
// sequence. The byte is 0 for a private one, and for anything else.
func ParseControl(seq []byte) (final byte, first, second int) {
	if len(seq) < 3 || seq[0] != esc || seq[1] != '[' {
		return 0, 0, 0
	}
	if c := parseCommand(seq); c.standard() {
		return c.final, c.arg(0), c.arg(1)
	}
	return 0, 0, 0
}

// arg returns parameter i, which is 0 if it was left out.
func (c *command) arg(i int) int { return int(c.params[i]) }

// amount returns parameter i as a count or position, which is at least 1.
func (c *command) amount(i int) int { return max(c.arg(i), 1) }

// standard reports whether c has neither a prefix nor an intermediate byte.
func (c *command) standard() bool { return c.prefix == 0 && c.middle == 0 }

// privateModes returns the DEC modes that c sets or resets, if any.
func (c *command) privateModes() (modes []uint16, on bool) {
	if c.prefix != '?' || c.middle != 0 || (c.final != 'h' && c.final != 'l') {
		return nil, false
	}
	return c.params[:c.count], c.final == 'h'
}
