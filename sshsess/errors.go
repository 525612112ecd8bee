package sshsess

import (
	"errors"
	"fmt"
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
