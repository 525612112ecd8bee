//go:build unix

package daemon

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// A sandbox may leave the socket in a command's reach, and the daemon would then
// run anything for it. So a client first shows that it can write in the daemon's
// folder, which no sandbox allows: it hands over a file there, open for writing.

func (h Home) passPath() string { return filepath.Join(string(h), "pass") }

// showPass is a client's first message.
func (h Home) showPass(conn net.Conn) error {
	pass, err := os.OpenFile(h.passPath(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer pass.Close()
	// If the daemon has hung up, the request finds that out.
	_, _, _ = conn.(*net.UnixConn).WriteMsgUnix([]byte{0}, unix.UnixRights(int(pass.Fd())), nil)
	return nil
}

// checkPass reads a client's first message.
func (h Home) checkPass(conn net.Conn) error {
	_ = conn.SetReadDeadline(time.Now().Add(requestTimeout)) // fails only once conn is closed
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := conn.(*net.UnixConn).ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return fmt.Errorf("it showed no pass: %w", err)
	}
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(control[:n]); len(messages) > 0 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	valid := false
	for _, fd := range fds {
		valid = h.isPass(fd)
		_ = unix.Close(fd)
	}
	if !valid {
		return errors.New("it did not show that it can write in the daemon's folder, so it may be in a sandbox")
	}
	return nil
}

func (h Home) isPass(fd int) bool {
	var shown, pass unix.Stat_t
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	return errors.Join(err, unix.Fstat(fd, &shown), unix.Lstat(h.passPath(), &pass)) == nil &&
		flags&unix.O_ACCMODE == unix.O_WRONLY && shown.Dev == pass.Dev && shown.Ino == pass.Ino
}
