package harness

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/container"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess"
)

// A remoteProcess runs beyond a link that can break: over ssh, or in a running container.
type remoteProcess interface {
	oneshot.Process

	// Kill ends it, also after it was lost. If that fails, it runs on.
	Kill(grace time.Duration) error
}

// A remoteCommand is a remoteProcess, with what a job or a kept shell needs beyond package oneshot.
type remoteCommand struct {
	remoteProcess
	owner string
	grace time.Duration

	// These are set for a job or a kept shell, which can be lost while no call waits for it.
	lost  *lostCommands
	name  string // for errors
	shell string // the [oneshot.Line]'s

	kills     atomic.Int32              // that are under way or have arrived
	endCalled atomic.Pointer[time.Time] // when
}

// useRemote changes a prepared command to run as process. place names where, for errors.
func (c call) useRemote(pc *preparedCommand, in api.ExecInput, process remoteProcess, place string, grace time.Duration) {
	pc.remote = &remoteCommand{remoteProcess: process, owner: c.Owner, grace: grace}
	switch {
	case in.Session != "":
		pc.remote.lost, pc.remote.shell, pc.remote.name = &c.host.lost, pc.line.Shell, "the kept shell "+pc.line.Shell
	case in.Background || in.Promote:
		pc.remote.lost, pc.remote.name = &c.host.lost, fmt.Sprintf("the job %.60q on %s", in.Command, place)
	}
	pc.cmd.Process = pc.remote
}

func (r *remoteCommand) Wait() (spawn.Exit, error) {
	exit, err := r.remoteProcess.Wait()
	r.rememberIfLost(err)
	return exit, err
}

func (r *remoteCommand) End(grace time.Duration) error {
	r.endCalled.Store(new(time.Now()))
	err := r.remoteProcess.End(grace)
	r.rememberIfLost(err) // Wait may be held up by a writer.
	return err
}

func (r *remoteCommand) rememberIfLost(err error) {
	if r.lost != nil && (errors.Is(err, sshsess.ErrConnectionLost) || canRetry(err)) {
		r.lost.add(r)
	}
}

func (r *remoteCommand) kill() error {
	r.kills.Add(1) // A reader may see the end before Kill returns.
	err := r.Kill(r.grace)
	if err != nil {
		r.kills.Add(-1)
	}
	return err
}

// Notes returns what the connection has to say.
func (r *remoteCommand) Notes() []string {
	if process, ok := r.remoteProcess.(*sshsess.Process); ok {
		return process.Notes()
	}
	return nil
}

// endedStrays reports whether the command left processes behind, which were ended. r may be nil.
func (r *remoteCommand) endedStrays() bool {
	if r == nil {
		return false
	}
	process, ok := r.remoteProcess.(*container.Process)
	return ok && process.EndedStrays()
}

// heldNote explains a job that runs though its command has exited. r may be nil.
func (r *remoteCommand) heldNote() string {
	if r == nil {
		return ""
	}
	process, ok := r.remoteProcess.(*sshsess.Process)
	if !ok {
		return ""
	}
	exit, held := process.OutputHeld()
	if !held {
		return ""
	}
	return fmt.Sprintf("the command itself has exited with status %d; the job runs until its output is closed, "+
		"which a process that it left in the background can prevent", exit.Code)
}

// withEnding adds to a read of a job what only the connection knows of its end. r may be nil.
func (r *remoteCommand) withEnding(ran api.Ran) api.Ran {
	if r != nil && ran.ExitCode != nil {
		ran.Notes = append(r.Notes(), ran.Notes...)
		ran.Cancelled = ran.Cancelled || r.kills.Load() > 0
	}
	return r.withHeldNote(ran)
}

func (r *remoteCommand) withHeldNote(ran api.Ran) api.Ran {
	if note := r.heldNote(); ran.Running && note != "" {
		ran.Notes = append(ran.Notes, note)
	}
	return ran
}

// killRemoteFirst calls killAndRead, but for a remote job only once its processes are known
// to be gone. So a job whose kill did not arrive runs on, and can be killed again.
func killRemoteFirst(job *oneshot.Job, killAndRead func() (api.Ran, error)) (api.Ran, error) {
	info := job.Info()
	ci := info.Tag.(*commandInfo)
	if ci.remote == nil || info.Exit != nil {
		return killAndRead()
	}
	if err := ci.remote.kill(); err != nil {
		if canRetry(err) {
			err = fmt.Errorf("%w; kill %s again when the host can be reached", err, info.ID)
		}
		return api.Ran{}, err
	}
	ran, err := killAndRead()
	ci.remote.lost.remove(ci.remote)
	if errors.Is(err, sshsess.ErrConnectionLost) || errors.Is(err, container.ErrUnreachable) {
		note := "no process of the job is left, but how it ended is unknown. Before this: " + err.Error()
		ran, err = api.Ran{JobID: info.ID, Shell: ci.shell, Sandbox: ci.sandbox, Notes: []string{note}}, nil
	}
	ran.Cancelled = true
	return ran, err
}

// canRetry reports whether a kill failed only because the host or container was not reached.
func canRetry(err error) bool {
	_, ok := errors.AsType[interface {
		error
		Retry() error
	}](err)
	return ok
}
