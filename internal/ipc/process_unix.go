//go:build unix

package ipc

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/ptyctl/ptyctl/internal/inherit"
)

// startDetached starts a command in a session of its own, with none of the
// descriptors that this process inherited.
func startDetached(command func() *exec.Cmd) (*os.Process, error) {
	cmd := command()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err := inherit.Start(cmd, nil, (*exec.Cmd).Start)
	return cmd.Process, err
}
