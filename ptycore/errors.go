package ptycore

import (
	"errors"
	"fmt"
)

// Errors from this package wrap one of these where it applies.
var (
	ErrNoSession = errors.New("no such session")
	ErrOwned     = errors.New("session belongs to another owner")
	ErrExited    = errors.New("session has exited")
	ErrLimit     = errors.New("too many sessions")
	ErrInvalid   = errors.New("invalid argument")
	ErrClosed    = errors.New("registry is closed")
)

// A kindError is one of the sentinels, in words that fit the case.
type kindError struct {
	kind    error
	message string
}

func errorf(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Sprintf(format, args...)}
}

func (e *kindError) Error() string { return e.message }
func (e *kindError) Unwrap() error { return e.kind }
