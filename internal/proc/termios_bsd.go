//go:build darwin || freebsd

package proc

import "golang.org/x/sys/unix"

const (
	getTermios  = unix.TIOCGETA
	setTermios  = unix.TIOCSETA
	iutf8       = 0x4000 // the same on both; x/sys lacks FreeBSD's
	disabledKey = 0xff
)

func flushInput(fd int) error { return unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }
