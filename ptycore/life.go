package ptycore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/spawn"
)

// reasonPanic is the Reason of a session that a bug of ours has ended.
const reasonPanic = "internal-error"

// The causes of a session's end, besides Close and the program's own exit.
var (
	errIdle  = errors.New("idle")
	errPanic = errors.New("panic")
)

// A lifeCycle has the stages of a session's life, in order.
type lifeCycle struct {
	started chan struct{}
	ending  context.Context // done when the session is to end
	end     context.CancelCauseFunc
	exited  chan struct{} // all output is in the log; exit and endedAt are set
	gone    chan struct{} // so are its processes; the errors are set

	exit    spawn.Exit
	endedAt time.Time
	err     error
	expiry  atomic.Pointer[time.Timer] // discards an exited session

	retrying  sync.Mutex // guards hangupErr, once gone is closed
	hangupErr error
}

func newLifeCycle() lifeCycle {
	ending, end := context.WithCancelCause(context.Background())
	return lifeCycle{started: make(chan struct{}), ending: ending, end: end, exited: make(chan struct{}), gone: make(chan struct{})}
}

// untilEnding returns a context for work that must not hold up the session's end.
func (l *lifeCycle) untilEnding() context.Context {
	if wake.IsClosed(l.exited) {
		return context.Background()
	}
	return l.ending
}

func (s *Session) live() bool { return !wake.IsClosed(s.life.exited) }

func (s *Session) errExited() error {
	return fault.Errorf(ErrExited, "session %s has exited (%s); read its output with tail, and open another", s.ID(), exitStatus(s.life.exit).ending())
}

// run sees a started session through to its end.
func (s *Session) run(idleTimeout, grace time.Duration) {
	life := &s.life
	if idleTimeout > 0 {
		go s.contain(func() { s.endWhenIdle(idleTimeout) })
	}
	hungUp := make(chan error, 1)
	context.AfterFunc(life.ending, func() {
		defer close(hungUp)
		s.contain(func() { hungUp <- s.term.Hangup(grace) })
	})

	s.contain(s.pump)
	if errors.Is(context.Cause(life.ending), errPanic) { // A terminal may not close until it has been read.
		s.contain(func() { _, _ = io.Copy(io.Discard, s.term) })
	}
	s.finish(hungUp)
}

// finish does what follows the end of the output. It is apart from run to keep the stack
// of an idle session small.
func (s *Session) finish(hungUp <-chan error) {
	life := &s.life
	s.contain(func() { life.exit = s.term.Wait() })
	switch cause := context.Cause(life.ending); {
	case errors.Is(cause, errIdle):
		life.exit.Reason = "idle"
	case errors.Is(cause, errPanic):
		life.exit.Reason = reasonPanic
	}
	recordErr := s.recorder.close()
	s.hook.removeFiles()
	s.log.Seal()
	life.endedAt = time.Now()
	life.expiry.Store(time.AfterFunc(exitedLifetime, s.discard))
	s.contain(s.noteExit)
	s.contain(func() { s.noteTurn(s.look()) })

	// What the program left behind goes now, while its process id still means it.
	life.end(nil)
	s.registry.prune(s.identity.owner)
	life.hangupErr, life.err = <-hungUp, recordErr
	s.keeper.wait()
	close(life.gone)
	if s.registry.OnExit != nil && !s.identity.unlisted {
		s.registry.OnExit(s.Info())
	}
}

// noteExit tells the tracker and the life cycle in one step, so that the two agree.
func (s *Session) noteExit() {
	s.tracker.update(func(t *turn.Tracker) {
		defer close(s.life.exited)
		var exitCode *int
		if code, ok := exitStatus(s.life.exit).Code(); ok {
			exitCode = &code
		}
		t.Exit(exitCode, s.life.endedAt)
	})
}

func (s *Session) endWhenIdle(timeout time.Duration) {
	for left := timeout; left > 0; left = timeout - time.Since(s.tracker.state().LastOutput) {
		select {
		case <-s.life.ending.Done():
			return
		case <-time.After(left):
		}
	}
	s.life.end(errIdle)
}

// A retryableError is from a Hangup that could not reach the program.
type retryableError interface {
	error
	Retry() error
}

// hangUp ends the session, and says why something of it may still run. If an earlier
// attempt has failed, it makes another.
func (s *Session) hangUp() (err error) {
	life := &s.life
	attempted := !s.live() || life.ending.Err() != nil
	life.end(nil)
	<-life.gone
	life.retrying.Lock()
	defer life.retrying.Unlock()
	if failed, ok := errors.AsType[retryableError](life.hangupErr); ok && attempted {
		s.contain(func() { life.hangupErr = failed.Retry() })
	}
	return life.hangupErr
}

// free discards a session after hangUp, and adds the errors of its files to that one's.
func (s *Session) free(hangupErr error) error {
	s.discard()
	return errors.Join(hangupErr, s.life.err, s.keeper.close())
}

// abandon undoes the admission of a session that failed to start.
func (s *Session) abandon() {
	s.life.end(nil)
	s.hook.removeFiles()
	_ = s.registry.remove(s)
	close(s.life.gone)
}

// discard frees an exited session.
func (s *Session) discard() {
	_ = s.keeper.close() // Close gets its error.
	if s.registry.remove(s) {
		s.publish(EventClosed, exitStatus(s.life.exit), 0)
	}
	s.log.Close()
	if expiry := s.life.expiry.Load(); expiry != nil {
		expiry.Stop()
	}
}

// contain does some of a session's work. A panic in it ends this session and no other.
func (s *Session) contain(work func()) {
	var err error
	defer s.recoverAsError(&err)
	work()
}

// recoverAsError is contain for a method to defer.
func (s *Session) recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		// The value could quote input, which may be a password, so only its type is logged.
		log.Printf("ptyctl: panic in session %s: %T\n%s", s.ID(), cause, debug.Stack())
		s.life.end(errPanic)
		*err = fmt.Errorf("%w: a bug in ptyctl has ended %s; please report it, with the stack that was logged", ErrExited, s.ID())
	}
}
