//go:build unix

package attach

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
)

const terminalHint = ""

// rawOutput has nothing to do: one setting covers both directions.
func (*Terminal) rawOutput() (restore func(), err error) { return func() {}, nil }

func (t *Terminal) keyboard() io.Reader { return t.in }

// watchSize reports changes of the window's size until ctx ends.
func (*Terminal) watchSize(ctx context.Context) <-chan os.Signal {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	context.AfterFunc(ctx, func() { signal.Stop(resized) })
	return resized
}
