package daemon

import (
	"context"
	"os/signal"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var kernel32 = windows.NewLazySystemDLL("kernel32.dll")

// lifeWarning says why this process may not outlive the one that started it, if so.
//
// A job that forbids leaving is its owner's decision, which the daemon does not get
// around. Its limits are not asked for: Windows shows only those of the innermost job,
// and an owner can end a job whatever they are.
func lifeWarning() string {
	var inJob int32
	_, _, _ = kernel32.NewProc("IsProcessInJob").Call(uintptr(windows.CurrentProcess()), 0, uintptr(unsafe.Pointer(&inJob)))
	if inJob == 0 {
		return ""
	}
	return "the daemon could not leave the Windows job of the program that started it, so its sessions and jobs " +
		"will probably end with that program; to keep them, run `ptyctl daemon stop --force` and then `ptyctl open` " +
		"in a terminal outside that program, and leave that session open"
}

// handleSignals returns a context that is done when the daemon is told to end.
//
// A new process group ignores Ctrl-C, and every shell would inherit that.
func handleSignals() (context.Context, context.CancelFunc) {
	_, _, _ = kernel32.NewProc("SetConsoleCtrlHandler").Call(0, 0)
	return signal.NotifyContext(context.Background(), syscall.SIGTERM)
}
