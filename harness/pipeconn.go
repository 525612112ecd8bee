package harness

import (
	"cmp"
	"errors"
	"io"
	"time"
)

// hangUpTime is how long a program gets to leave by itself once its input has ended.
const hangUpTime = 300 * time.Millisecond

// A pipeConn is a program's stdin and stdout as a connection. Once that has exited, a read
// fails with the end of its stderr.
type pipeConn struct {
	*io.PipeReader
	input *io.PipeWriter

	// The program's ends.
	stdin  *io.PipeReader
	stdout *io.PipeWriter
	stderr stderrTail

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
