package ptycore

import "errors"

// Errors from this package wrap one of these where it applies.
var (
	ErrNoSession = errors.New("no such session")
	ErrOwned     = errors.New("session belongs to another owner")
	ErrExited    = errors.New("session has exited")
	ErrLimit     = errors.New("too many sessions")
	ErrInvalid   = errors.New("invalid argument")
	ErrClosed    = errors.New("registry is closed")

	// ErrPersonTyping refuses text that would be joined to a person's unfinished line.
	ErrPersonTyping = errors.New("a person is typing")

	// ErrNotAShell refuses what is meant for a shell while something else has the terminal.
	ErrNotAShell = errors.New("no shell is at its prompt")
)
