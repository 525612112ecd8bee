//go:build unix

package proc

import (
	"errors"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// LongestShortSleep is the longest sleep of a loop that still feels responsive to keys.
const LongestShortSleep = 250 * time.Millisecond

// A TTY is a terminal to look at.
type TTY struct {
	// Slave is a non-blocking descriptor of the program's side.
	Slave int

	// Foreground is the process group that has the terminal, and Leader the
	// process that started its session.
	Foreground, Leader int
}

// ReadTermios returns what every Unix shows of a terminal at no cost: its modes, and
// whether input lies unread.
func ReadTermios(tty TTY) turn.TTYState {
	state := turn.TTYState{Unread: Readable(tty.Slave), Discipline: discipline(tty.Slave)}
	if state.Discipline.Echoes() {
		if modes, err := unix.IoctlGetTermios(tty.Slave, getTermios); err == nil {
			state.EchoedEOF = echoedEOF(runtime.GOOS, modes)
		}
	}
	return state
}

// echoedEOF returns the EOF character if that system's kernel spells it out, or zero.
func echoedEOF(goos string, modes *unix.Termios) byte {
	const spells = unix.ECHO | unix.ECHOCTL
	if eof := modes.Cc[unix.VEOF]; goos != "linux" && modes.Lflag&spells == spells && eof < ' ' {
		return eof
	}
	return 0
}

// editsLine reports whether a program gets each key, and can tell Enter from Ctrl-J or takes
// Ctrl-C as a key.
func editsLine(slave int) bool {
	modes, err := unix.IoctlGetTermios(slave, getTermios)
	return err == nil && modes.Lflag&unix.ICANON == 0 && (modes.Iflag&(unix.ICRNL|unix.INLCR) != unix.ICRNL || modes.Lflag&unix.ISIG == 0)
}

// Readable reports whether a read of fd would return at once. On Linux, asking
// this of a PTY also delivers what is in flight from its other side.
func Readable(fd int) bool {
	for {
		fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		if _, err := unix.Poll(fds, 0); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&unix.POLLIN != 0
		}
	}
}

// EOFChar returns the character that hands a program the line so far.
func EOFChar(slave int) byte {
	modes, err := unix.IoctlGetTermios(slave, getTermios)
	if err != nil {
		return 'D' - '@'
	}
	return modes.Cc[unix.VEOF]
}

// FlushForSignalKey discards a terminal's unread input if key is about to do the same, as
// Ctrl-C is. Behind a full buffer, the kernel would never come to that key.
// previous is the key before it, which may have quoted it.
func FlushForSignalKey(slave int, previous, key byte) error {
	modes, err := unix.IoctlGetTermios(slave, getTermios)
	if err != nil {
		return err
	}
	signals := []byte{modes.Cc[unix.VINTR], modes.Cc[unix.VQUIT], modes.Cc[unix.VSUSP]}
	discards := modes.Lflag&(unix.ISIG|unix.NOFLSH) == unix.ISIG && key != disabledKey && slices.Contains(signals, key)
	if quoted := previous != disabledKey && previous == modes.Cc[unix.VLNEXT]; quoted || !discards {
		return nil
	}
	return flushInput(slave)
}

// UseUTF8 makes the kernel's line editing erase whole characters.
func UseUTF8(slave int) error {
	modes, err := unix.IoctlGetTermios(slave, getTermios)
	if err != nil {
		return err
	}
	modes.Iflag |= iutf8
	return unix.IoctlSetTermios(slave, setTermios, modes)
}

func discipline(slave int) turn.Discipline {
	modes, err := unix.IoctlGetTermios(slave, getTermios)
	if err != nil {
		return turn.Unknown
	}
	lines, echo := modes.Lflag&unix.ICANON != 0, modes.Lflag&unix.ECHO != 0
	switch {
	case lines && echo:
		return turn.Cooked
	case lines:
		return turn.Hidden
	case echo:
		return turn.RawEchoed
	case modes.Oflag&unix.OPOST == 0:
		return turn.Transparent
	default:
		return turn.Raw
	}
}
