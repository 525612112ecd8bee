package vt

import "fmt"

// DEC private modes.
const (
	modeAppCursor  = 1
	modeOrigin     = 6
	modeWrap       = 7
	modeCursor     = 25
	modeKeypad     = 66
	modeFocus      = 1004
	modeSaveCursor = 1048
	modeAltScreen  = 1049
	modePaste      = 2004
)

func isAltScreen(mode uint16) bool { return mode == 47 || mode == 1047 || mode == modeAltScreen }

// Modes are the settings that a program has made in its terminal. The zero
// value is a terminal that has just been reset.
type Modes struct {
	AltScreen      bool
	AppCursor      bool
	BracketedPaste bool
	AppKeypad      bool
	CursorHidden   bool
	FocusEvents    bool
	Mouse          uint16 // the tracking mode: 0, 9, 1000, 1002 or 1003
	MouseEncoding  uint16 // 0, 1005, 1006, 1015 or 1016
	CursorShape    uint16 // as in DECSCUSR; 0 is the terminal's own
}

// flag returns the field for a mode that is simply on or off, or nil.
func (m *Modes) flag(mode uint16) *bool {
	switch {
	case isAltScreen(mode):
		return &m.AltScreen
	case mode == modeAppCursor:
		return &m.AppCursor
	case mode == modeKeypad:
		return &m.AppKeypad
	case mode == modeFocus:
		return &m.FocusEvents
	case mode == modePaste:
		return &m.BracketedPaste
	}
	return nil
}

// choice returns the field for a mode that excludes its siblings, or nil.
func (m *Modes) choice(mode uint16) *uint16 {
	switch mode {
	case 9, 1000, 1002, 1003:
		return &m.Mouse
	case 1005, 1006, 1015, 1016:
		return &m.MouseEncoding
	}
	return nil
}

func (m *Modes) set(mode uint16, on bool) {
	switch flag, choice := m.flag(mode), m.choice(mode); {
	case mode == modeCursor:
		m.CursorHidden = !on
	case flag != nil:
		*flag = on
	case choice != nil && on:
		*choice = mode
	case choice == &m.Mouse, choice != nil && *choice == mode:
		*choice = 0
	}
}

func (m *Modes) get(mode uint16) (on, known bool) {
	if flag := m.flag(mode); flag != nil {
		return *flag, true
	}
	if choice := m.choice(mode); choice != nil {
		return *choice == mode, true
	}
	return !m.CursorHidden, mode == modeCursor
}

// appendChanges appends the sequences that take a terminal from one set of
// modes to another, except for the choice of screen.
func appendChanges(b []byte, from, to Modes) []byte {
	for _, turnOn := range []bool{false, true} { // turning one mouse mode off ends them all
		for _, mode := range []uint16{modeAppCursor, modeFocus, modePaste, 9, 1000, 1002, 1003, 1005, 1006, 1015, 1016, modeCursor} {
			was, _ := from.get(mode)
			if on, _ := to.get(mode); on != was && on == turnOn {
				b = appendMode(b, mode, on)
			}
		}
	}
	if to.AppKeypad && !from.AppKeypad {
		b = append(b, "\x1b="...)
	} else if from.AppKeypad && !to.AppKeypad {
		b = append(b, "\x1b>"...)
	}
	if from.CursorShape != to.CursorShape {
		b = fmt.Appendf(b, "\x1b[%d q", to.CursorShape)
	}
	return b
}

func appendMode(b []byte, mode uint16, on bool) []byte {
	if on {
		return fmt.Appendf(b, "\x1b[?%dh", mode)
	}
	return fmt.Appendf(b, "\x1b[?%dl", mode)
}

// interrupt ends a sequence or a synchronised update that was cut short.
const interrupt = "\x18\x1b[?2026l"

// plainDrawing resets the pen, the character sets, insert mode and wrapping.
const plainDrawing = "\x1b[0m\x1b(B\x1b)B\x0f\x1b[4l\x1b[?7h"

// Restore returns the bytes that put a terminal left in these modes back to
// normal. What it shows stays, unless that is the alternate screen.
func Restore(modes Modes) []byte {
	b := []byte(interrupt)
	if modes.AltScreen {
		b = appendMode(b, modeAltScreen, false)
	}
	b = append(b, "\x1b7\x1b[r\x1b8"+plainDrawing...) // resetting the region moves the cursor
	return appendChanges(b, modes, Modes{})
}
