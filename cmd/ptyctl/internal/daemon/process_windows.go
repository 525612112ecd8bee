package daemon

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/windows"
)

// startDetached starts a command away from this console and, if the job that
// holds this process allows it, outside that job, which may kill its members.
func startDetached(command func() *exec.Cmd) (process *os.Process, err error) {
	const detached = windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP
	for _, flags := range []uint32{detached | windows.CREATE_BREAKAWAY_FROM_JOB, detached} {
		cmd := command()
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: flags}
		if err = cmd.Start(); err == nil {
			return cmd.Process, nil
		}
	}
	return nil, err
}

// handleSignals returns a context that is done when the daemon is told to end.
//
// A new process group ignores Ctrl-C, and every shell would inherit that.
func handleSignals() (context.Context, context.CancelFunc) {
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(0, 0)
	return signal.NotifyContext(context.Background(), syscall.SIGTERM)
}
