//go:build unix

package ipc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// maxSocketPath is the longest path that fits every platform's sockaddr_un.
const maxSocketPath = 103

// Address is the socket's path.
func (h Home) Address() string { return filepath.Join(string(h), "socket") }

func privilegeSuffix() string { return "" }

func (h Home) makePrivate() error {
	info, err := os.Lstat(string(h))
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("%s is a link or another user's folder; set PTYCTL_HOME to a folder of your own", h)
	}
	return os.Chmod(string(h), 0o700)
}

// shortAddress returns a path to the socket that bind and connect can take,
// which leads through a temporary link if the real one is too long.
func (h Home) shortAddress() (path string, release func(), err error) {
	if path = h.Address(); len(path) <= maxSocketPath {
		return path, func() {}, nil
	}
	dir, err := os.MkdirTemp("/tmp", "ptyctl-") // TMPDIR may be the long path
	if err != nil {
		return "", nil, fmt.Errorf("%s is too long for a socket, and %v; set PTYCTL_HOME to a shorter path", h, err) //nolint:errorlint // must not read as a missing socket
	}
	release = func() { _ = os.RemoveAll(dir) }
	link := Home(filepath.Join(dir, "home"))
	if err := os.Symlink(string(h), string(link)); err != nil {
		release()
		return "", nil, err
	}
	return link.Address(), release, nil
}

// Dial connects to this user's daemon, or returns ErrNotRunning.
func (h Home) Dial(ctx context.Context) (net.Conn, error) {
	path, release, err := h.shortAddress()
	if err != nil {
		return nil, err
	}
	defer release()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, syscall.ENOTSOCK):
		return nil, ErrNotRunning
	case err == nil:
		if err = checkPeer(conn); err == nil {
			err = h.sendWriteProof(conn)
		}
		if err == nil {
			return conn, nil
		}
		conn.Close()
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w; a command in a sandbox cannot use the daemon, and otherwise set PTYCTL_HOME to a folder of your own", err)
	}
	return nil, fmt.Errorf("%w; set PTYCTL_HOME to a folder of your own", err)
}

// clearStale removes a dead daemon's socket. The caller holds the lock.
func (h Home) clearStale() error {
	if err := os.Remove(h.Address()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// A Listener is a socket that knows whether its path still leads to it.
type Listener struct {
	net.Listener
	path string
	file fs.FileInfo
}

// Listen fails if the socket exists.
func (h Home) Listen() (*Listener, error) {
	path, release, err := h.shortAddress()
	if err != nil {
		return nil, err
	}
	defer release()
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	file, err := os.Stat(path)
	if err != nil {
		l.Close()
		return nil, err
	}
	l.SetUnlinkOnClose(false)
	return &Listener{l, h.Address(), file}, nil
}

// Reachable reports whether clients can still find the listener.
func (l *Listener) Reachable() bool {
	file, err := os.Stat(l.path)
	return err == nil && os.SameFile(file, l.file)
}

// Close removes the socket too, unless it is another daemon's by now.
func (l *Listener) Close() error {
	if l.Reachable() {
		_ = os.Remove(l.path) // the next daemon copes with a stale socket
	}
	return l.Listener.Close()
}

// CheckClient refuses a client that is another user's, or in a sandbox.
func (h Home) CheckClient(conn net.Conn) error {
	if err := checkPeer(conn); err != nil {
		return err
	}
	return h.checkWriteProof(conn)
}

// checkPeer refuses a connection whose other end is another user's, root's too.
func checkPeer(conn net.Conn) error {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return err
	}
	var uid uint32
	var uidErr error
	err = raw.Control(func(fd uintptr) { uid, uidErr = peerUID(int(fd)) })
	if err := errors.Join(err, uidErr); err != nil {
		return err
	}
	if int(uid) != os.Geteuid() {
		return fmt.Errorf("the other end of the socket belongs to another user (uid %d)", uid)
	}
	return nil
}
