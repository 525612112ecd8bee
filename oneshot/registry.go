package oneshot

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
)

const (
	// What an owner may have running.
	maxJobs   = 16
	maxShells = 16
)

// A jobKind says why a registry holds a command.
type jobKind int

const (
	foreground jobKind = iota // only so that closing its owner can end it
	promotable                // the same, but it reserves a job slot
	background
)

// A Registry holds jobs and kept shells, each of one owner. An owner may have
// 16 of each at a time. The zero Registry is ready for use, by any number of
// goroutines. Close it to end what it holds.
type Registry struct {
	mu     sync.Mutex
	jobs   []*Job // oldest first
	shells []*keptShell
	closed bool

	forgotten  []forgottenJob // oldest first
	unreported []unreportedEnd

	shellIdle time.Duration // zero means defaultShellIdle
}

// Run is the package's Run, for a command that ends if its owner is closed.
func (r *Registry) Run(ctx context.Context, owner string, cmd Command) (Result, error) {
	return r.run(ctx, owner, cmd, foreground)
}

// Promote is Run, except that a command whose time runs out goes on as a job.
// The result then has the output so far, and the job has the rest.
func (r *Registry) Promote(ctx context.Context, owner string, cmd Command) (Result, error) {
	return r.run(ctx, owner, cmd, promotable)
}

func (r *Registry) run(ctx context.Context, owner string, cmd Command, kind jobKind) (Result, error) {
	j, err := r.register(owner, cmd, kind)
	if err != nil {
		return Result{}, err
	}
	deadline, cancel := context.WithTimeout(ctx, j.cmd.Timeout)
	defer cancel()
	if err := j.start(deadline); err != nil {
		r.remove(j)
		if errors.Is(err, errBusy) {
			return Result{TimedOut: ctx.Err() == nil}, ctx.Err()
		}
		return Result{}, err
	}
	select {
	case <-j.done:
	case <-deadline.Done():
	}
	timedOut := j.running() && ctx.Err() == nil
	if timedOut && kind == promotable {
		result, err := j.take(cmd.MaxTotal)
		result.TimedOut = result.Exit == nil
		r.mu.Lock()
		defer r.mu.Unlock()
		j.kind = background
		return result, err
	}
	j.Kill()
	r.remove(j)
	result, err := j.take(cmd.MaxTotal)
	result.JobID, result.From, result.Cursor = "", Position{}, Position{} // It never became a job.
	if timedOut && result.Cancelled {
		result.TimedOut, result.Cancelled = true, false
	}
	return result, err
}

// Start starts a job, which has no deadline. ctx and the command's Timeout bound
// only the start, and its Stdout and Stderr are not used.
func (r *Registry) Start(ctx context.Context, owner string, cmd Command) (*Job, error) {
	cmd.Stdout, cmd.Stderr = nil, nil
	j, err := r.register(owner, cmd, background)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, j.cmd.Timeout)
	defer cancel()
	if err := j.start(ctx); err != nil {
		r.remove(j)
		return nil, err
	}
	return j, nil
}

// register adds a command to the registry. If that is refused, it releases the command.
func (r *Registry) register(owner string, cmd Command, kind jobKind) (*Job, error) {
	j := newJob(owner, cmd.withDefaults(), kind)
	err := cmd.check()
	if err == nil {
		err = r.add(j)
	}
	if err != nil {
		j.finish(nil, err)
		return nil, err
	}
	return j, nil
}

func (r *Registry) add(j *Job) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return ErrClosed
	}
	r.prune()
	var running []string
	for _, other := range r.jobs {
		if other.owner == j.owner && other.kind != foreground && other.running() {
			running = append(running, other.id)
		}
	}
	if j.kind != foreground && len(running) >= maxJobs {
		return fault.Errorf(ErrLimit, "%d jobs are running, which is the limit; kill one or wait for it: %s", len(running), strings.Join(running, ", "))
	}
	r.jobs = append(r.jobs, j)
	return nil
}

