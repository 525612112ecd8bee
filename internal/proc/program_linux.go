package proc

import (
	"cmp"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// forkedWithoutExec is PF_FORKNOEXEC, among a process's flags.
const forkedWithoutExec = 0x40

// ProgramOf returns what a process is running, if that can be seen.
func ProgramOf(pid int) (Program, bool) {
	s, ok := readStat(procDir(pid))
	cmdline, err := os.ReadFile(procDir(pid) + "/cmdline")
	if !ok || err != nil || len(cmdline) == 0 {
		return Program{}, false
	}
	args := strings.Split(strings.TrimSuffix(string(cmdline), "\x00"), "\x00")
	environ, _ := os.ReadFile(procDir(pid) + "/environ")
	file, _ := os.Readlink(procDir(pid) + "/exe")
	return Program{
		PID: pid, Name: path.Base(cmp.Or(strings.TrimSuffix(file, " (deleted)"), args[0])), Args: args,
		// The stack's address is new at each exec, but is hidden for another user's process.
		Image:        strings.Join([]string{strconv.Itoa(pid), s.text(statStarted), s.text(statStack), args[0]}, " "),
		Env:          strings.Split(string(environ), "\x00"),
		ControlsJobs: s.ignores(unix.SIGTTOU) && s.number(statFlags)&forkedWithoutExec == 0,
	}, true
}

// Foreground returns the program that leads a terminal's foreground, as an interactive shell
// does at its prompt. Behind a relay to a terminal of this machine, it is the one there.
// The result is false unless that program sleeps.
func Foreground(tty TTY) (Program, bool) {
	program, ok := ProgramOf(tty.Foreground)
	if !ok || !kernelTells() {
		return Program{}, false
	}
	if discipline(tty.Slave) == turn.Transparent {
		if inner, ok := ProgramOf(innerForeground(program.PID)); ok {
			inner.Relay = program.Name
			program = inner
		}
	}
	call := inspect(program.PID, program.PID, 0)
	program.ReadBytes, program.EditsLine = call.readBytes, program.Relay == "" && editsLine(tty.Slave)
	return program, !call.working
}

// innerForeground returns the foreground of the first other terminal among a process's
// descendants, or zero. Unlike the relay's descriptors, these show for any user.
func innerForeground(pid int) int {
	parent, ok := readStat(procDir(pid))
	if !ok {
		return 0
	}
	for pids := childrenOf(pid); len(pids) > 0; pids = append(pids[1:], childrenOf(pids[0])...) {
		if s, ok := readStat(procDir(pids[0])); ok && s.number(statForeground) > 0 && s.text(statTerminal) != parent.text(statTerminal) {
			return s.number(statForeground)
		}
	}
	return 0
}
