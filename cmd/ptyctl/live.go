package main

import (
	"io"
	"os"
	"os/signal"
	"runtime"
	"time"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/attach"
	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness/api"
)

// printTimeout is how long Ctrl-C waits for a terminal to take what is being printed.
const printTimeout = time.Second

// streamLive carries out a call whose output is shown as it comes. If stdout or the
// session's daemon cannot do that, nothing has happened and shown is false.
func streamLive[In any](c *cli, op api.Op[In, api.Turn], in *In, wait *api.WaitInput) (turn api.Turn, shown bool, err error) {
	stdout, isFile := c.stdout.w.(*os.File)
	if !isFile || c.json || wait.NoWait || wait.Output || len(wait.IDs) > 0 {
		return turn, false, nil
	}
	text := attach.NewLiveText(stdout)
	if text == nil {
		return turn, false, nil
	}
	c.receipt = &daemon.Receipt{Eager: true}
	output := wholeWriter{c.receipt.Printer(text), make(chan struct{}, 1)}
	output.delayInterrupt()

	wait.Live = true
	turn, err = stream(c, op, *in, output)
	wait.Live, c.stdout.midLine = false, text.MidLine()
	return turn, !lacksField(err, "live"), err
}

// A wholeWriter holds Ctrl-C off until a write and its receipt are both done. Otherwise the
// next call would print that text again.
type wholeWriter struct {
	w    io.Writer
	busy chan struct{}
}

func (w wholeWriter) Write(p []byte) (int, error) {
	w.busy <- struct{}{}
	defer func() { <-w.busy }()
	return w.w.Write(p)
}

// delayInterrupt has Ctrl-C end the process as it otherwise would, but between two writes.
func (w wholeWriter) delayInterrupt() {
	self, err := os.FindProcess(os.Getpid())
	if err != nil || runtime.GOOS == "windows" || signal.Ignored(os.Interrupt) { // Windows cannot raise it again.
		return
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		<-interrupts
		signal.Stop(interrupts)
		select {
		case w.busy <- struct{}{}:
		case <-time.After(printTimeout):
		}
		_ = self.Signal(os.Interrupt) // A process can always signal itself.
	}()
}
