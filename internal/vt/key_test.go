package vt

import (
	"strings"
	"testing"
)

func TestKeys(t *testing.T) {
	for name, want := range map[string]string{
		"j": "j", "J": "J", "中": "中", "-": "-", "^": "^", "Enter": "\r", "ESCAPE": "\x1b", "Space": " ", "BSpace": "\x7f",
		"Tab": "\t", "BTab": "\x1b[Z", "S-Tab": "\x1b[Z", "Up": "\x1b[A", "Home": "\x1b[H", "DC": "\x1b[3~", "pgdn": "\x1b[6~",
		"F1": "\x1bOP", "F5": "\x1b[15~", "f12": "\x1b[24~", "S-F3": "\x1b[1;2R", "C-M-S-Left": "\x1b[1;8D", "C-DC": "\x1b[3;5~",
		"C-c": "\x03", "c-C": "\x03", "^D": "\x04", "^^": "\x1e", "C-\\": "\x1c", "C-Space": "\x00", "C--": "\x1f", "C-?": "\x7f",
		"M-x": "\x1bx", "M--": "\x1b-", "M-C-a": "\x1b\x01", "M-Enter": "\x1b\r", "S-a": "A",
	} {
		if got, err := Key(name, Modes{}); string(got) != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestKeysHonourApplicationCursorMode(t *testing.T) {
	for name, want := range map[string]string{"Up": "\x1bOA", "End": "\x1bOF", "C-Up": "\x1b[1;5A", "PgUp": "\x1b[5~"} {
		if got, _ := Key(name, Modes{AppCursor: true}); string(got) != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestUnknownKeysAreRefused(t *testing.T) {
	for name, want := range map[string]string{
		"": "one character", "hello": "each character", "F13": "F1 to F12", "C-": "unknown key", "Ctrl-C": "C-, M- and S-", "\xff": "unknown key", "C-中": "no code",
	} {
		if _, err := Key(name, Modes{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want a mention of %q", name, err, want)
		}
	}
}
