package harness

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/spawn"
)

// detachedCommand runs spec with no console, so that no window appears but one of its own.
func detachedCommand(spec spawn.Spec) (*exec.Cmd, error) {
	program, line, err := proc.CommandLine(spec)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program)
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: line, CreationFlags: windows.CREATE_NO_WINDOW}
	return cmd, nil
}
