//go:build darwin || freebsd

package inherit

import (
	"os"

	"golang.org/x/sys/unix"
)

var resources = map[string]int{
	"as": unix.RLIMIT_AS, "core": unix.RLIMIT_CORE, "cpu": unix.RLIMIT_CPU, "data": unix.RLIMIT_DATA, "fsize": unix.RLIMIT_FSIZE,
	"memlock": unix.RLIMIT_MEMLOCK, "nofile": unix.RLIMIT_NOFILE, "nproc": unix.RLIMIT_NPROC, "stack": unix.RLIMIT_STACK,
}

func ownProgram() (string, error) { return os.Executable() }

func closeAllOnExec() { closeListedOnExec() }
