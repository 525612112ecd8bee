package attach

import (
	"bytes"
	"fmt"
	"time"
)

// The keys that detach, and that go to the picker. With Alt held too, each is typed instead.
const (
	KeyName       = "Ctrl-]"
	PickerKeyName = "Ctrl-^"
)

const (
	esc       = 0x1b
	detachKey = 0x1d
	pickerKey = 0x1e

	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

	// pasteGap is the silence after which a paste whose end was lost is over.
	pasteGap = time.Second
)

// A keyFilter finds those two keys in what a terminal sends. In a bracketed paste
// their bytes are only text.
type keyFilter struct {
	pasting  bool
	recent   []byte // from the last ESC on, since a paste's bracket may come in pieces
	lastRead time.Time
}

// feed takes what one read gave. It returns the keys that are for the session,
// and errDetached or errSwitched if it is to be left after them. What follows is dropped.
func (f *keyFilter) feed(p []byte, now time.Time) (keys []byte, leave error) {
	f.pasting, f.lastRead = f.pasting && now.Sub(f.lastRead) < pasteGap, now
	for len(p) > 0 {
		switch {
		case f.pasting:
		case isDetachKey(p):
			return keys, errDetached
		case isPickerKey(p):
			return keys, errSwitched
		case bytes.HasPrefix(p, []byte{esc, detachKey}), bytes.HasPrefix(p, []byte{esc, pickerKey}):
			p = p[1:]
		}
		f.trackPaste(p[0])
		keys, p = append(keys, p[0]), p[1:]
	}
	return keys, nil
}

func (f *keyFilter) trackPaste(b byte) {
	if b == esc {
		f.recent = f.recent[:0]
	}
	if len(f.recent) <= len(pasteStart) {
		f.recent = append(f.recent, b)
		f.pasting = string(f.recent) == pasteStart || f.pasting && string(f.recent) != pasteEnd
	}
}

func isDetachKey(p []byte) bool { return p[0] == detachKey || isEncodedKey(p, ']', ctrl) }

// isPickerKey also takes Ctrl-6, for which terminals send the same byte.
func isPickerKey(p []byte) bool {
	return p[0] == pickerKey || isEncodedKey(p, '6', ctrl) || isEncodedKey(p, '6', ctrlShift) || isEncodedKey(p, '^', ctrlShift)
}

// Modifiers, as escape sequences number them.
const ctrl, ctrlShift = 5, 6

// isEncodedKey reports whether p starts with an escape sequence for a key.
//
// A session's requests for other encodings never reach the terminal, but an
// earlier program may have left one on: the kitty protocol, where Caps Lock adds
// 64 to the modifiers and Num Lock 128, or xterm's modifyOtherKeys.
func isEncodedKey(p []byte, key rune, modifiers int) bool {
	if !bytes.HasPrefix(p, []byte("\x1b[")) {
		return false
	}
	for _, locks := range []int{0, 64, 128, 192} {
		if bytes.HasPrefix(p, fmt.Appendf(nil, "\x1b[%d;%du", key, modifiers+locks)) {
			return true
		}
	}
	return bytes.HasPrefix(p, fmt.Appendf(nil, "\x1b[27;%d;%d~", modifiers, key))
}
