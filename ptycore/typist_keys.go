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

func (t *typist) keys(ctx context.Context, names []string) error {
	s := t.session
	t.look(ctx, 0)
	for i, name := range names {
		s.mu.Lock()
		key, _ := vt.Key(name, s.scanner.Modes())
		s.mu.Unlock()
		if err := t.press(ctx, string(key)); err != nil {
			return err
		}
		if t.left = len(names) - i - 1; t.left > 0 {
			if string(key) == "\x1b" {
				time.Sleep(escapeGap)
			}
			t.next(ctx)
		}
	}
	return nil
}

// press gives keystrokes as they are.
func (t *typist) press(ctx context.Context, keys string) error {
	s := t.session
	// The keys that signal also empty the input queue, so nothing is left of them.
	t.listens = t.listens || keys == "\x03" || keys == "\x1a" || keys == "\x1c"
	t.begin(false, keys == "\r", func(offset int64) {
		s.input.escaped = keys == "\x1b"
		if t.seen.Sight.Discipline.Echoes() && (keys == "\r" || !isKeystrokes(keys)) {
			s.echo.ExpectExact(offset, strings.ReplaceAll(keys, "\r", "\n"))
		}
	})
	return t.write(ctx, keys)
}

// enter presses Enter once the text before it has been taken, because a program
// may read an Enter within a burst as part of a paste. It presses nothing if the
// text alone has ended the command, as q ends a pager, or was the one key that a
// question took.
func (t *typist) enter(ctx context.Context, commandsBefore int, oneKey bool) error {
	oneKey = oneKey && t.seen.Sight.Wait == turn.Reading && !t.seen.FullScreen && !t.seen.Editing
	patience := firstPatience
	if t.seen.Sight.Waiting() { // The kernel will tell when it listens again.
		patience = nextPatience
	}
	seen, listens := t.session.settle(ctx, patience)
	t.seen.Sight, t.listens = seen.Sight, listens || t.listens && seen.Sight.Wait == turn.Unseen
	if t.commands() != commandsBefore || !t.session.live() || oneKey && t.lineEnded() {
		return nil
	}
	return t.press(ctx, "\r")
}

// isKeystrokes reports whether text is keys written out, such as "\x03" or "\x1b[A".
func isKeystrokes(text string) bool {
	const longestKey = 8
	return text != "" && (text[0] == '\x1b' && len(text) <= longestKey ||
		!strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsControl(r) || r == '\n' }))
}
