package oneshot

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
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
	written        wake.Broadcast
	endRead        atomic.Pointer[time.Time] // when a read last returned how it ended

	life context.Context // done when the command is to end
	stop context.CancelFunc

	released  sync.Once
	gone      chan struct{} // closed when the processes are gone, the command released, and this set:
	survivors error         // why some may not be

	done   chan struct{} // closed when the output is written too, and these are set:
	ended  time.Time
	result Result // without the output
	err    error
}

// A JobInfo describes a job.
type JobInfo struct {
	ID      string // for [Registry.Job]
	Owner   string
	Tag     any // the command's
	Started time.Time
	Running bool
	Exit    *spawn.Exit // nil while it runs, and if it was lost
}

func newJob(owner string, cmd Command, kind jobKind) *Job {
	j := &Job{
		id: newID(), owner: owner, cmd: cmd, kind: kind, started: time.Now(),
		gone: make(chan struct{}), done: make(chan struct{}),
	}
	j.stdout = newCapture(cmd, "stdout", cmd.Stdout, &j.written)
	j.stderr = newCapture(cmd, "stderr", cmd.Stderr, &j.written)
	j.life, j.stop = context.WithCancel(context.Background())
	return j
}

func (j *Job) release(endErr error) {
	j.released.Do(func() {
		j.survivors = j.cmd.release(endErr)
		close(j.gone)
	})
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
		j.finish(nil, err)
		return err
	}
	go j.await(process)
	return nil
}

func (j *Job) await(process Process) {
	var endErr, err error
	j.result.Exit, j.result.Cancelled, endErr, err = supervise(j.life, process, j.cmd.Grace, j.release)
	switch p := j.cmd.Process.(type) {
	case *localProcess:
		j.result.Cancelled = j.result.Cancelled && p.interrupted.Load()
		j.result.Strays, j.result.OutputOpen = p.strays && !j.result.Cancelled, p.outputOpen
	case *shellCommand:
		j.result.Fresh, j.result.ShellEnded = p.fresh, p.shellEnded || j.result.Cancelled
		j.result.ShellNote = p.shellNote
	}
	j.finish(endErr, err)
}

func (j *Job) finish(endErr, err error) {
	j.stop()
	j.stdout.end()
	j.stderr.end()
	if j.release(endErr); j.survivors != nil {
		j.result.Survivors = j.survivors.Error()
	}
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

// take returns a command's unread output, in at most total bytes unless that is zero,
// and how it ended if it has.
func (j *Job) take(total int) (Result, error) {
	return j.Read(context.Background(), ReadOptions{MaxTotal: total})
}

// readAt returns when the job's end and all its output were read, if they have been.
func (j *Job) readAt() (time.Time, bool) {
	if at := j.endRead.Load(); at != nil && j.stdout.unread()+j.stderr.unread() == 0 {
		return *at, true
	}
	return time.Time{}, false
}

// Info describes the job.
func (j *Job) Info() JobInfo {
	info := JobInfo{ID: j.id, Owner: j.owner, Tag: j.cmd.Tag, Started: j.started, Running: j.running()}
	if !info.Running {
		info.Exit = j.result.Exit
	}
	return info
}

// Done returns a channel that is closed when the job's processes are gone.
func (j *Job) Done() <-chan struct{} { return j.done }

// Kill ends the job and all that it started, and returns when they are gone.
// Its output can still be read.
func (j *Job) Kill() {
	j.stop()
	<-j.done
}
