package sshsess

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/sshsess/internal/sshconn"
)

// The kinds of error, for [errors.Is]. After any but ErrConnectionLost, nothing
// has run.
var (
	// ErrInvalid means that the target, an option, the user's config or the remote
	// folder cannot be used.
	ErrInvalid = sshconfig.ErrInvalid

	// ErrUnreachable means that no ssh server answered, or that it gave no session.
	ErrUnreachable = sshconn.ErrUnreachable

	// ErrHostKey means that the host's key has changed, is revoked, or is new where
	// the settings forbid that.
	ErrHostKey = sshconn.ErrHostKey

	// ErrAuth means that the login was refused, or needed a secret that could not
	// be asked for.
	ErrAuth = sshconn.ErrAuth

	// ErrConnectionLost means that a command was sent, and its end was not seen.
	ErrConnectionLost = errors.New("ssh connection lost")
)

// errHelperFailed means that a helper script ran, and could not do its job.
var errHelperFailed = errors.New("the helper script failed")

// A retryableError is a failure to end something, which may pass when the link is back.
type retryableError struct {
	error
	retry func() error
}

func (e retryableError) Unwrap() error { return e.error }
func (e retryableError) Retry() error  { return e.retry() }

// notEnded returns the error for processes that may be left because of cause. It offers
// retry, unless that is nil, or the far side has given its answer.
func notEnded(text string, cause error, retry func() error) error {
	err := sshconn.Errorf(ErrConnectionLost, "%s: %v", text, cause)
	answered := func(kind error) bool { return errors.Is(cause, kind) }
	if retry == nil || slices.ContainsFunc([]error{errHelperFailed, ErrAuth, ErrHostKey, ErrInvalid}, answered) {
		return err
	}
	return retryableError{err, retry}
}

func refusesCommands(host string) error {
	return sshconn.Errorf(ErrUnreachable, "%s does not run commands; open a session instead", host)
}

// withNotes keeps a failure from hiding what happened before it.
func withNotes(err error, notes []string) error {
	if err == nil || len(notes) == 0 {
		return err
	}
	return fmt.Errorf("%w\nnote: %s", err, strings.Join(notes, "\nnote: "))
}
