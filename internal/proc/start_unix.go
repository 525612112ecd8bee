//go:build unix

package proc

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/spawn"
)

// dispositions guards the process's signal dispositions while Start changes them.
var dispositions sync.Mutex

// Start starts cmd with Ctrl-C and hangups working, even if this process
// ignores them, as one does that runs under nohup or in the background of a script.
func Start(cmd *exec.Cmd) error {
	dispositions.Lock()
	ignored := slices.DeleteFunc(
		[]os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGPIPE},
		func(sig os.Signal) bool { return !signal.Ignored(sig) })
	if len(ignored) == 0 {
		dispositions.Unlock()
		return cmd.Start()
	}
	defer dispositions.Unlock()

	// A child inherits an ignored signal, but not a caught one. To this process,
	// catching and dropping is the same as ignoring.
	signal.Notify(make(chan os.Signal, 1), ignored...)
	defer signal.Ignore(ignored...)
	return cmd.Start()
}

// Wait reaps a started process and says how it ended. On Linux it occupies no
// thread meanwhile.
func Wait(process *os.Process) spawn.Exit {
	awaitExit(process.Pid)
	state, err := process.Wait()
	if err != nil { // The host ignores SIGCHLD, or reaps children that are not its own.
		return spawn.Exit{Reason: "status-lost"}
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		name := unix.SignalName(status.Signal())
		if name == "" {
			name = status.Signal().String()
		}
		return spawn.Exit{Code: SignalExitCode(int(status.Signal())), Signal: name}
	}
	return spawn.Exit{Code: state.ExitCode()}
}
