//go:build unix

package inherit

import (
	"fmt"
	"os/exec"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/spawn"
)

// Go raises its soft limit on open files at start-up, and gives children the original one
// for as long as nobody sets another. It does not tell what the original was.

// askName is the argv[0] of a helper that prints the original limit.
const askName = "ptyctl-file-limit"

var (
	raisedFileLimit   = getLimit(unix.RLIMIT_NOFILE)
	originalFileLimit atomic.Pointer[spawn.Limit]
)

// restoreFileLimit goes back to the original limit for good, as Go does before an Exec,
// even one that fails.
func restoreFileLimit() { _ = syscall.Exec("", nil, nil) }

func printFileLimit() {
	restoreFileLimit()
	fmt.Println(getLimit(unix.RLIMIT_NOFILE).Soft)
}

// childFileLimit returns the limit that a child gets. If it has to, it asks one. Should that
// fail, the answer is the raised limit, which at worst makes a start go through the helper.
func childFileLimit() spawn.Limit {
	limit := getLimit(unix.RLIMIT_NOFILE)
	if limit != raisedFileLimit || limit.Soft == limit.Hard {
		return limit
	}
	if original := originalFileLimit.Load(); original != nil {
		return *original
	}
	if program, err := ownProgram(); err == nil {
		printed, _ := (&exec.Cmd{Path: program, Args: []string{askName}, Env: []string{}}).Output()
		if _, err := fmt.Sscan(string(printed), &limit.Soft); err == nil {
			originalFileLimit.Store(&limit)
		}
	}
	return limit
}
