package ptycore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
	"github.com/ptyctl/ptyctl/spawn"
)

// A Session is a program on a terminal, and the log of its output. It stays
// readable after the program has ended, until it is closed.
type Session struct {
	registry *Registry
	identity identity
	life     lifeCycle

	// The terminal. These are set before the session counts as started.
	term     Terminal
	prober   pty.Prober
	hook     shellHooks
	recorder *recorder
	keeper   *keeper

	// The present, and the past.
	tracker lockedTracker
	log     *outlog.Log
	index   *outlog.Index
	screen  *render.Screen

	// The callers.
	input   inputGates
	calls   calls
	readers readers
	watch   watch
	filter  outputFilter
}

// An identity is what never changes of a session once it has started.
type identity struct {
	id, name, owner, label string
	command                []string
	dir                    string
	pid                    int // zero for a program on another machine
	openedAt               time.Time
	unlisted               bool // it is not in its registry
}

func newSession(r *Registry, id identity, opts Options) *Session {
	id.id, id.name, id.label, id.dir, id.openedAt = cmp.Or(opts.ID, NewID()), opts.Name, opts.Label, opts.Spec.Dir, time.Now()
	id.command = slices.Concat([]string{opts.Spec.Executable}, opts.Spec.Args)
	s := &Session{
		registry: r,
		identity: id,
		life:     newLifeCycle(),
		index:    outlog.NewIndex(opts.Size),
		input:    inputGates{typing: newGate(), writing: newGate()},
		calls:    calls{sending: newGate()},
	}
	s.log = outlog.New(&r.disk, func(offset int64) { s.screen.BeforeDrop(s.life.untilEnding(), offset) })
	return s
}

// setUp gives the session the parts that depend on what its terminal is like.
func (s *Session) setUp(config turn.Config) {
	s.filter.take, s.filter.guard = s.takeOutput, s.contain
	s.tracker.tracker = turn.NewTracker(s.index, config, time.Now())
	s.screen = render.NewScreen(s.log, s.index, config.Quirks, s.contain)
}

// ID returns the session's id.
func (s *Session) ID() string { return s.identity.id }

// Done returns a channel that is closed when the session has ended and its
// processes are gone.
func (s *Session) Done() <-chan struct{} { return s.life.gone }

// Info describes the session, with one look at whose turn it is.
func (s *Session) Info() Info {
	ctx, cancel := context.WithTimeout(context.Background(), lookTime)
	defer cancel()
	id := s.identity
	info := Info{
		SessionID: id.id, Name: id.name, Owner: id.owner, Label: id.label, PID: id.pid, Command: slices.Clone(id.command),
		Cwd: id.dir, Started: id.openedAt, Status: exitStatus(spawn.Exit{Reason: reasonPanic}),
	}
	s.contain(func() {
		now := s.look()
		info.Cwd, info.Size, info.Cursor, info.Status = cmp.Or(now.Shell.Cwd, id.dir), now.Config.Size, now.Whole, s.checkedStatus(ctx, now)
		if last := s.index.Commands(1); len(last) > 0 && last[0].Running() && info.Status.Kind != Prompt && info.Status.Kind != Exited {
			info.Running = fmt.Sprintf("%.200s", last[0].Text)
		}
	})
	return info
}

// Resize changes the terminal's size. Output so far reads as it did.
func (s *Session) Resize(size spawn.Size) (err error) {
	defer s.recoverAsError(&err)
	if err := size.Check(); err != nil {
		return fault.Errorf(ErrInvalid, "%v", err)
	}
	if !s.live() {
		return s.errExited()
	}
	s.filter.flushed(func() { err = s.resize(size) })
	return err
}

func (s *Session) resize(size spawn.Size) error {
	// Output waits meanwhile, or the program's redraw could be taken at the old size.
	s.tracker.feeding.Lock()
	defer s.tracker.feeding.Unlock()
	if err := s.term.Resize(size); err != nil {
		return fmt.Errorf("resize %s: %w", s.ID(), err)
	}
	if s.filter.filter != nil {
		s.filter.filter.Resize(size)
	}
	s.tracker.update(func(t *turn.Tracker) { t.Resize(size) })
	s.recorder.resize(size)
	s.tracker.output.Wake()
	s.screen.KeepUpWithResizes(s.tracker.state().Whole)
	return nil
}

// Signal sends a signal to the terminal's foreground. It may be named as INT,
// SIGINT or int, or by a number that is the same on every Unix.
func (s *Session) Signal(name string) (err error) {
	defer s.recoverAsError(&err)
	portable := map[string]string{"1": "HUP", "2": "INT", "3": "QUIT", "6": "ABRT", "9": "KILL", "14": "ALRM", "15": "TERM"}
	if !s.live() {
		return s.errExited()
	}
	err = s.term.Signal("SIG" + cmp.Or(portable[name], strings.TrimPrefix(strings.ToUpper(name), "SIG")))
	if errors.Is(err, errors.ErrUnsupported) {
		return fault.Errorf(ErrInvalid, "cannot send signal %q: %v", name, err)
	}
	s.tracker.update(func(t *turn.Tracker) { t.Wrote(time.Now()) })
	s.tracker.prompt.Wake()
	return err
}

// Close hangs up, kills whatever of the session outlasts the grace period, and
// frees the log. It returns when that is done, and may be called again. A call that
// was waiting still gets its output. A session whose machine cannot be reached
// stays in the registry, as exited, so that it can be closed again.
func (s *Session) Close() error {
	err := s.hangUp()
	if _, ok := errors.AsType[retryableError](err); ok && !s.identity.unlisted {
		return fmt.Errorf("%w; close %s again when the host can be reached", err, s.ID())
	}
	return s.free(err)
}

// view returns a way to read the log.
func (s *Session) view(kind render.Kind) render.View {
	return render.View{Log: s.log, Index: s.index, Screen: s.screen, Quirks: s.prober.Quirks().Quirks, Kind: kind}
}
