package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode"
)

// hangUpTime is how long a program gets to leave by itself once its input has ended.
const hangUpTime = 300 * time.Millisecond

// A pipeConn is a program's stdin and stdout as a connection. Once that has exited, a read
// fails with its last words.
type pipeConn struct {
	*io.PipeReader
	input *io.PipeWriter

	// The program's ends.
	stdin  *io.PipeReader
	stdout *io.PipeWriter
	stderr lastWords

	kill func()
	gone chan struct{}
}

func newPipeConn(kill func()) *pipeConn {
	c := &pipeConn{kill: kill, gone: make(chan struct{})}
	c.stdin, c.input = io.Pipe()
	c.PipeReader, c.stdout = io.Pipe()
	return c
}

func (c *pipeConn) Write(p []byte) (int, error) { return c.input.Write(p) }

// exited is called once the program has.
func (c *pipeConn) exited(err error) {
	if words := c.stderr.String(); words != "" {
		err = errors.New(words)
	}
	err = cmp.Or(err, errors.New("the far side hung up"))
	c.stdout.CloseWithError(err)
	c.stdin.CloseWithError(err)
	close(c.gone)
}

// Close ends the program's input, and soon after the program.
func (c *pipeConn) Close() error {
	c.input.Close()
	c.PipeReader.Close()
	select {
	case <-c.gone:
	case <-time.After(hangUpTime):
	}
	c.kill()
	return nil
}

// lastWords keeps the end of what is written to it, for a message.
type lastWords struct {
	mu   sync.Mutex
	text []byte
}

func (w *lastWords) Write(p []byte) (int, error) {
	const keep = 600
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, p...)
	w.text = w.text[max(0, len(w.text)-keep):]
	return len(p), nil
}

func (w *lastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return oneLine(string(w.text))
}

// oneLine makes another program's words safe for a message.
func oneLine(text string) string {
	const limit = 2000
	return strings.Join(strings.FieldsFunc(fmt.Sprintf("%.*s", limit, text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
