//go:build unix

package ipc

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
// run anything for it. So a client first proves that it can write in the daemon's
// folder, which no sandbox allows: it hands over a file there, open for writing.

func (h Home) proofPath() string { return filepath.Join(string(h), "pass") }

// sendWriteProof sends that file's descriptor, as a client's first message.
func (h Home) sendWriteProof(conn net.Conn) error {
	proof, err := os.OpenFile(h.proofPath(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer proof.Close()
	// If the daemon has hung up, the request finds that out.
	_, _, _ = conn.(*net.UnixConn).WriteMsgUnix([]byte{0}, unix.UnixRights(int(proof.Fd())), nil)
	return nil
}

// checkWriteProof reads a client's first message, and checks the descriptor in it.
func (h Home) checkWriteProof(conn net.Conn) error {
	_ = conn.SetReadDeadline(time.Now().Add(RequestTimeout)) // fails only once conn is closed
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
		valid = h.isProofFile(fd)
		_ = unix.Close(fd)
	}
	if !valid {
		return errors.New("it did not show that it can write in the daemon's folder, so it may be in a sandbox")
	}
	return nil
}

func (h Home) isProofFile(fd int) bool {
	var sent, proof unix.Stat_t
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	return errors.Join(err, unix.Fstat(fd, &sent), unix.Lstat(h.proofPath(), &proof)) == nil &&
		flags&unix.O_ACCMODE == unix.O_WRONLY && sent.Dev == proof.Dev && sent.Ino == proof.Ino
}
