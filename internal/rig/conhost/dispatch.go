package conhost

import (
	"strings"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// maxWrite is how many characters .NET writes to a console at a time.
const maxWrite = 256

// interpret acts on whole characters and sequences, and passes on those that the console does not handle.
func (c *console) interpret(p []byte) {
	for _, token := range vt.Tokens(p) {
		if token.Data[0] != '\x1b' {
			for _, r := range string(token.Data) {
				c.character(r)
			}
		} else if sequence := string(token.Data); len(sequence) > 1 && !c.escape(sequence) {
			c.pass(sequence)
		}
	}
}

// pass hands on a sequence, of which Windows 10 has kept only what came in the last write.
func (c *console) pass(sequence string) {
	if c.generation == Windows10 {
		characters := []rune(sequence)
		sequence = string(characters[(len(characters)-1)/maxWrite*maxWrite:])
	}
	c.renderer.pass(sequence)
}

func (c *console) character(r rune) {
	switch {
	case r == '\r':
		c.moveTo(0, c.cursor.Y)
	case r == '\n', r == '\v', r == '\f':
		c.lineFeed(c.cursor.X)
	case r == '\b':
		c.moveTo(c.cursor.X-1, c.cursor.Y)
	case r == '\t':
		c.tab(1)
	case r == '\a' && c.generation != Windows10:
		c.renderer.pass("\a")
	case ' ' <= r && r <= '~', r >= 0xa0:
		c.print(r)
	}
}

func (c *console) escape(sequence string) (handled bool) {
	old := c.generation == Windows10
	switch body := sequence[2:]; sequence[1] {
	case '[':
		return c.csi(body)
	case ']':
		return c.osc(body)
	case 'P', 'X', '^', '_':
		if old { // it knows no such strings, and shows them
			c.interpret([]byte(body))
		}
	case '(':
		c.lineDrawing = body == "0"
	case '7':
		c.saveCursor()
	case '8':
		c.restoreCursor()
	case 'D':
		if old { // as on a VT52
			c.moveTo(c.cursor.X-1, c.cursor.Y)
		} else {
			c.lineFeed(c.cursor.X)
		}
	case 'E':
		if !old {
			c.lineFeed(0)
		}
	case 'M':
		if c.cursor.Y == c.top {
			c.shiftRows(c.top, 1)
		}
		c.moveDown(-1)
	case 'c':
		c.switchScreen(false)
		c.softReset()
		c.eraseInDisplay(2)
		c.moveTo(0, 0)
		if c.generation == Windows11v24H2 {
			c.renderer.pass(sequence + inputModesOn)
			return true
		}
		return old
	case ')', '*', '+', 'H', '\\':
	default:
		return old
	}
	return true
}

func (c *console) osc(body string) (handled bool) {
	text, ended := strings.CutSuffix(body, "\a")
	if !ended {
		text, ended = strings.CutSuffix(body, "\x1b\\")
	}
	if !ended {
		return true
	}
	switch number, rest, _ := strings.Cut(text, ";"); number {
	case "0", "1", "2":
		c.renderer.title, c.changed = rest, true
		return true
	case "8":
		return c.generation != Windows10
	case "10", "11", "12":
		return c.generation != Windows10 && rest == "?" // taken for a bad colour, and never answered
	case "133", "633", "1337":
		if c.generation == Windows11v24H2 {
			c.paint(false)
		}
	}
	return false
}
