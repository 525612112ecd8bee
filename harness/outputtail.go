package harness

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
)

// A stderrTail keeps the end of a program's stderr, for an error message.
type stderrTail struct {
	mu   sync.Mutex
	text []byte
}

func (w *stderrTail) Write(p []byte) (int, error) {
	const keep = 600
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, p...)
	w.text = w.text[max(0, len(w.text)-keep):]
	return len(p), nil
}

func (w *stderrTail) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return oneLine(string(w.text))
}

// oneLine makes another program's output safe for a message: short, and with no control characters.
func oneLine(text string) string {
	const limit = 2000
	return strings.Join(strings.FieldsFunc(fmt.Sprintf("%.*s", limit, text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// A tailWriter passes a stream on and keeps its end, which is where a command says
// why it failed.
type tailWriter struct {
	io.Writer
	last []byte
}

func (w *tailWriter) Write(p []byte) (int, error) {
	const keep = 4 << 10
	w.last = append(w.last[max(0, len(w.last)-keep):], p...)
	return w.Writer.Write(p)
}
