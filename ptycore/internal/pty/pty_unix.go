//go:build unix

package pty

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/inherit"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// lingerTime is how long the output is read on after the program has ended,
	// if something that it started still holds the terminal.
	lingerTime = 50 * time.Millisecond

	// lingerBytes is read after that, if it is there. It is more than a PTY
	// holds, so the program's own output is complete however late the reader is.
	lingerBytes = 256 << 10
)

// A unixPTY is a process on a pseudoterminal.
type unixPTY struct {
	process *os.Process
	unwatch func() // takes the process and its descendants off the reaper's list
	master  *os.File
	conn    syscall.RawConn // of master

	// slave shows the program's side, and keeps the master from seeing an end
	// while a program has merely closed its descriptors.
	slave *os.File

	ended chan struct{}
	exit  spawn.Exit
	stuck chan struct{} // closed if the process has survived a hangup

	lastKey atomic.Uint32 // the last byte written

	mu     sync.Mutex // makes a read and its count one step
	output int64
	late   int // bytes read after lingerTime

	shortSleeps time.Time // since when every probe has seen one
}

// Start starts spec's program on a new pseudoterminal.
func Start(spec spawn.Spec, size spawn.Size) (Terminal, error) { return StartEncoded(spec, size, true) }

// StartEncoded is Start for any encoding. Unless that is UTF-8, the kernel erases by the byte.
func StartEncoded(spec spawn.Spec, size spawn.Size, isUTF8 bool) (Terminal, error) {
	master, tty, err := pty.Open()
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENXIO) { // Neither reads as what it means here.
		return nil, errors.New("no pseudoterminal is free; close some sessions, or raise the system's limit")
	}
	if err != nil {
		return nil, fmt.Errorf("open a pseudoterminal: %w", err)
	}
	defer master.Close()
	defer tty.Close()

	if isUTF8 {
		if err := proc.UseUTF8(int(tty.Fd())); err != nil {
			return nil, err
		}
	}
	t := &unixPTY{ended: make(chan struct{}), stuck: make(chan struct{})}
	if err := t.start(spec, size, master, tty); err != nil {
		_, _ = t.master.Close(), t.slave.Close()
		return nil, err
	}
	t.unwatch = proc.Watch(t.PID())
	go func() {
		t.exit = proc.Wait(t.process)
		_ = t.slave.Close()
		_ = t.master.SetReadDeadline(time.Now().Add(lingerTime))
		close(t.ended)
	}()
	return t, nil
}

func (t *unixPTY) start(spec spawn.Spec, size spawn.Size, master, tty *os.File) (err error) {
	if t.master, err = pollable(master); err != nil {
		return err
	}
	if t.conn, err = t.master.SyscallConn(); err != nil {
		return err
	}
	// Opened anew, so that being non-blocking is not shared with the program.
	if t.slave, err = os.OpenFile(tty.Name(), os.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK, 0); err != nil {
		return err
	}
	if err := t.Resize(size); err != nil {
		return err
	}
	return spec.Start(func(spec spawn.Spec) error {
		cmd := &exec.Cmd{
			Path: spec.Executable, Args: slices.Concat([]string{spec.Executable}, spec.Args),
			Env: append(slices.Clip(spec.Env), "PWD="+spec.Dir), Dir: spec.Dir,
			Stdin: tty, Stdout: tty, Stderr: tty,
			SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: true},
		}
		err := inherit.Start(cmd, spec.Limits, proc.Start)
		t.process = cmd.Process
		return err
	}, tty.Name())
}

// pollable returns a non-blocking duplicate of file. Reading it occupies no
// thread, and Close and deadlines interrupt it.
func pollable(file *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

func (t *unixPTY) PID() int { return t.process.Pid }

func (t *unixPTY) Read(p []byte) (n int, _ error) {
	read := func(fd uintptr) (done bool) {
		t.mu.Lock()
		defer t.mu.Unlock()
		var err error
		n, err = unix.Read(int(fd), p)
		t.output += int64(max(n, 0))
		return !errors.Is(err, unix.EAGAIN)
	}
	if err := t.conn.Read(read); errors.Is(err, os.ErrDeadlineExceeded) && t.late < lingerBytes {
		_ = t.conn.Control(func(fd uintptr) { read(fd) })
		t.late += n
	}
	if n <= 0 { // Linux ends the stream with EIO.
		return 0, io.EOF
	}
	return n, nil
}

func (t *unixPTY) FlushForSignalKey(p []byte) {
	if len(p) == 1 { // If this fails, the key may get through anyway.
		_ = control(t.slave, func(fd int) error { return proc.FlushForSignalKey(fd, byte(t.lastKey.Load()), p[0]) })
	}
}

func (t *unixPTY) WriteContext(ctx context.Context, p []byte) (int, error) {
	t.FlushForSignalKey(p) // The session has too, but answers to queries may have filled it since.
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = t.master.SetWriteDeadline(time.Now())
		close(interrupted)
	})
	n, err := t.master.Write(p)
	if n > 0 {
		t.lastKey.Store(uint32(p[n-1]))
	}
	if !stop() {
		<-interrupted
		_ = t.master.SetWriteDeadline(time.Time{})
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = ctx.Err()
	}
	return n, err
}

