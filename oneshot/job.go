package oneshot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// A Job is a command that runs in the background, or has. Its methods are safe
// for concurrent use.
type Job struct {
	id, owner string
	cmd       Command
	started   time.Time
	kind      jobKind // guarded by the registry's lock

	stdout, stderr *capture
	written        chan struct{}

	life context.Context // done when the command is to end
	stop context.CancelFunc

	gone    chan struct{} // closed when the processes are gone, and the command released
	release func()        // releases the command and closes gone, once

	done   chan struct{} // closed when the output is written too, and these are set:
	ended  time.Time
	result Result // without the output
	err    error
}

// A JobInfo describes a job.
type JobInfo struct {
	ID      string // for [Registry.Job]
	Tag     any    // the command's
	Started time.Time
	Running bool
	Exit    *spawn.Exit // nil while it runs, and if it was lost
}

// ReadOptions say how long Job.Read waits, and how it delivers the output.
type ReadOptions struct {
	// Wait is how long to wait for the job to end. Running out ends nothing.
	Wait time.Duration

	// MaxTotal is as in Command.
	MaxTotal int

	// Stdout and Stderr, if both are set, get the output as it comes, in place of
	// the result, and with no limit but that of the spill files.
	Stdout, Stderr io.Writer
}

func newJob(owner string, cmd Command, kind jobKind) *Job {
	j := &Job{
		id: newID(), owner: owner, cmd: cmd, kind: kind, started: time.Now(),
		written: make(chan struct{}, 1), gone: make(chan struct{}), done: make(chan struct{}),
	}
	j.release = sync.OnceFunc(func() {
		cmd.Release()
		close(j.gone)
	})
	j.stdout = newCapture(cmd, "stdout", cmd.Stdout, j.written)
	j.stderr = newCapture(cmd, "stderr", cmd.Stderr, j.written)
	j.life, j.stop = context.WithCancel(context.Background())
	return j
}

// start starts the process, within ctx. It runs until it ends or is stopped.
func (j *Job) start(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(j.life, cancel)()
	stderr := j.stderr
	if j.cmd.Combine {
		stderr = j.stdout
	}
	process, err := encoded(j.cmd.Process, j.cmd.Encoding, j.stop)
	if err == nil {
		err = process.Start(ctx, j.cmd.Stdin, j.stdout, stderr)
	}
	if err != nil {
		j.finish(err)
		return err
	}
	go j.await(process)
	return nil
}

func (j *Job) await(process Process) {
	var err error
	j.result.Exit, j.result.Cancelled, err = supervise(j.life, process, j.cmd.Grace, j.release)
	switch p := j.cmd.Process.(type) {
	case *localProcess:
		j.result.Strays = p.strays && !j.result.Cancelled
	case *shellCommand:
		j.result.Fresh, j.result.ShellEnded = p.fresh, p.shellEnded || j.result.Cancelled
	}
	j.finish(err)
}

func (j *Job) finish(err error) {
	j.stop()
	j.stdout.end()
	j.stderr.end()
	j.release()
	j.ended, j.err = time.Now(), err
	close(j.done)
}

func (j *Job) running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

// state is the result so far, without the output. Call it before taking the
// output, so that a result with an exit status has all of it.
func (j *Job) state() (Result, error) {
	if j.running() {
		return Result{}, nil
	}
	return j.result, j.err
}

// take returns the new output, in at most total bytes unless that is zero. Each stream may
// have half of those, and what the other leaves.
func (j *Job) take(total int) (Result, error) {
	result, err := j.state()
	total = cmp.Or(total, math.MaxInt)
	result.Stdout = j.stdout.take(total - min(total/2, j.stderr.untaken()))
	result.Stderr = j.stderr.take(total - len(result.Stdout.Text))
	return result, err
}

// Info describes the job.
func (j *Job) Info() JobInfo {
	info := JobInfo{ID: j.id, Tag: j.cmd.Tag, Started: j.started, Running: j.running()}
	if !info.Running {
		info.Exit = j.result.Exit
	}
	return info
}

// Read returns the output that no call has returned yet, and the exit status if
// there is one by now. An error that is not ctx's or a writer's means that the
// job was lost. If ctx ends the wait, the job goes on.
func (j *Job) Read(ctx context.Context, opts ReadOptions) (result Result, err error) {
	defer func() { result.JobID, result.TimedOut = j.id, opts.Wait > 0 && result.Exit == nil && err == nil }()
	timer := time.NewTimer(opts.Wait)
	defer timer.Stop()
	var written <-chan struct{}
	if opts.Stdout != nil && opts.Stderr != nil {
		written = j.written
	}
	for waiting := true; waiting; {
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-written:
		case <-j.done:
			waiting = false
		case <-timer.C:
			waiting = false
		}
		if written == nil {
			return j.take(opts.MaxTotal)
		}
		if result, err = j.copyTo(opts, result); err != nil {
			break
		}
	}
	return result, err
}

// copyTo writes the new output, and adds what it had to leave out to earlier's.
func (j *Job) copyTo(opts ReadOptions, earlier Result) (Result, error) {
	result, err := j.state()
	copyStream := func(c *capture, w io.Writer, earlier Output) Output {
		out, copyErr := c.copyTo(w)
		err = errors.Join(err, copyErr)
		out.Omitted += earlier.Omitted
		out.Spill, out.Incomplete = cmp.Or(out.Spill, earlier.Spill), out.Omitted > 0
		return out
	}
	result.Stdout = copyStream(j.stdout, opts.Stdout, earlier.Stdout)
	result.Stderr = copyStream(j.stderr, opts.Stderr, earlier.Stderr)
	return result, err
}

// Done returns a channel that is closed when the job's processes are gone.
func (j *Job) Done() <-chan struct{} { return j.done }

// Kill ends the job and all that it started, and returns when they are gone.
// Its output can still be read.
func (j *Job) Kill() {
	j.stop()
	<-j.done
}
