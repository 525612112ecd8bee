//go:build unix

package launchers

import (
	"os/exec"
	"syscall"

	"github.com/ptyctl/ptyctl/spawn"
)

func localRegistry() registryReader { return nil }

// detachProbe keeps a probe off the caller's terminal, and ends its children with it.
func detachProbe(cmd *exec.Cmd, _ spawn.Spec) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