func (t *unixPTY) Resize(size spawn.Size) error {
	return control(t.master, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
	})
}

func (t *unixPTY) Signal(name string) error {
	sig := unix.SignalNum(name)
	if sig == 0 {
		return fault.Errorf(errors.ErrUnsupported, "there is none of that name; try INT, TERM, HUP, KILL, QUIT, TSTP, CONT, USR1 or USR2")
	}
	return unix.Kill(-t.foreground(), sig)
}

// foreground returns the process group that has the terminal.
func (t *unixPTY) foreground() int {
	group := t.PID()
	_ = control(t.master, func(fd int) error {
		current, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		if err == nil && current > 0 {
			group = current
		}
		return err
	})
	return group
}

func (t *unixPTY) Wait() spawn.Exit {
	select {
	case <-t.ended:
		return t.exit
	case <-t.stuck:
		return spawn.Exit{Reason: "status-lost"}
	}
}

func (t *unixPTY) Hangup(grace time.Duration) error {
	defer t.unwatch()
	tree := proc.FindTree(t.PID())
	_ = t.master.Close()
	err := tree.End(unix.SIGHUP, grace)
	if err != nil {
		close(t.stuck)
	}
	return err
}

func (t *unixPTY) inspect(with func(proc.TTY) turn.TTYState) (state turn.TTYState, output int64) {
	tty := proc.TTY{Foreground: t.foreground(), Leader: t.PID()}
	err := control(t.slave, func(fd int) error {
		tty.Slave = fd
		state = with(tty)
		return nil
	})
	// What the program wrote before it began to wait may still be in flight.
	t.mu.Lock()
	defer t.mu.Unlock()
	output = t.output
	_ = control(t.master, func(fd int) error {
		if err != nil || proc.Readable(fd) || t.foreground() != tty.Foreground {
			output++
		}
		return nil
	})
	return state, output
}

func (t *unixPTY) Probe() (turn.TTYState, int64) {
	state, output := t.inspect(proc.Probe)
	t.mu.Lock()
	defer t.mu.Unlock()
	// The kernel shows only what is left of a sleep, so the end of a long one looks short.
	switch {
	case state.ShortSleeps && t.shortSleeps.IsZero():
		t.shortSleeps = time.Now()
	case !state.ShortSleeps && !state.Working:
		t.shortSleeps = time.Time{}
	}
	state.ShortSleeps = state.ShortSleeps && time.Since(t.shortSleeps) > proc.LongestShortSleep
	return state, output
}

func (t *unixPTY) Foreground() (program proc.Program, ok bool) {
	_ = control(t.slave, func(fd int) error {
		program, ok = proc.Foreground(proc.TTY{Slave: fd, Foreground: t.foreground()})
		return nil
	})
	return program, ok
}

func (t *unixPTY) ReadTermios() (turn.TTYState, int64) { return t.inspect(proc.ReadTermios) }
func (t *unixPTY) Working() bool                       { return proc.Working(t.foreground()) }

func (t *unixPTY) LineLimit() (bytes int, key string) {
	_ = control(t.slave, func(fd int) error {
		key = string([]byte{proc.EOFChar(fd)})
		return nil
	})
	if runtime.GOOS == "linux" {
		return 4000, key // Its limit is 4096.
	}
	return posixLineBytes, key
}

func (*unixPTY) LineEnd() string { return "\n" }

func (*unixPTY) Quirks() Quirks { return Quirks{} }

// BreaksLongMarks reports whether this machine's console may need hook.ShortMarks.
func BreaksLongMarks() bool { return false }

// control runs f on a file's descriptor, which Fd would make blocking.
func control(file *os.File, f func(fd int) error) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var result error
	return errors.Join(conn.Control(func(fd uintptr) { result = f(int(fd)) }), result)
}
