package ptycore

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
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

// A visibleTerminal is one that this machine's kernel runs. With each sight
// comes the amount of output that must be read for it to be current.
type visibleTerminal interface {
	probe() (sight turn.Sight, output int64)
	glance() (sight turn.Sight, output int64) // only what every Unix shows
	working() bool                            // slow, and for a glance only
	eofChar() byte
	clearWay(p []byte) // discards unread input, if p is a key that would
}

// A paintingTerminal sends text as frames of a screen that it keeps.
type paintingTerminal interface {
	// lags reports whether it lets a mark overtake the text of the current frame.
	lags() bool
}

// A remoteTerminal is one from Options.Start that can help to tell turns.
type remoteTerminal interface {
	// Nonce returns that of the hook which it gives its shell, if it gives one.
	Nonce() string

	// Sight is as a visibleTerminal's. It shows something only while the terminal
	// itself has the word: when it connects, or asks for a password.
	Sight() (sight turn.Sight, output int64)
}
