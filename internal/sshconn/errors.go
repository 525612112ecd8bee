package sshconn

import (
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

// printable keeps a server's words from steering the terminal that shows them.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
