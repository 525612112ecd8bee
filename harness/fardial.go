package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/harness/internal/farboot"
	"github.com/ptyctl/ptyctl/harness/internal/link"
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/inherit"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess"
)

// This file reaches a daemon on another machine.

// An attempt to reconnect gets so long for each step. That doubles with each attempt
// that runs out of time, so that a stall costs little and a slow login still gets through.
const (
	firstStepTime = 4 * time.Second
	lastStepTime  = 64 * time.Second
)

// A farDaemon is what it takes to reach one daemon on another machine. Each is this host's
// alone, so it shares no owner, name or version with a daemon that somebody uses there.
type farDaemon struct {
	name        string
	destination destination
	keep        time.Duration
	record      recordFile
	stepTime    time.Duration // belongs to the link's goroutine
	reached     chan struct{} // closed once it has been, after which it is never started again

	mu      sync.Mutex
	env     []string // the opener's, or after a restart this process's
	agent   string   // the ssh agent of the last caller that had one
	refused bool     // the last attempt was
	notes   []string
}

// newFarHolder connects to a far daemon: a new one, for a caller with that environment, or with none one that runs.
func (h *Host) newFarHolder(record farRecord, env []string) *holder {
	hd := h.newHolder(record.Destination.Preset)
	hd.far = &farDaemon{name: record.Name, destination: record.Destination, keep: record.Keep, env: env, stepTime: lastStepTime, reached: make(chan struct{})}
	if env == nil {
		hd.far.env, hd.far.stepTime = os.Environ(), firstStepTime
		close(hd.far.reached)
	}
	if h.State != "" {
		hd.far.record.path = filepath.Join(h.State, record.Name+".json")
	}
	hd.link = link.NewClient(hd.far.dial)
	go hd.follow()
	return hd
}

func (f *farDaemon) locked(do func()) {
	if f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		do()
	}
}

func (f *farDaemon) isNew() bool { return !wake.IsClosed(f.reached) }

func (f *farDaemon) isRefused() (is bool) { f.locked(func() { is = f.refused }); return is }

// noteCaller takes a caller's ssh agent, since the opener's may have ended with its login.
func (f *farDaemon) noteCaller(c call) {
	f.locked(func() { f.agent = cmp.Or(c.getenv("SSH_AUTH_SOCK"), f.agent) })
}

func (f *farDaemon) note(text string) {
	const maxNotes = 8
	f.locked(func() { f.notes = append(f.notes[max(0, len(f.notes)+1-maxNotes):], text) })
}

func (f *farDaemon) takeNotes() (notes []string) {
	f.locked(func() { notes, f.notes = f.notes, nil })
	return notes
}

// environment is that of the programs that reach the destination.
func (f *farDaemon) environment() (env []string) {
	f.locked(func() {
		env = slices.Concat(slices.DeleteFunc(slices.Clone(f.env), choosesMachine), f.destination.Env)
		if path := f.destination.Path; path != "" {
			env = append(env, "PATH="+path)
		}
		if f.agent != "" {
			env = append(env, "SSH_AUTH_SOCK="+f.agent)
		}
	})
	return env
}

// dial is the link's. If the first attempt fails, that is final: the user is waiting to hear why.
func (f *farDaemon) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	isNew := f.isNew()
	conn, err := f.connect(ctx, isNew)
	if err != nil {
		err = f.classify(ctx, err, isNew)
	} else if isNew {
		close(f.reached)
	}
	f.locked(func() { f.refused = errors.Is(err, link.ErrRefused) })
	return conn, err
}

