//go:build unix

package harness

import (
	"os/exec"
	"syscall"

	"github.com/ptyctl/ptyctl/spawn"
)

// detachedCommand runs spec where no signal for this process reaches it.
func detachedCommand(spec spawn.Spec) (*exec.Cmd, error) {
	cmd := exec.Command(spec.Executable, spec.Args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, nil
}
