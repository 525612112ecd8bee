package vt

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/ptyctl/ptyctl/spawn"
)

// isQuery reports whether a terminal might reply to seq.
func isQuery(f form, seq []byte) bool {
	switch f {
	case short:
		return seq[1] == 'Z'
	case csi:
		return isQueryCommand(seq)
	case osc:
		// Colours, the clipboard and the font are asked for with "?". A title
		// or a link may merely end in one.
		body := payload(seq)
		number, _, _ := bytes.Cut(body, []byte(";"))
		switch string(number) {
		case "4", "5", "10", "11", "12", "13", "14", "17", "19", "50", "52":
			return bytes.Contains(body, []byte(";?"))
		case programStatus:
			return bytes.HasPrefix(body[len(number):], []byte(";?"))
		}
	case dcs: // XTGETTCAP and DECRQSS
		return bytes.HasPrefix(seq[2:], []byte("+q")) || bytes.HasPrefix(seq[2:], []byte("$q"))
	case opaque: // kitty graphics
		control, _, _ := bytes.Cut(seq, []byte(";"))
		return bytes.HasPrefix(seq[1:], []byte("_G")) && bytes.Contains(control, []byte("a=q"))
	default:
	}
	return false
}

func isQueryCommand(seq []byte) bool {
	if final := seq[len(seq)-1]; final < 'c' && final != 'S' {
		return false
	}
	switch c := parseCommand(seq); c.final {
	case 'c':
		return c.prefix != '?' && c.middle == 0 && c.arg(0) == 0
	case 'n':
		return c.prefix != '>' && c.middle == 0
	case 'p':
		return c.middle == '$'
	case 'q':
		return c.prefix == '>'
	case 'm', 'u', 'S': // key modifiers, the kitty keyboard, sixel limits
		return c.prefix == '?'
	case 'x':
		return c.standard()
	case 't':
		n := c.arg(0)
		return c.standard() && 11 <= n && n <= 21
	}
	return false
}

// NeedsScreen reports whether the answer to query depends on the cursor.
func NeedsScreen(query []byte) bool {
	if f, n := measure(query); f == csi {
		c := parseCommand(query[:n])
		return c.final == 'n' && c.arg(0) == 6
	}
	return false
}

// Answer returns the reply to the Data of a [Query] event, or nil if silence is
// the right one. A reply never holds text that the program chose.
func Answer(query []byte, size spawn.Size, modes Modes, cursor Cursor) []byte {
	switch f, n := measure(query); {
	case !isQuery(f, query[:n]):
	case f == short:
		return []byte(deviceAttributes)
	case f == csi:
		return answerCommand(parseCommand(query[:n]), size, modes, cursor)
	case f == osc && bytes.HasPrefix(payload(query[:n]), []byte(programStatus)):
		return []byte("\x1b]" + programStatus + ";?:states=idle,working,done,blocked,error:kinds=permission,question,auth" + terminator(query[:n]))
	case f == osc:
		return answerColors(query[:n])
	}
	return nil
}

// programStatus is the OSC by which a program reports its state.
const programStatus = "7501"

// terminator returns what ends an OSC query, and so its answer.
func terminator(query []byte) string {
	if query[len(query)-1] == bel {
		return "\a"
	}
	return "\x1b\\"
}

// deviceAttributes describes a VT220 with colour.
const deviceAttributes = "\x1b[?62;22c"

