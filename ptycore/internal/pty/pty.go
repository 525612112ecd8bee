// Package pty starts a program on a terminal of this machine: a Unix PTY or a Windows
// pseudoconsole. Both are a [Terminal], and show as much as their system can tell.
package pty

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/spawn"
)

// A Terminal is a ptycore.Terminal, which has the contract of those methods, whose
// program is a process of this machine.
type Terminal interface {
	Read(p []byte) (int, error)
	WriteContext(ctx context.Context, p []byte) (int, error)
	Resize(size spawn.Size) error
	Signal(name string) error
	Wait() spawn.Exit
	Hangup(grace time.Duration) error

	PID() int
	Prober
}

// A Prober shows what a terminal is doing. With each state comes the amount of
// output that must have been read for that state to be current.
type Prober interface {
	// Probe returns all that the system shows.
	Probe() (state turn.TTYState, output int64)

	// ReadTermios returns only what costs next to nothing: the line discipline, and
	// whether input lies unread.
	ReadTermios() (state turn.TTYState, output int64)

	// Working reports whether the foreground is on a processor. It is slow, and is
	// for where Probe does not tell.
	Working() bool

	// Foreground returns the program that has the terminal and waits, if the system tells.
	Foreground() (proc.Program, bool)

	// LineLimit returns how much of a line the kernel is sure to hold, and the key, if
	// there is one, that hands a program the line so far.
	LineLimit() (bytes int, eof string)

	// LineEnd returns what ends a line that the kernel collects.
	LineEnd() string

	// FlushForSignalKey discards unread input if p is a key that would, as Ctrl-C is.
	FlushForSignalKey(p []byte)

	// Quirks returns how the terminal changes what programs print.
	Quirks() Quirks
}

// posixLineBytes is safely below MAX_CANON.
const posixLineBytes = 1000

// Opaque is the Prober of a terminal that shows nothing.
type Opaque struct{}

// Probe implements [Prober].
func (Opaque) Probe() (turn.TTYState, int64) { return turn.TTYState{}, 0 }

// ReadTermios implements [Prober].
func (Opaque) ReadTermios() (turn.TTYState, int64) { return turn.TTYState{}, 0 }

// Working implements [Prober].
func (Opaque) Working() bool { return false }

// Foreground implements [Prober].
func (Opaque) Foreground() (proc.Program, bool) { return proc.Program{}, false }

// LineLimit implements [Prober].
func (Opaque) LineLimit() (int, string) { return posixLineBytes, "" }

// LineEnd implements [Prober].
func (Opaque) LineEnd() string { return "\n" }

// FlushForSignalKey implements [Prober].
func (Opaque) FlushForSignalKey([]byte) {}

// Quirks implements [Prober].
func (Opaque) Quirks() Quirks { return Quirks{} }
