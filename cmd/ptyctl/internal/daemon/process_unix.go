//go:build unix

package daemon

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// lifeWarning is empty: a session of its own is enough to outlive the starter.
func lifeWarning() string { return "" }

// handleSignals returns a context that is done when the daemon is told to end.
//
// A signal that the first client ignored, as nohup and background jobs do, would
// stay ignored in every session, and Ctrl-C would be dead. One that is handled
// goes back to its default in a child.
func handleSignals() (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1),
		syscall.SIGHUP, syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	return signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT)
}