func answerCommand(c command, size spawn.Size, modes Modes, cursor Cursor) []byte {
	is := func(prefix byte, n int, final byte) bool {
		return c.prefix == prefix && c.arg(0) == n && c.final == final
	}
	switch {
	case is(0, 0, 'c'):
		return []byte(deviceAttributes)
	case is('>', 0, 'c'):
		return []byte("\x1b[>1;10;0c")
	case is('>', 0, 'q'):
		return []byte("\x1bP>|ptyctl\x1b\\")
	case is(0, 5, 'n'):
		return []byte("\x1b[0n")
	case is(0, 6, 'n'):
		return fmt.Appendf(nil, "\x1b[%d;%dR", cursor.Row+1, cursor.Col+1)
	case is('?', 6, 'n'):
		return fmt.Appendf(nil, "\x1b[?%d;%d;1R", cursor.Row+1, cursor.Col+1)
	case is(0, 14, 't'):
		return fmt.Appendf(nil, "\x1b[4;%d;%dt", size.Rows*cellHeight, size.Cols*cellWidth)
	case is(0, 16, 't'):
		return fmt.Appendf(nil, "\x1b[6;%d;%dt", cellHeight, cellWidth)
	case is(0, 18, 't'), is(0, 19, 't'):
		return fmt.Appendf(nil, "\x1b[%d;%d;%dt", c.arg(0)-10, size.Rows, size.Cols)
	case c.final == 'p' && c.prefix == '?':
		state := 0 // not recognised
		if on, known := modes.get(c.params[0]); known && on {
			state = 1
		} else if known {
			state = 2
		}
		return fmt.Appendf(nil, "\x1b[?%d;%d$y", c.arg(0), state)
	case c.final == 'p' && c.prefix == 0:
		return fmt.Appendf(nil, "\x1b[%d;0$y", c.arg(0))
	}
	return nil
}

// answerColors replies with the colours that [Snapshot.WriteSVG] draws in.
func answerColors(query []byte) (reply []byte) {
	add := func(name string, rgb uint32) {
		reply = fmt.Appendf(reply, "\x1b]%s;rgb:%04x/%04x/%04x%s",
			name, rgb>>16*0x101, rgb>>8&0xff*0x101, rgb&0xff*0x101, terminator(query))
	}
	fields := strings.Split(string(payload(query)), ";")
	first, _ := strconv.Atoi(fields[0])
	for i, field := range fields[1:] {
		switch number := first + i; { // "10;?;?" asks for 10 and 11
		case field != "?":
		case first == 4:
			if index, err := strconv.ParseUint(fields[i], 10, 8); err == nil && i%2 == 1 {
				add(fmt.Sprint("4;", index), paletteRGB(uint8(index)))
			}
		case first >= 10 && number == 11:
			add("11", defaultBackground)
		case first >= 10 && number <= 12:
			add(strconv.Itoa(number), defaultForeground)
		}
	}
	return reply
}

// StripQueries returns p without its queries, so that an attached terminal
// does not answer them a second time, and without requests to encode keys in
// another way, which would hide the detach key and outlast the attachment.
// It never changes p, and may return it.
func StripQueries(p []byte) []byte {
	var out []byte
	kept := 0       // p[:kept] has been dealt with
	brokenEnd := -1 // where the last broken sequence stopped
	for i := 0; ; {
		skip := bytes.IndexByte(p[i:], esc)
		if skip < 0 {
			break
		}
		i += skip
		f, n := measure(p[i:])
		if f == unfinished {
			break
		}
		if f == broken || f == overlong {
			brokenEnd = i + n
		} else if seq := p[i : i+n]; isQuery(f, seq) || f == csi && changesKeyboard(seq) {
			out, kept = append(out, p[kept:i]...), i+n
			if brokenEnd == i {
				out = append(out, can) // or what follows would continue the broken one
			}
		}
		i += n
	}
	if kept == 0 {
		return p
	}
	return append(out, p[kept:]...)
}

// changesKeyboard reports whether a control sequence switches the kitty keyboard
// protocol, xterm's modifyOtherKeys or ConPTY's win32-input-mode.
func changesKeyboard(seq []byte) bool {
	prefix, final := seq[2], seq[len(seq)-1]
	return final == 'u' && '<' <= prefix && prefix <= '>' || final == 'm' && prefix == '>' || string(seq[2:len(seq)-1]) == "?9001"
}
