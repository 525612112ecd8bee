package vt

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Modifiers, as xterm numbers them.
const (
	shift = 1 << iota
	meta
	ctrl
)

// Key returns what an xterm sends for a key, given by its name in tmux or as
// one character.
func Key(name string, modes Modes) ([]byte, error) {
	base, mods := cutModifiers(name)
	lower := strings.ToLower(base)
	if number, final := functionKey(lower); final != 0 {
		switch {
		case mods != 0:
			return fmt.Appendf(nil, "\x1b[%d;%d%c", number, mods+1, final), nil
		case final == '~':
			return fmt.Appendf(nil, "\x1b[%d~", number), nil
		case modes.AppCursor || final >= 'P':
			return []byte{esc, 'O', final}, nil
		}
		return []byte{esc, '[', final}, nil
	}
	var b []byte
	if mods&meta != 0 {
		b = append(b, esc)
	}
	if lower == "btab" || lower == "tab" && mods&shift != 0 {
		return append(b, "\x1b[Z"...), nil
	}
	r, named := characterKey(lower)
	if !named {
		if utf8.RuneCountInString(base) != 1 || !utf8.ValidString(base) {
			return nil, fmt.Errorf("unknown key %q: a key is one character or Enter, Escape, Tab, BTab, BSpace, Space, "+
				"Up, Down, Left, Right, Home, End, PageUp, PageDown, Insert, Delete or F1 to F12, "+
				"with any of the prefixes C-, M- and S-; for text, give each character as a key", name)
		}
		r, _ = utf8.DecodeRuneInString(base)
	}
	if mods&shift != 0 {
		r = unicode.ToUpper(r)
	}
	if mods&ctrl != 0 {
		var ok bool
		if r, ok = withControl(r); !ok {
			return nil, fmt.Errorf("a terminal has no code for the key %q: C- goes with a letter, a named key or one of @[\\]^_?/-", name)
		}
	}
	return utf8.AppendRune(b, r), nil
}

func cutModifiers(name string) (base string, mods int) {
	for {
		if len(name) > 1 && name[0] == '^' {
			name, mods = name[1:], mods|ctrl
			continue
		}
		prefix, rest, _ := strings.Cut(name, "-")
		bit := strings.Index("smc", strings.ToLower(prefix))
		if len(prefix) != 1 || bit < 0 || rest == "" {
			return name, mods
		}
		name, mods = rest, mods|1<<bit
	}
}

// functionKey returns the parts of a key's sequence, or zeros.
func functionKey(name string) (number int, final byte) {
	switch name {
	case "up":
		return 1, 'A'
	case "down":
		return 1, 'B'
	case "right":
		return 1, 'C'
	case "left":
		return 1, 'D'
	case "end":
		return 1, 'F'
	case "home":
		return 1, 'H'
	case "f1", "f2", "f3", "f4":
		return 1, 'P' + name[1] - '1'
	case "ic", "insert":
		return 2, '~'
	case "dc", "delete":
		return 3, '~'
	case "ppage", "pageup", "pgup":
		return 5, '~'
	case "npage", "pagedown", "pgdn":
		return 6, '~'
	}
	for i, number := range []int{15, 17, 18, 19, 20, 21, 23, 24} {
		if name == fmt.Sprint("f", i+5) {
			return number, '~'
		}
	}
	return 0, 0
}

func characterKey(name string) (r rune, ok bool) {
	switch name {
	case "enter", "return":
		return '\r', true
	case "escape", "esc":
		return esc, true
	case "tab":
		return '\t', true
	case "bspace", "backspace":
		return del, true
	case "space":
		return ' ', true
	}
	return 0, false
}

func withControl(r rune) (code rune, ok bool) {
	switch {
	case r == del:
		return '\b', true
	case r < ' ', '@' <= r && r <= '~':
		return r & 0x1f, true
	case r == ' ', r == '2':
		return 0, true
	case '3' <= r && r <= '7':
		return esc + r - '3', true
	case r == '?', r == '8':
		return del, true
	case r == '/', r == '-':
		return 0x1f, true
	}
	return 0, false
}
