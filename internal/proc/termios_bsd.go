//go:build darwin || freebsd

package proc

import "golang.org/x/sys/unix"

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
	iutf8      = 0x4000 // the same on both; x/sys lacks FreeBSD's
)
