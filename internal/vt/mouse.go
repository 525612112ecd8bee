package vt

import (
	"fmt"
	"slices"
	"unicode/utf8"
)

// A MouseEvent is what a person did with the mouse, at a cell that counts from 0.
type MouseEvent struct {
	Action    string // press, release or move
	Button    string // left, middle, right, wheel-up or wheel-down; empty for a move with none held
	Row, Col  int
	Alt, Ctrl bool
}

// Mouse returns an event as xterm reports it, or nothing if the modes do not ask for it
// or their encoding has no room for its cell.
func Mouse(e MouseEvent, modes Modes) ([]byte, error) {
	const noButton, alt, ctrl, motion, wheel = 3, 8, 16, 32, 64
	code, known := map[string]int{"left": 0, "middle": 1, "right": 2, "": noButton, "wheel-up": wheel, "wheel-down": wheel + 1}[e.Button]
	// Each tracking mode reports all that those before it do.
	least, isAction := map[string]uint16{"press": 9, "release": 1000, "move": 1002}[e.Action]
	switch {
	case !known || !isAction || min(e.Row, e.Col) < 0,
		code == noButton && e.Action != "move", code >= wheel && e.Action != "press":
		return nil, fmt.Errorf("a mouse cannot %.20q the button %.20q at row %d, column %d", e.Action, e.Button, e.Row, e.Col)
	case code == noButton:
		least = 1003
	case code >= wheel:
		least = 1000
	}
	if modes.Mouse < least {
		return nil, nil
	}

	final := 'M'
	switch isSGR := slices.Contains([]uint16{1006, 1016}, modes.MouseEncoding); {
	case e.Action == "move":
		code += motion
	case e.Action == "release" && isSGR:
		final = 'm'
	case e.Action == "release":
		code = noButton
	}
	if e.Alt && modes.Mouse != 9 {
		code += alt
	}
	if e.Ctrl && modes.Mouse != 9 {
		code += ctrl
	}
	return encodeMouse(modes.MouseEncoding, code, e.Col+1, e.Row+1, final), nil
}

func encodeMouse(encoding uint16, code, x, y int, final rune) []byte {
	const offset, mostInByte, mostInUTF8 = ' ', 223, 2015
	switch {
	case encoding == 1006:
		return fmt.Appendf(nil, "\x1b[<%d;%d;%d%c", code, x, y, final)
	case encoding == 1016: // in pixels: the middle of the cell
		return fmt.Appendf(nil, "\x1b[<%d;%d;%d%c", code, x*cellWidth-cellWidth/2, y*cellHeight-cellHeight/2, final)
	case encoding == 1015:
		return fmt.Appendf(nil, "\x1b[%d;%d;%dM", code+offset, x, y)
	case encoding == 1005 && max(x, y) <= mostInUTF8:
		return utf8.AppendRune(utf8.AppendRune([]byte{esc, '[', 'M', byte(code + offset)}, rune(x+offset)), rune(y+offset))
	case max(x, y) <= mostInByte:
		return []byte{esc, '[', 'M', byte(code + offset), byte(x + offset), byte(y + offset)}
	}
	return nil
}
