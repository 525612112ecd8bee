//go:build unix

package sshconfig

import (
	"cmp"
	"context"
	"os/exec"
	"syscall"
)

const (
	defaultAgent = ""
	systemDir    = "/etc/ssh"
)

func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// CommandLine returns a Command for a line of ssh_config, which ssh hands to the
// user's shell.
func (l Local) CommandLine(ctx context.Context, line string) *exec.Cmd {
	return l.Command(ctx, cmp.Or(l.Getenv("SHELL"), "/bin/sh"), "-c", "exec "+line)
}
