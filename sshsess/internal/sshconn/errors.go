package sshconn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// The kinds of failure, which package sshsess describes.
var (
	ErrUnreachable = errors.New("ssh host unreachable")
	ErrHostKey     = errors.New("ssh host key refused")
	ErrAuth        = errors.New("ssh login refused")
)

// A failure is an error of some kind, with a message of its own.
type failure struct {
	kind    error
	message string
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.kind }

// Errorf returns an error of a kind, whose message may quote the server.
func Errorf(kind error, format string, args ...any) error {
	return &failure{kind, printable(fmt.Sprintf(format, args...))}
}

// ContextError returns the error for a connection that its caller stopped waiting for.
func ContextError(ctx context.Context, host string) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, context.DeadlineExceeded) {
		return Errorf(errors.Join(ErrUnreachable, cause), "cannot reach %s: the time ran out while connecting, and nothing was run", host)
	}
	return fmt.Errorf("connect to %s: %w", host, cause)
}

// printable removes control characters, so that a server's text cannot control the
// terminal that shows it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
