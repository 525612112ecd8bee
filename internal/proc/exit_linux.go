package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// awaitExit parks the goroutine on a pidfd until the child has ended. On a
// kernel without them it returns at once, and the caller's wait blocks instead.
func awaitExit(pid int) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Read(func(fd uintptr) bool { return Readable(int(fd)) })
	}
}
