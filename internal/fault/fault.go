// Package fault makes errors that match a sentinel without repeating its message.
package fault

import "fmt"

// Errorf returns an error whose message is the formatted text alone, and for
// which errors.Is reports kind.
func Errorf(kind error, format string, args ...any) error {
	return &fault{kind, fmt.Sprintf(format, args...)}
}

type fault struct {
	kind    error
	message string
}

func (f *fault) Error() string { return f.message }
func (f *fault) Unwrap() error { return f.kind }
