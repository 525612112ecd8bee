package attach

import (
	"bytes"
	"time"
)

// KeyName names the key that detaches. With Alt held too, it is typed instead.
const KeyName = "Ctrl-]"

const (
	esc       = 0x1b
	detachKey = 0x1d

	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

	// pasteGap is the silence after which a paste whose end was lost is over.
	pasteGap = time.Second
)

// A keyFilter finds the detach key in what a terminal sends. In a bracketed paste
// the key's byte is only text.
type keyFilter struct {
	pasting  bool
	recent   []byte // from the last ESC on, since a paste's bracket may come in pieces
	lastRead time.Time
}

// feed takes what one read gave. It returns the keys that are for the session,
// and whether to detach after them.
func (f *keyFilter) feed(p []byte, now time.Time) (keys []byte, detach bool) {
	f.pasting, f.lastRead = f.pasting && now.Sub(f.lastRead) < pasteGap, now
	for len(p) > 0 {
		switch {
		case f.pasting:
		case isDetachKey(p):
			return keys, true
		case bytes.HasPrefix(p, []byte{esc, detachKey}):
			p = p[1:]
		}
		f.trackPaste(p[0])
		keys, p = append(keys, p[0]), p[1:]
	}
	return keys, false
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

// isDetachKey reports whether p starts with the detach key.
//
// A session's requests for other encodings never reach the terminal, but an
// earlier program may have left one on: the kitty protocol, where Caps Lock adds
// 64 to the modifiers and Num Lock 128, or xterm's modifyOtherKeys.
func isDetachKey(p []byte) bool {
	if p[0] == esc {
		for _, form := range []string{"[93;5u", "[93;69u", "[93;133u", "[93;197u", "[27;5;93~"} {
			if bytes.HasPrefix(p[1:], []byte(form)) {
				return true
			}
		}
	}
	return p[0] == detachKey
}
