//go:build unix

package oneshot

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/spawn"
)

// groupPoll is how often a process group is asked whether it has emptied.
const groupPoll = 5 * time.Millisecond

// A processTree is a process in a session of its own, and all that it starts.
type processTree struct {
	leader  *os.Process
	watched func() // if not nil, takes it off the reaper's list
}

func (t *processTree) start(cmd *exec.Cmd, _ spawn.Spec) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	defer proc.WatchStart(cmd.Stdout.(*os.File))()
	if err := proc.Start(cmd); err != nil {
		return err
	}
	t.leader, t.watched = cmd.Process, proc.Watch(cmd.Process.Pid)
	return nil
}

func (t *processTree) unwatch() {
	if t.watched != nil {
		t.watched()
	}
}

func (t *processTree) wait() spawn.Exit { return proc.Wait(t.leader) }

// waitEmpty reports whether the leader's descendants ended before ctx was done. It
// checks only the pipes and the process group, which spares most commands a search
// of the process table.
func (t *processTree) waitEmpty(ctx context.Context, pipes []*pipe) bool {
	for _, p := range pipes {
		select {
		case <-p.done:
		case <-ctx.Done():
			return false
		}
	}
	for unix.Kill(-t.leader.Pid, 0) == nil {
		if ctx.Err() != nil {
			return false
		}
		time.Sleep(groupPoll)
	}
	return true
}

// end ends the tree, and reports whether there was anything to end.
func (t *processTree) end(grace time.Duration) (bool, error) {
	members := proc.FindTree(t.leader.Pid)
	found := !members.Empty()
	return found, members.End(unix.SIGTERM, grace)
}

func (*processTree) release() {}

// A drainState counts what a pipe has read since it was told to finish.
type drainState struct{ lateBytes int }

// read returns how much it read, which is nothing at the stream's end.
func (p *pipe) read(buffer []byte) int {
	n, err := p.file.Read(buffer)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n
	}
	if p.lateBytes >= lingerBytes {
		p.open = true
		return 0
	}
	if conn, err := p.file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), buffer) }) // never blocks
	}
	p.lateBytes, p.open = p.lateBytes+n, n < 0
	return n
}

// finish returns when what is in the pipe has been passed on, even if a daemon
// still holds its other end.
func (p *pipe) finish() {
	_ = p.file.SetReadDeadline(time.Now()) // fails once the pipe is done
	<-p.done
}

func isBrokenPipe(err error) bool { return errors.Is(err, unix.EPIPE) }
