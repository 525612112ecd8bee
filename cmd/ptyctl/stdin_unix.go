//go:build unix

package main

import (
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/proc"
)

// hasUnreadInput reports whether stdin is a pipe, a socket or a file with something to read.
func hasUnreadInput(stdin *os.File) bool {
	switch info, err := stdin.Stat(); {
	case err != nil:
		return false
	case info.Mode().IsRegular():
		at, err := stdin.Seek(0, io.SeekCurrent)
		return err == nil && at < info.Size()
	case info.Mode()&fs.ModeSocket != 0: // what Node gives a child for a pipe
		n, _, _ := unix.Recvfrom(int(stdin.Fd()), make([]byte, 1), unix.MSG_PEEK|unix.MSG_DONTWAIT)
		return n > 0
	default:
		return info.Mode()&fs.ModeNamedPipe != 0 && proc.Readable(int(stdin.Fd()))
	}
}
