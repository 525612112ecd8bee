package ptycore

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// A Terminal is a program running on a terminal: a Unix PTY, a Windows
// pseudoconsole, or one on another machine. A session calls Read and then Wait
// from one goroutine, and the other methods from any.
type Terminal interface {
	// Read returns the program's output. It returns an error, normally io.EOF,
	// only when the program has ended and everything it wrote has been read.
	Read(p []byte) (int, error)

	// WriteContext types p. It blocks while the program takes no input, until
	// ctx is done or the program ends, and returns how much was taken.
	WriteContext(ctx context.Context, p []byte) (int, error)

	// Resize tells the program its new size.
	Resize(size spawn.Size) error

	// Signal sends a signal, named like "SIGINT", to the foreground. The error
	// for a signal that the terminal lacks wraps errors.ErrUnsupported.
	Signal(name string) error

	// Wait blocks until the program has ended, and says how.
	Wait() spawn.Exit

	// Hangup ends the program and everything it started, by force after grace,
	// and returns when they are gone. A session calls it exactly once, perhaps
	// after the program has ended by itself, and keeps reading meanwhile.
	Hangup(grace time.Duration) error
}

// A localTerminal is a Terminal whose program is a process of this machine.
type localTerminal interface {
	Terminal
	pid() int
}
