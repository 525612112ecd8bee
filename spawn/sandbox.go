package spawn

import (
	"errors"
	"fmt"
	"slices"
)

// ErrSandboxUnavailable means that a program was not started, because it could
// not be confined as asked.
var ErrSandboxUnavailable = errors.New("the sandbox is unavailable")

// A Mode says what a program may write to.
type Mode string

// The modes, from the narrowest to the widest.
const (
	ReadOnly       Mode = "read-only"
	WorkspaceWrite Mode = "workspace-write"
	FullAccess     Mode = "danger-full-access" // no sandbox
)

// An Enforcement says how much of a Mode holds.
type Enforcement string

// The degrees of enforcement.
const (
	Full       Enforcement = "full"
	Partial    Enforcement = "partial" // files are protected, but other programs' sockets are in reach
	Unenforced Enforcement = "none"
)

// A Confiner keeps programs, and all that they start, from writing where they
// must not. It is used from any number of goroutines.
type Confiner interface {
	// Check says how well the confiner works on this machine, or why it does
	// not. One that wraps programs in another should try that here, so that its
	// failure is never taken for a command's.
	Check() (Enforcement, error)

	// Confine starts spec so that it can write only to the given files and
	// folders. It does so by calling start, at most once: with a Spec that wraps
	// spec in another program, or on a thread that it has restricted.
	Confine(spec Spec, writable []string, start func(Spec) error) error
}

// A Sandbox is a Confiner, and what it is to let a program write to.
type Sandbox struct {
	Confiner Confiner
	Writable []string
}

// Start calls start with the Spec to run, inside s.Sandbox if there is one. Any
// devices, such as the program's terminal, are writable too. An error that is
// the sandbox's and not the program's matches ErrSandboxUnavailable.
func (s Spec) Start(start func(Spec) error, devices ...string) error {
	box := s.Sandbox
	if box == nil {
		return start(s)
	}
	if box.Confiner == nil {
		return fmt.Errorf("%w: it has no Confiner", ErrSandboxUnavailable)
	}
	s.Sandbox = nil
	started := false
	var programErr error
	err := box.Confiner.Confine(s, slices.Concat(box.Writable, devices), func(confined Spec) error {
		err := start(confined)
		if started = err == nil; !started && confined.Executable != s.Executable {
			return fmt.Errorf("start %s: %w", confined.Executable, err)
		}
		programErr = err
		return err
	})
	switch {
	case started || programErr != nil:
		return programErr
	case err == nil:
		err = errors.New("the confiner started nothing")
	}
	return fmt.Errorf("%w: %w", ErrSandboxUnavailable, err)
}
