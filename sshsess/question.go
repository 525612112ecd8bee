package sshsess

import (
	"context"
	"errors"
	"unicode/utf8"
)

// maxAnswer is more than any server takes. The rest of a line is dropped.
const maxAnswer = 8 << 10

var errInterrupted = errors.New("it was interrupted")

// A question is a secret that is being typed.
type question struct {
	typed    []byte
	err      error
	answered chan struct{}
}

// ask shows a question, and waits for a line of input, which it does not echo.
func (t *Terminal) ask(ctx context.Context, text string) (string, error) {
	q := &question{answered: make(chan struct{})}
	t.print(text)
	defer t.print("\n")
	t.setState(func() { t.question = q })
	select {
	case <-q.answered:
		return string(q.typed), q.err
	case <-ctx.Done():
		t.setState(func() { t.question = nil })
		return "", context.Cause(ctx)
	}
}

// setState calls set under the lock, to set the question or the program. It then
// wakes blocked writers, and lets Open return.
func (t *Terminal) setState(set func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	set()
	close(t.changed)
	t.changed = make(chan struct{})
	t.setReady()
}

// editAnswer edits the answer with keys as a terminal would, and returns how many it
// took. The caller holds t.mu.
func (t *Terminal) editAnswer(keys []byte) (taken int) {
	const ctrlC, ctrlD, ctrlU, del = 0x03, 0x04, 0x15, 0x7f
	skipLF := t.skipLF
	if t.skipLF = false; skipLF && keys[0] == '\n' {
		return 1
	}
	if t.question == nil && t.program == nil && keys[0] == ctrlC {
		t.cancel()
		return 1
	}
	for q := t.question; t.question != nil && taken < len(keys); taken++ {
		switch key := keys[taken]; {
		case key == ctrlC, key == ctrlD && len(q.typed) == 0:
			q.err = errInterrupted
			fallthrough
		case key == '\r', key == '\n':
			t.question, t.skipLF = nil, key == '\r'
			close(q.answered)
		case key == del, key == '\b':
			_, size := utf8.DecodeLastRune(q.typed)
			q.typed = q.typed[:len(q.typed)-size]
		case key == ctrlU:
			q.typed = nil
		case len(q.typed) < maxAnswer:
			q.typed = append(q.typed, key)
		}
	}
	return taken
}
