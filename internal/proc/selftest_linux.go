package proc

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// kernelTells reports whether the probe's evidence means here what it means on Linux. Under
// gVisor, WSL 1 or an emulator it does not, and would make wrong answers look certain.
var kernelTells = sync.OnceValue(func() bool { return showsSystemCalls() && showsReaders() })

// showsSystemCalls reports whether a thread that reads its own syscall file sees that read.
func showsSystemCalls() bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	fd, err := unix.Open("/proc/thread-self/syscall", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil { // A process that has changed its user may not read its own.
		return !errors.Is(err, unix.ENOENT)
	}
	defer unix.Close(fd)
	text := make([]byte, 256)
	n, _ := unix.Read(fd, text)
	return strings.HasPrefix(string(text[:max(n, 0)]), fmt.Sprintf("%d %#x ", unix.SYS_READ, fd))
}

// showsReaders reports whether a terminal that nobody reads is seen to have no reader.
func showsReaders() bool {
	master, slave, err := pty.Open()
	if err != nil {
		return true // None is free just now, which says nothing of the kernel.
	}
	defer master.Close()
	defer slave.Close()
	fd := int(slave.Fd())
	return unix.SetNonblock(fd, true) == nil && !hasReader(fd)
}