func (r *Registry) remove(j *Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.jobs = slices.DeleteFunc(r.jobs, func(other *Job) bool { return other == j })
}

// Jobs returns an owner's jobs, oldest first: those that run, and of those that have
// ended within a day, the last 64 that were read to their end and the last 256 that were not.
func (r *Registry) Jobs(owner string) []*Job {
	return slices.DeleteFunc(r.AllJobs(), func(j *Job) bool { return j.owner != owner })
}

// AllJobs is Jobs for every owner.
func (r *Registry) AllJobs() []*Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.prune()
	return slices.DeleteFunc(slices.Clone(r.jobs), func(j *Job) bool { return j.kind != background })
}

// Job returns one of an owner's jobs, or [ErrNoJob].
func (r *Registry) Job(owner, id string) (*Job, error) {
	var ids []string
	for _, j := range r.Jobs(owner) {
		if j.id == id {
			return j, nil
		}
		ids = append(ids, j.id)
	}
	if reason, ok := r.whyForgotten(owner, id); ok {
		return nil, fault.Errorf(ErrNoJob, "%s is no longer kept: %s", id, reason)
	}
	if len(ids) == 0 {
		return nil, fault.Errorf(ErrNoJob, "no job %.40q: the owner %q has no jobs", id, owner)
	}
	return nil, fault.Errorf(ErrNoJob, "no job %.40q; the newest are: %s", id, strings.Join(ids[max(0, len(ids)-maxJobs):], ", "))
}

// Usage counts the commands and kept shells of every owner: those that live, and
// those that are held, which includes finished jobs that can still be read, and shells
// whose failure to end is yet to be reported.
func (r *Registry) Usage() (live, held int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.prune()
	for _, j := range r.jobs {
		if j.running() {
			live++
		}
	}
	return live + len(r.shells), len(r.jobs) + len(r.shells) + len(r.unreported)
}

// CloseOwner is [Registry.EndOwner] without its error.
func (r *Registry) CloseOwner(owner string) bool {
	found, _ := r.EndOwner(owner)
	return found
}

// Close is [Registry.End] without its error.
func (r *Registry) Close() { _ = r.End() }

// EndOwner ends an owner's commands, jobs and kept shells, returns when they are gone, and
// reports whether there were any. The error names those of which something may still run.
func (r *Registry) EndOwner(owner string) (found bool, err error) {
	return r.closeOwners(func(o string) bool { return o == owner })
}

// End does so for every owner, and refuses new commands.
func (r *Registry) End() error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	_, err := r.closeOwners(func(string) bool { return true })
	return err
}

func (r *Registry) closeOwners(chosen func(owner string) bool) (found bool, err error) {
	r.mu.Lock()
	jobs := slices.DeleteFunc(slices.Clone(r.jobs), func(j *Job) bool { return !chosen(j.owner) })
	shells := slices.DeleteFunc(slices.Clone(r.shells), func(s *keptShell) bool { return !chosen(s.owner) })
	r.forgotten = slices.DeleteFunc(r.forgotten, func(f forgottenJob) bool { return chosen(f.owner) })
	untold := slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return j.endRead.Load() != nil })
	for _, j := range jobs {
		j.stop()
	}
	for _, s := range shells {
		s.stop()
	}
	r.mu.Unlock()

	for _, j := range jobs {
		<-j.gone
		r.remove(j)
	}
	for _, j := range untold {
		if j.survivors != nil {
			err = errors.Join(err, fmt.Errorf("%s could not be ended completely: %w", j.id, j.survivors))
		}
	}
	for _, s := range shells {
		s.close()
	}
	err = errors.Join(err, r.reportEnd(shells...), r.report(func(s *keptShell) bool { return chosen(s.owner) }))
	return len(jobs)+len(shells) > 0 || err != nil, err
}

func newID() string {
	var random [4]byte
	rand.Read(random[:])
	return "job-" + hex.EncodeToString(random[:])
}
