package pty

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/conmode"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/wine"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	ctrlC = 0x03

	// interruptTimeout bounds the typing of Ctrl-C into a console whose input is full.
	interruptTimeout = time.Second

	// killTimeout bounds the wait for killed processes, which a driver can hold up.
	killTimeout = 5 * time.Second

	// On Windows 10 1809 and Server 2019, a console that is closed drops what it
	// has not painted yet. lastFrameDelay gives it a few frames.
	build1809      = 17763
	lastFrameDelay = 100 * time.Millisecond
)

// A conPTY is a program on a Windows pseudoconsole, in a job of its own.
type conPTY struct {
	Opaque

	api       *consoleAPI
	processID int
	job       *proc.Job
	input     *consoleInput
	output    windows.Handle // Read's alone; zero after the end of the stream

	mu      sync.Mutex
	console windows.Handle // zero once closing has begun
	closed  chan struct{}  // closed when closing has finished

	mode      *conmode.Reader
	wasHidden atomic.Bool // at the last Probe

	killed atomic.Bool
	exit   spawn.Exit
	exited chan struct{} // closed when exit is set
}

// Start starts spec's program on a new pseudoconsole.
func Start(spec spawn.Spec, size spawn.Size) (Terminal, error) {
	t, err := ownBundle().open(size)
	if err != nil {
		return nil, fmt.Errorf("create a pseudoconsole: %w", err)
	}
	if err := t.start(spec); err != nil {
		return nil, err
	}
	return t, nil
}

// start runs spec's program on the console, and discards the console if it cannot.
func (t *conPTY) start(spec spawn.Spec) error {
	var process windows.Handle
	err := spec.Start(func(spec spawn.Spec) (err error) {
		process, err = t.startProcess(spec)
		return err
	})
	if err != nil {
		t.discard()
		return err
	}
	t.mode = conmode.Open(t.processID)
	go t.watch(process)
	return nil
}

// discard closes a console that has had no program.
func (t *conPTY) discard() {
	windows.CloseHandle(t.output) // first, or closing the console would wait for a reader
	t.closeConsole()
	<-t.closed
}

// watch records the program's exit. A console outlives its program, so only
// closing it brings the output to an end.
func (t *conPTY) watch(process windows.Handle) {
	var code uint32
	_, err := windows.WaitForSingleObject(process, windows.INFINITE)
	if err == nil {
		err = windows.GetExitCodeProcess(process, &code)
	}
	t.mode.Close() // first, since the handle keeps the id from being given to another process
	windows.CloseHandle(process)
	t.exit.Code = int(code)
	if err != nil {
		t.exit.Reason = "status-lost"
	} else if code == proc.KilledCode && t.killed.Load() {
		t.exit.Signal = "SIGKILL"
	}
	close(t.exited)

	if windows.RtlGetVersion().BuildNumber <= build1809 {
		time.Sleep(lastFrameDelay)
	}
	t.closeConsole()
}

// closeConsole sends CTRL_CLOSE_EVENT to the console's processes, once. It does
// not wait: before Windows 11 24H2, closing lasts until they have gone and all
// their output has been read.
func (t *conPTY) closeConsole() {
	t.mu.Lock()
	defer t.mu.Unlock()
	console := t.console
	if console == 0 {
		return
	}
	t.console = 0
	go func() {
		t.input.stop()
		t.api.close(console)
		t.input.close()
		close(t.closed)
	}()
}

// withConsole calls f unless the console is being closed, which frees its handle.
func (t *conPTY) withConsole(f func(console windows.Handle) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.console == 0 {
		return errConsoleClosed
	}
	return f(t.console)
}

func (t *conPTY) PID() int { return t.processID }

// Read does without os.File, which would take an empty write to the pipe for
// the end of the stream.
func (t *conPTY) Read(p []byte) (int, error) {
	for t.output != 0 {
		var n uint32
		err := windows.ReadFile(t.output, p, &n, nil)
		if n > 0 || len(p) == 0 {
			return int(n), nil
		}
		if err != nil {
			windows.CloseHandle(t.output)
			t.output = 0
		}
	}
	<-t.exited
	return 0, io.EOF
}

func (t *conPTY) WriteContext(ctx context.Context, p []byte) (int, error) {
	if !wine.Running() {
		return t.input.write(ctx, p)
	}
	written := 0
	for {
		text, rest, interrupt := bytes.Cut(p[written:], []byte{ctrlC})
		n, err := t.input.write(ctx, text)
		written += n
		if err != nil || !interrupt {
			return written, err
		}
		if err := t.withConsole(wine.PressCtrlC); err != nil {
			return written, err
		}
		written = len(p) - len(rest)
	}
}

func (t *conPTY) Resize(size spawn.Size) error {
	return t.withConsole(func(console windows.Handle) error {
		if wine.Running() {
			return fmt.Errorf("a console under Wine cannot be resized: %w", errors.ErrUnsupported)
		}
		return t.api.resize(console, coord(size))
	})
}

// Signal does what is nearest on Windows, where a console has no foreground:
// each of these reaches every process of the session.
func (t *conPTY) Signal(name string) error {
	switch name {
	case "SIGINT":
		ctx, cancel := context.WithTimeout(context.Background(), interruptTimeout)
		defer cancel()
		if _, err := t.WriteContext(ctx, []byte{ctrlC}); err != nil {
			return fmt.Errorf("type Ctrl-C: %w", err)
		}
		return nil
	case "SIGHUP", "SIGTERM":
		t.closeConsole()
		return nil
	case "SIGKILL":
		return t.kill()
	}
	return fmt.Errorf("%w: Windows has no %s; it has SIGINT (Ctrl-C), SIGHUP and SIGTERM (close the console), "+
		"and SIGKILL (end every process of the session)", errors.ErrUnsupported, name)
}

func (t *conPTY) kill() error {
	t.killed.Store(true)
	return t.job.Kill()
}

func (t *conPTY) Wait() spawn.Exit {
	<-t.exited
	return t.exit
}

func (t *conPTY) Hangup(grace time.Duration) error {
	defer t.job.Close()
	t.closeConsole()
	polite, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if t.job.Wait(polite) != nil {
		if err := t.kill(); err != nil {
			return fmt.Errorf("end the session's processes: %w", err)
		}
	}

	forced, cancel := context.WithTimeout(context.Background(), killTimeout)
	defer cancel()
	if err := t.job.Wait(forced); err != nil {
		return fmt.Errorf("wait for the session's processes to end: %w", err)
	}
	select {
	case <-t.closed:
		return nil
	case <-forced.Done():
		return fmt.Errorf("wait for the console to close: %w", forced.Err())
	}
}

// StartEncoded is Start, since a pseudoconsole always speaks UTF-8.
func StartEncoded(spec spawn.Spec, size spawn.Size, _ bool) (Terminal, error) {
	return Start(spec, size)
}
