package ptycore

import (
	"context"
	"strings"
	"time"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
)

// escapeGap keeps Escape and the next key from reading as one Alt key.
const escapeGap = 50 * time.Millisecond

// key returns the bytes of a key whose name has been checked, as the program has
// asked for them to be.
func (s *Session) key(name string) string {
	key, _ := vt.Key(name, s.tracker.state().Modes)
	return string(key)
}

func (w *inputWriter) keys(ctx context.Context) error {
	for len(w.keysLeft) > 0 {
		key := w.session.key(w.keysLeft[0])
		if err := w.press(ctx, key); err != nil {
			return err
		}
		if w.keysLeft = w.keysLeft[1:]; len(w.keysLeft) > 0 {
			if key == "\x1b" {
				time.Sleep(escapeGap)
			}
			w.next(ctx)
		}
	}
	return nil
}

// press gives keystrokes as they are.
func (w *inputWriter) press(ctx context.Context, keys string) error {
	// The keys that signal also empty the input queue, so nothing is left of them.
	w.listening = w.listening || isSignalKey(keys)
	event := turn.InputEvent{Keys: keys}
	if w.seen.TTY.Discipline.Echoes() && (keys == "\r" || !isKeystrokes(keys)) {
		event.KernelEcho = strings.ReplaceAll(keys, "\r", "\n")
	}
	return w.write(ctx, event, keys)
}

// enter presses Enter once the text before it has been taken, because a program
// may read an Enter within a burst as part of a paste. It presses nothing if the
// text alone has ended the command, as q ends a pager, or was the one key that a
// question took.
func (w *inputWriter) enter(ctx context.Context, promptsBefore int, oneKey bool) error {
	before := w.seen.TTY
	patience := firstPatience
	if w.seen.TTY.Waiting() { // The kernel will tell when it listens again.
		patience = nextPatience
	}
	seen, listening := w.session.waitUntilReading(ctx, patience)
	// Where the kernel shows no read, a return to whole lines shows that the key was taken.
	tookKey := before.Wait == turn.Reading || before.Wait == turn.Unseen && before.Discipline.Keys() && seen.TTY.Discipline.Lines()
	oneKey = oneKey && tookKey && !w.seen.FullScreen && !w.seen.BracketedPaste
	w.seen.TTY, w.listening = seen.TTY, listening || w.listening && seen.TTY.Wait == turn.Unseen
	if now := w.session.tracker.state(); now.Shell.Prompts != promptsBefore || now.Exited || oneKey && now.LineEnded {
		return nil
	}
	return w.press(ctx, "\r")
}

// isKeystrokes reports whether text is keys written out, such as "\x03" or "\x1b[A".
func isKeystrokes(text string) bool {
	const longestKey = 8
	return text != "" && (text[0] == '\x1b' && len(text) <= longestKey ||
		!strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsControl(r) || r == '\n' }))
}
