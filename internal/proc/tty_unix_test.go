//go:build unix

package proc

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyBSDsKernelsEchoEOF(t *testing.T) {
	t.Parallel()
	usual := unix.Termios{Lflag: unix.ICANON | unix.ECHO | unix.ECHOCTL}
	usual.Cc[unix.VEOF] = 4
	hidden, plain, disabled := usual, usual, usual
	hidden.Lflag &^= unix.ECHO
	plain.Lflag &^= unix.ECHOCTL
	disabled.Cc[unix.VEOF] = 0xff
	for _, test := range []struct {
		goos  string
		modes unix.Termios
		want  byte
	}{{"darwin", usual, 4}, {"freebsd", usual, 4}, {"linux", usual, 0}, {"darwin", hidden, 0}, {"darwin", plain, 0}, {"darwin", disabled, 0}} {
		if got := echoedEOF(test.goos, &test.modes); got != test.want {
			t.Errorf("%+v gave %d", test, got)
		}
	}
}
