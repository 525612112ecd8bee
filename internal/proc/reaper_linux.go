package proc

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownProgram names this program, even if its file has been replaced.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// namelessFile returns a file in memory, which a full disk does not affect.
func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate(reaperName, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), reaperName), nil
}

// pipeName returns what /proc shows for a descriptor of a pipe.
func pipeName(pipe *os.File) string {
	info, err := pipe.Stat()
	if err != nil {
		return ""
	}
	return fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino)
}

// leadersWritingTo returns the leaders of sessions whose stdout is a pipe of that name.
func leadersWritingTo(name string) []int {
	return slices.DeleteFunc(numbered("/proc"), func(pid int) bool {
		if session, _ := unix.Getsid(pid); session != pid {
			return true
		}
		stdout, err := os.Readlink(procDir(pid) + "/fd/1")
		return err != nil || stdout != name
	})
}
