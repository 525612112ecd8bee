package sshconfig

import (
	"context"
	"os/exec"
	"syscall"

	win "golang.org/x/sys/windows"
)

const (
	defaultAgent = `\\.\pipe\openssh-ssh-agent`
	systemDir    = programData + `\ssh`
)

func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: win.CREATE_NO_WINDOW}
}

// CommandLine returns a Command for a line of ssh_config, which OpenSSH for
// Windows starts with no shell.
func (l Local) CommandLine(ctx context.Context, line string) *exec.Cmd {
	var program string
	if args, _ := win.DecomposeCommandLine(line); len(args) > 0 { // It fails only at a NUL.
		program = args[0]
	}
	cmd := l.Command(ctx, l.Find(program))
	if cmd.Path == "" {
		cmd.Err = &exec.Error{Name: program, Err: exec.ErrNotFound}
	}
	cmd.SysProcAttr.CmdLine = line
	return cmd
}
