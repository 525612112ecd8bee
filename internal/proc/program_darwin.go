package proc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// ProgramOf returns what a process is running, if that can be seen. Another user's cannot.
func ProgramOf(pid int) (Program, bool) {
	row, rowErr := unix.SysctlKinfoProc("kern.proc.pid", pid)
	args, argsErr := unix.SysctlRaw("kern.procargs2", pid)
	program, parsed := parseProcArgs(args)
	version, known := execVersion(pid)
	if rowErr != nil || argsErr != nil || !parsed || !known {
		return Program{}, false
	}
	program.PID, program.Image = pid, fmt.Sprint(pid, version)
	program.ControlsJobs = hasSignal(row.Proc.P_sigignore, unix.SIGTTOU) && row.Proc.P_acflag&forkedWithoutExec == 0
	return program, true
}

// Foreground returns the program that leads a terminal's foreground, as an interactive shell
// does at its prompt. The result is false unless that program sleeps.
func Foreground(tty TTY) (Program, bool) {
	program, shown := ProgramOf(tty.Foreground)
	running, known := isRunning(tty.Foreground)
	program.EditsLine = shown && editsLine(tty.Slave)
	return program, shown && known && !running
}
