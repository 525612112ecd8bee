//go:build unix

package harness

import (
	"os/exec"
	"syscall"

	"github.com/ptyctl/ptyctl/spawn"
)

// windowCommand runs spec where no signal for this process reaches it.
func windowCommand(spec spawn.Spec) (*exec.Cmd, error) {
	cmd := exec.Command(spec.Executable, spec.Args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, nil
}
