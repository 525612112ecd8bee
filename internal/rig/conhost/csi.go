package conhost

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// parseCSI returns the prefix, intermediate and final bytes as name, and at least one parameter.
func parseCSI(body string) (name string, args []int) {
	rest := strings.TrimLeft(body, "<=>?")
	tail := strings.TrimLeft(rest, "0123456789;")
	for field := range strings.SplitSeq(rest[:len(rest)-len(tail)], ";") {
		n, _ := strconv.ParseUint(field, 10, 15) // 0 if empty, and the largest if too large
		args = append(args, int(n))
	}
	return body[:len(body)-len(rest)] + tail, args
}

func (c *console) csi(body string) (handled bool) {
	if body == "" || body[len(body)-1] < '@' || strings.Contains(body, ":") {
		return true
	}
	name, args := parseCSI(body)
	n, second := max(1, args[0]), 0
	if len(args) > 1 {
		second = args[1]
	}
	switch x, y := c.cursor.X, c.cursor.Y; name {
	case "A":
		c.moveDown(-n)
	case "B", "e":
		c.moveDown(n)
	case "C", "a":
		c.moveTo(x+n, y)
	case "D":
		c.moveTo(x-n, y)
	case "E":
		c.moveTo(0, y+n)
	case "F":
		c.moveTo(0, y-n)
	case "G", "`":
		c.moveTo(n-1, y)
	case "d":
		c.moveTo(x, n-1)
	case "H", "f":
		c.moveTo(second-1, n-1)
	case "I":
		c.tab(n)
	case "Z":
		c.moveTo(((x+tabWidth-1)/tabWidth-n)*tabWidth, y)
	case "J":
		return c.eraseInDisplay(args[0])
	case "K":
		c.eraseInLine(args[0])
	case "X":
		c.erase(y, x, x+n)
	case "@":
		c.shiftCells(n)
	case "P":
		c.shiftCells(-n)
	case "L", "M":
		if name == "M" {
			n = -n
		}
		if c.top <= y && y < c.bottom {
			c.shiftRows(y, n)
			c.moveTo(0, y)
		}
	case "S":
		c.shiftRows(c.top, -n)
	case "T":
		c.shiftRows(c.top, n)
	case "b":
		for range n {
			c.character(c.last)
		}
	case "m":
		c.pen.apply(args)
	case "r":
		if bottom := cmp.Or(second, c.size.Rows); n < bottom && bottom <= c.size.Rows {
			c.top, c.bottom = n-1, bottom
			c.moveTo(0, 0)
		}
	case "s":
		c.saveCursor()
	case "u":
		c.restoreCursor()
	case "g":
	case "!p":
		c.softReset()
		return c.generation != Windows11v24H2
	case "h", "l", "?h", "?l":
		handled = true
		for _, mode := range args {
			handled = c.setMode(name[0] == '?', mode, strings.HasSuffix(name, "h")) && handled
		}
		return handled
	default:
		return c.answer(name, args[0])
	}
	return true
}

func (c *console) setMode(private bool, mode int, on bool) (handled bool) {
	old := c.generation == Windows10
	if !private {
		if handled = mode == 4 && c.generation == Windows11v24H2; handled {
			c.insert = on
		}
		return handled
	}
	switch mode {
	case 1:
		c.appCursor = on
		return old
	case 3, 6, 40:
	case 7:
		c.noWrap = !on && !old
		return !old
	case 12:
		return c.generation != Windows11v24H2
	case 1000, 1002, 1003, 1005, 1006, 1007:
		return old
	case 25:
		c.cursorHidden, c.changed = !on, true
	case 1004:
		return c.generation == Windows11v24H2 && !on
	case 1049:
		c.switchScreen(on)
	default:
		return false
	}
	return true
}

// answer replies to a query that the console knows.
func (c *console) answer(name string, arg int) (handled bool) {
	switch {
	case name == "n" && arg == 6:
		c.reply(fmt.Sprintf("\x1b[%d;%dR", c.cursor.Y+1, c.cursor.X+1))
	case name == "c" && c.generation == Windows11v24H2:
		c.reply("\x1b[?61;6;7;21;22;23;24;28;32;42c")
	case name == "c":
		c.reply("\x1b[?1;0c")
	case c.generation == Windows10:
		return false
	case name == "n" && arg == 5:
		c.reply("\x1b[0n")
	case name == ">c":
		c.reply("\x1b[>0;10;1c")
	default:
		return false
	}
	return true
}
