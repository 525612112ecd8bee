package ptycore

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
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
	// after the program has ended by itself, and keeps reading meanwhile. If the
	// error has a method Retry() error, a later Close calls that, under the same rule.
	Hangup(grace time.Duration) error
}

// A remoteTerminal is one from Options.Start that can help to tell turns.
type remoteTerminal interface {
	// Nonce returns the secret in the remote shell's marks, or "" if it gets no hook.
	Nonce() string

	// Sight is as a Prober's Probe. It shows something only before the remote program
	// runs: while the terminal connects, or asks for a password.
	Sight() (state turn.TTYState, output int64)
}

// proberOf returns what shows the state of a terminal.
func proberOf(term Terminal) pty.Prober {
	switch term := term.(type) {
	case pty.Prober:
		return term
	case remoteTerminal:
		return remoteProber{remoteTerminal: term}
	}
	return pty.Opaque{}
}

type remoteProber struct {
	pty.Opaque
	remoteTerminal
}

func (p remoteProber) Probe() (turn.TTYState, int64)       { return p.Sight() }
func (p remoteProber) ReadTermios() (turn.TTYState, int64) { return p.Sight() }
