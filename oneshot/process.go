package oneshot

import (
	"context"
	"io"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// A Process is a command that can run once, on this machine or another.
type Process interface {
	// Start starts the command. ctx bounds only the start. A nil stdin is
	// empty; otherwise the command's input ends when stdin does. stdout and
	// stderr may be written to at the same time, each from one goroutine.
	// After an error nothing runs, and no other method is called.
	Start(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error

	// Wait blocks until the command has ended and its output is written, and
	// releases what Start took. It waits neither for stdin to end nor, beyond a
	// moment, for a background process that holds the output open. An error
	// means that the command was lost, as with its connection, and so has no
	// exit code. Wait is called once.
	Wait() (spawn.Exit, error)

	// End asks the command and all that it started to stop, kills what is left
	// after grace, and returns when they are gone. It makes Wait return, and
	// may be called during Wait or after it.
	End(grace time.Duration) error
}
