package ipc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/wine"
)

// pipeBuffer lets a request or a short reply be written before it is read.
const pipeBuffer = 64 << 10

// Address names the pipe. Elevated processes get a daemon of their own, so that
// a session has the rights of the command that opened it. The logon session is left
// out on purpose: each ssh login is a new one, and must find the sessions of the last.
func (h Home) Address() string {
	user, _ := currentUser() // dial and listen report the error
	return h.pipeName(user, windows.GetCurrentProcessToken().IsElevated())
}

// privilegeSuffix keeps the folders of an elevated daemon apart, as Address does its pipe.
func privilegeSuffix() string {
	if windows.GetCurrentProcessToken().IsElevated() {
		return "-elevated"
	}
	return ""
}

func (h Home) pipeName(user string, elevated bool) string {
	sum := sha256.Sum256(fmt.Append(nil, user, elevated, strings.ToLower(string(h))))
	return fmt.Sprintf(`\\.\pipe\ptyctl-%x`, sum[:12])
}

func currentUser() (sid string, err error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "", err
	}
	return user.User.Sid.String(), nil
}

// The pipe has its own access list and vanishes with its process, so there is no
// folder to protect and nothing stale to clear.
func (Home) makePrivate() error { return nil }
func (Home) clearStale() error  { return nil }

// Dial connects to this user's daemon, or returns ErrNotRunning.
func (h Home) Dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, admitTimeout)
	defer cancel()
	conn, err := winio.DialPipeContext(ctx, h.Address())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotRunning
	}
	if err != nil {
		return nil, err
	}
	if err := checkOwner(conn); err != nil {
		conn.Close()
		return nil, fmt.Errorf("%s: %w", h.Address(), err)
	}
	return conn, nil
}

// checkOwner refuses a pipe that another user made under this one's name.
func checkOwner(conn net.Conn) error {
	user, err := currentUser()
	if err != nil {
		return err
	}
	descriptor, err := securityOf(conn, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	owner, _, err := descriptor.Owner()
	if err != nil {
		return err
	}
	if owner.String() != user {
		return fmt.Errorf("the pipe belongs to another user (%v); set PTYCTL_HOME to another folder", owner)
	}
	return nil
}

func securityOf(conn net.Conn, what windows.SECURITY_INFORMATION) (*windows.SECURITY_DESCRIPTOR, error) {
	handle := windows.Handle(conn.(interface{ Fd() uintptr }).Fd())
	return windows.GetSecurityInfo(handle, windows.SE_KERNEL_OBJECT, what)
}

// CheckClient has nothing to add to the pipe's access list.
func (Home) CheckClient(net.Conn) error { return nil }

// A Listener is a named pipe, which, unlike a socket file, cannot be deleted.
type Listener struct{ net.Listener }

// Reachable reports whether clients can still find the listener.
func (*Listener) Reachable() bool { return true }

// Listen fails if the pipe exists.
func (h Home) Listen() (*Listener, error) {
	user, err := currentUser()
	if err != nil {
		return nil, err
	}
	access := fmt.Sprintf("O:%sD:P(A;;GA;;;%[1]s)", user)
	if windows.GetCurrentProcessToken().IsElevated() {
		access += "S:(ML;;NW;;;HI)" // no writing from below high integrity
	}
	l, err := winio.ListenPipe(h.Address(), &winio.PipeConfig{
		SecurityDescriptor: access, InputBufferSize: pipeBuffer, OutputBufferSize: pipeBuffer,
	})
	if err != nil {
		return nil, err
	}
	if wine.Running() {
		// Wine connects the first client to the instance that go-winio keeps
		// only to hold the name, where it would wait for ever.
		if conn, err := winio.DialPipe(h.Address(), nil); err == nil {
			conn.Close()
		}
	}
	return &Listener{l}, nil
}
