package oneshot

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// killWait bounds the wait for killed processes.
	killWait = 5 * time.Second

	// emptyPipeTimeout is how long a read must block before its pipe counts as empty.
	emptyPipeTimeout = 500 * time.Millisecond
)

// A processTree is a process in a job object, and all that it starts.
type processTree struct {
	cmd *exec.Cmd
	job *proc.Job
}

func (t *processTree) start(cmd *exec.Cmd, spec spawn.Spec) (err error) {
	if cmd.Err != nil {
		return cmd.Err
	}
	// A hidden console of its own keeps the command from flashing a window, and
	// from changing the caller's code page.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	spec.Executable = cmd.Path
	if cmd.Path, cmd.SysProcAttr.CmdLine, err = proc.CommandLine(spec); err != nil {
		return fault.Errorf(ErrInvalid, "%v", err)
	}
	t.cmd = cmd
	t.job, err = proc.StartInJob(cmd)
	return err
}

func (t *processTree) wait() spawn.Exit {
	state, err := t.cmd.Process.Wait()
	if err != nil {
		return spawn.Exit{Reason: err.Error()}
	}
	return spawn.Exit{Code: state.ExitCode()}
}

// waitEmpty reports whether the job emptied before ctx was done.
func (t *processTree) waitEmpty(ctx context.Context, _ []*pipe) bool { return t.job.Wait(ctx) == nil }

// end kills the tree at once: Windows has no request to end that programs heed.
func (t *processTree) end(time.Duration) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), killWait)
	defer cancel()
	return true, errors.Join(t.job.Kill(), t.job.Wait(ctx))
}

// unwatch has nothing to do: the job object ends the tree with this process.
func (*processTree) unwatch() {}

func (t *processTree) release() { _ = t.job.Close() }

// A drainState shows finish what a pipe's reader is doing, since an anonymous pipe
// takes no deadline.
type drainState struct {
	steps     atomic.Int64 // odd during a read
	finishing atomic.Bool
	lateBytes int
}

// read returns how much it read, which is nothing at the stream's end.
func (p *pipe) read(buffer []byte) (n int) {
	p.steps.Add(1)
	defer p.steps.Add(1)
	var err error
	for n == 0 && err == nil && p.lateBytes < lingerBytes {
		n, err = p.file.Read(buffer)
	}
	p.open = n == 0 && !errors.Is(err, io.EOF)
	if p.finishing.Load() {
		p.lateBytes += n
	}
	return n
}

// finish returns when what is in the pipe has been passed on, even if a process
// outside the job holds its other end.
func (p *pipe) finish() {
	p.finishing.Store(true)
	for {
		before := p.steps.Load()
		select {
		case <-p.done:
			return
		case <-time.After(emptyPipeTimeout):
			if before%2 == 1 && p.steps.Load() == before {
				_ = p.file.Close() // cancels the read
			}
		}
	}
}

func isBrokenPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}