func (f *farDaemon) classify(ctx context.Context, err error, isNew bool) error {
	as := func(kind error) error { return fault.Errorf(errors.Join(kind, err), "%v", err) }
	switch to := f.destination; {
	case isNew && errors.Is(err, sshsess.ErrAuth):
		return fault.Errorf(errors.Join(link.ErrGone, err), "%v (--remote-daemon logs in again by itself, so it needs a key or an agent, and asks for no secret)", err)
	case isNew:
		return fault.Errorf(errors.Join(link.ErrGone, err), "%s: %v", to.Preset, err)
	case errors.Is(err, farboot.ErrNoDaemon) && to.Host != "":
		if now, _ := to.address(ctx, f.environment()); now != to.Address {
			return fault.Errorf(link.ErrRefused, "%s now stands for %s, and the sessions are on %s", to.Host, now, to.Address)
		}
		return as(link.ErrGone)
	case errors.Is(err, farboot.ErrNoDaemon), to.Host == "" && containerGone(err.Error()):
		return as(link.ErrGone)
	case errors.Is(err, sshsess.ErrHostKey), errors.Is(err, sshsess.ErrAuth), errors.Is(err, sshsess.ErrInvalid), errors.Is(err, farboot.ErrUnusable):
		return as(link.ErrRefused)
	}
	return err
}

var errNoAnswer = errors.New("no answer")

func (f *farDaemon) connect(ctx context.Context, start bool) (_ io.ReadWriteCloser, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stepTime := f.stepTime
	step := time.AfterFunc(stepTime, func() { cancel(fmt.Errorf("%w within %v", errNoAnswer, stepTime)) })
	defer step.Stop()
	defer func() {
		if cause := context.Cause(ctx); errors.Is(cause, errNoAnswer) && err != nil {
			err, f.stepTime = cause, min(2*stepTime, lastStepTime)
		} else if err == nil {
			f.stepTime = firstStepTime
		}
	}()

	env := f.environment()
	conn, err := f.startShell(ctx, env)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	answers, err := farboot.Connect(conn, farboot.Options{
		Name: f.name, Start: start, Keep: f.keep, Env: f.destination.FarEnv, Programs: programs(env),
		Progress: func() { step.Reset(stepTime) }, Note: f.note,
	})
	if err = cmp.Or(err, context.Cause(ctx)); !keep() || err != nil {
		conn.Close()
		return nil, cmp.Or(err, context.Cause(ctx))
	}
	return struct {
		io.Reader
		io.WriteCloser
	}{answers, conn}, nil
}

// programs returns the places where ptyctl may be: this process, which may only embed it, and the PATH.
func programs(env []string) (places []string) {
	if self, err := os.Executable(); err == nil {
		places = append(places, self)
	}
	for _, dir := range filepath.SplitList(call{Caller: Caller{Env: env}}.getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, "ptyctl")); err == nil && filepath.IsAbs(dir) {
			places = append(places, path)
		}
	}
	return places
}

// startShell starts an sh at the destination, on a connection of its own: one that has stalled must not be used again.
func (f *farDaemon) startShell(ctx context.Context, env []string) (*pipeConn, error) {
	to := f.destination
	if to.Host == "" {
		return startProgram(spawn.Spec{Executable: to.Executable, Args: to.Args, RawArgs: to.RawArgs, Env: env, Dir: to.dir()})
	}
	pool := new(sshsess.Pool)
	conn := newPipeConn(pool.Close)
	process := pool.Command("", to.target(env), sshsess.Shell{}, "exec sh")
	err := process.Start(ctx, conn.stdin, conn.stdout, &conn.stderr)
	if err != nil {
		pool.Close()
		return nil, err
	}
	for _, note := range process.Notes() {
		f.note(note)
	}
	go func() {
		_, err := process.Wait()
		conn.exited(err)
	}()
	return conn, nil
}

func startProgram(spec spawn.Spec) (*pipeConn, error) {
	cmd, err := detachedCommand(spec)
	if err != nil {
		return nil, err
	}
	conn := newPipeConn(func() { _ = cmd.Process.Kill() }) // It may have exited.
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = spec.Env, spec.Dir, conn.stdout, &conn.stderr, hangUpTime
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = inherit.Start(cmd, nil, (*exec.Cmd).Start)
	}
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(stdin, conn.stdin) // Its exit says why it takes no more.
		stdin.Close()
	}()
	go func() { conn.exited(cmd.Wait()) }()
	return conn, nil
}
