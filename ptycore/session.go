package ptycore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// A Session is a program on a terminal, and the log of its output. It stays
// readable after the program has ended, until it is closed.
type Session struct {
	registry               *Registry
	id, name, owner, label string
	command                []string
	openedAt               time.Time

	// These are set before started is closed.
	term     Terminal
	pid      int
	dir      string
	recorder *recorder

	// The stages of its life, in order.
	started chan struct{}
	life    context.Context // done when the session is to end
	stop    context.CancelCauseFunc
	exited  chan struct{} // all output is in the log; exit and endedAt are set
	gone    chan struct{} // so are its processes; endErr is set
	exit    spawn.Exit
	endedAt time.Time
	endErr  error

	log    *outputLog
	screen lazyScreen

	sending gate       // held for a whole Send, so that two never interleave
	writing gate       // held for each write
	reading sync.Mutex // held while a reader's position moves
	readers map[reader]int64

	mu         sync.Mutex
	size       spawn.Size
	scanner    vt.Scanner
	end        int64 // how much output has been scanned
	lastOutput time.Time
	hook       *hook.Installed
	shell      *turn.Shell
	echo       *turn.Echo
	drawn      turn.Spans // prompts and echoes, which replies leave out
	painted    turn.Spans // output to the alternate screen, which no text view shows
	painting   *int64     // where such output began that has not ended yet
	queries    []query    // not answered yet
	input      inputState
	rehook     rehookState
	reported   int         // the shell's count of commands at the last reply
	expiry     *time.Timer // discards an exited session
	onOutput   broadcast
	onMark     broadcast
}

// errIdle is the cause of a session's end by its idle timeout.
var errIdle = errors.New("idle")

func newSession(r *Registry, owner string, opts Options) *Session {
	s := &Session{
		registry: r, id: newID(), name: opts.Name, owner: owner, label: opts.Label,
		command:  slices.Concat([]string{opts.Spec.Executable}, opts.Spec.Args),
		openedAt: time.Now(), dir: opts.Spec.Dir, size: opts.Size,
		started: make(chan struct{}), exited: make(chan struct{}), gone: make(chan struct{}),
		sending: newGate(), writing: newGate(),
	}
	s.life, s.stop = context.WithCancelCause(context.Background())
	s.log = &outputLog{disk: &r.disk, beforeDrop: s.screen.catchUp}
	s.screen.log, s.screen.size = s.log, opts.Size
	s.echo = turn.NewEcho(&s.drawn)
	return s
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// Done returns a channel that is closed when the session has ended and its
// processes are gone.
func (s *Session) Done() <-chan struct{} { return s.gone }

// Info describes the session, with one look at whose turn it is.
func (s *Session) Info() Info {
	now := s.observe()
	s.mu.Lock()
	defer s.mu.Unlock()
	return Info{
		SessionID: s.id, Name: s.name, Owner: s.owner, Label: s.label, PID: s.pid, Command: slices.Clone(s.command),
		Cwd: cmp.Or(s.shell.Cwd, s.dir), Size: s.size, Started: s.openedAt, Cursor: s.whole(), Status: now.status,
	}
}

// Resize changes the terminal's size.
func (s *Session) Resize(size spawn.Size) error {
	if err := size.Check(); err != nil {
		return fault.Errorf(ErrInvalid, "%v", err)
	}
	if !s.live() {
		return s.errExited()
	}
	return s.screen.resize(size, func() (offset int64, err error) {
		// The lock keeps the program's redraw from being scanned at the old size.
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := s.term.Resize(size); err != nil {
			return 0, fmt.Errorf("resize %s: %w", s.id, err)
		}
		s.size = size
		s.recorder.resize(s.log, s.whole(), size)
		s.onOutput.wake()
		return s.whole(), nil
	})
}

// Signal sends a signal to the terminal's foreground. It may be named as INT,
// SIGINT or int, or by a number that is the same on every Unix.
func (s *Session) Signal(name string) error {
	portable := map[string]string{"1": "HUP", "2": "INT", "3": "QUIT", "6": "ABRT", "9": "KILL", "14": "ALRM", "15": "TERM"}
	if !s.live() {
		return s.errExited()
	}
	err := s.term.Signal("SIG" + cmp.Or(portable[name], strings.TrimPrefix(strings.ToUpper(name), "SIG")))
	if errors.Is(err, errors.ErrUnsupported) {
		return fault.Errorf(ErrInvalid, "cannot send signal %q: %v", name, err)
	}
	s.mu.Lock()
	s.input.note()
	s.mu.Unlock()
	return err
}

// Close hangs up, kills whatever of the session outlasts the grace period, and
// frees the log. It returns when that is done, and may be called again.
func (s *Session) Close() error {
	s.stop(nil)
	<-s.gone
	s.discard()
	return s.endErr
}

func (s *Session) live() bool { return !isClosed(s.exited) }

func (s *Session) errExited() error {
	return fault.Errorf(ErrExited, "session %s has exited (%s); read its output with tail, and open another", s.id, exitStatus(s.exit).ending())
}

// run sees a started session through to its end.
func (s *Session) run(idleTimeout, grace time.Duration) {
	if idleTimeout > 0 {
		go s.reapWhenIdle(idleTimeout)
	}
	hungUp := make(chan error, 1)
	context.AfterFunc(s.life, func() { hungUp <- s.term.Hangup(grace) })

	s.pump()
	exit := s.term.Wait()
	if errors.Is(context.Cause(s.life), errIdle) {
		exit.Reason = "idle"
	}
	recordErr := s.recorder.close()

	s.mu.Lock()
	s.exit, s.endedAt = exit, time.Now()
	s.rest(turn.Evidence{}, false)
	s.hook.Remove()
	s.expiry = time.AfterFunc(exitedLifetime, s.discard)
	s.log.seal()
	close(s.exited)
	s.mu.Unlock()

	// What the program left behind goes now, while its process id still means it.
	s.stop(nil)
	s.registry.prune(s.owner)
	s.endErr = errors.Join(<-hungUp, recordErr)
	close(s.gone)
	if s.registry.OnExit != nil {
		s.registry.OnExit(s.Info())
	}
}

func (s *Session) reapWhenIdle(timeout time.Duration) {
	for left := timeout; left > 0; {
		select {
		case <-s.life.Done():
			return
		case <-time.After(left):
		}
		s.mu.Lock()
		left = timeout - time.Since(s.lastOutput)
		s.mu.Unlock()
	}
	s.stop(errIdle)
}

// abandon undoes the admission of a session that failed to start.
func (s *Session) abandon() {
	s.stop(nil)
	s.hook.Remove()
	s.registry.remove(s)
	close(s.gone)
}

// discard frees an exited session.
func (s *Session) discard() {
	s.registry.remove(s)
	s.log.release()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expiry != nil {
		s.expiry.Stop()
	}
}
