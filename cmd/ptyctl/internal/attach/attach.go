// Package attach connects the user's terminal to a session, or to a picker of sessions, and
// always restores the terminal afterwards.
package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// exitTimeout bounds each wait while detaching, in case the program, the daemon or
// the terminal has stopped reading.
const exitTimeout = time.Second

// Sessions are all that a person can attach to. Each method returns soon after its context ends.
type Sessions interface {
	// Watch calls changed with the picker's entries, now and after each change.
	Watch(ctx context.Context, changed func([]Entry)) error

	// Find returns a session, unless this terminal cannot show it.
	Find(ctx context.Context, id string) (Session, error)
}

// A Session is what a terminal attaches to. Each method returns soon after its context ends.
type Session interface {
	// Show writes what makes a terminal show the session. It returns nil when the session has ended.
	Show(ctx context.Context, w io.Writer, opts ptycore.MirrorOptions) error

	// Type returns when the session has taken the keys, or has ended.
	Type(ctx context.Context, keys []byte) error

	// Resize changes the session's size.
	Resize(ctx context.Context, size spawn.Size) error
}

// An Ending says how Attach ended. With neither Detached nor a Signal, the
// session itself ended.
type Ending struct {
	Session  Session // the last that was shown, if any was
	Detached bool
	Signal   syscall.Signal
	Unsent   int // at most this many typed bytes did not reach the session
}

var (
	errDetached = errors.New("detached")
	errEnded    = errors.New("the session ended")
	errSwitched = errors.New("switched between a session and the picker")
)

type signalError struct{ syscall.Signal }

func (e signalError) Error() string { return e.String() }

// Attach shows a session, or the picker if that is nil. Unless readOnly, the session on view
// gets the keyboard and the window's size. It returns when the person detaches, that session
// ends, a signal comes or something fails. It may leave a read of the keyboard pending, so
// the process should exit after it.
func (t *Terminal) Attach(ctx context.Context, all Sessions, session Session, readOnly bool) (ending Ending, err error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	defer signal.Stop(signals)
	restore, err := t.makeRaw()
	if err != nil {
		return ending, fmt.Errorf("cannot take over the terminal: %w", err)
	}
	defer restore()

	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() {
		select {
		case sig := <-signals:
			end(signalError{sig.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	keys := make(chan []byte)
	go func() { end(t.readKeyboard(ctx, keys)) }()

	cause := errSwitched
	for picked := false; errors.Is(cause, errSwitched); picked = true {
		v := view{terminal: t, keys: keys}
		if session == nil {
			session, cause = (&picker{view: v, sessions: all}).run(ctx, ending.Unsent)
			continue
		}
		a := attachment{view: v, session: session, readOnly: readOnly, picked: picked}
		cause = a.run(ctx)
		ending.Session, ending.Unsent, session = session, a.typed.len(), nil
	}
	if killed, ok := errors.AsType[signalError](cause); ok {
		ending.Signal = killed.Signal
	} else if ending.Detached = errors.Is(cause, errDetached); !ending.Detached && !errors.Is(cause, errEnded) {
		return ending, cause
	}
	return ending, nil
}

// readKeyboard is the only reader of the keyboard. A read cannot be cancelled, so if each
// view had its own, one that is over would take keys that were meant for the next.
func (t *Terminal) readKeyboard(ctx context.Context, keys chan<- []byte) error {
	for keyboard, buffer := t.keyboard(), make([]byte, 32<<10); ; {
		n, err := keyboard.Read(buffer)
		if err != nil {
			return signalError{syscall.SIGHUP} // the signal itself may come later, or never
		}
		select {
		case keys <- bytes.Clone(buffer[:n]):
		case <-ctx.Done():
			return nil
		}
	}
}

// A view has the terminal for a while: it is a session's attachment, or the picker. Only the
// goroutine that takes its keys ends it with errSwitched, so no two views take keys at once.
type view struct {
	terminal *Terminal
	keys     <-chan []byte
	end      context.CancelCauseFunc
}

// wait returns why the view has ended, once it has put the terminal back.
func (*view) wait(ctx context.Context, restored <-chan struct{}) error {
	<-ctx.Done()
	cause := context.Cause(ctx)
	select {
	case <-restored:
	case <-time.After(exitTimeout):
		if errors.Is(cause, errSwitched) { // Its output could still land in the next view.
			return errDetached
		}
	}
	return cause
}

// start runs part in a goroutine. Its error or panic ends the view.
func (v *view) start(part func() error) (done <-chan struct{}) {
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		defer func() {
			if cause := recover(); cause != nil {
				v.end(fmt.Errorf("attach hit a bug; please report it: %v\n%s", cause, debug.Stack()))
			}
		}()
		if err := part(); err != nil {
			v.end(err)
		}
	}()
	return finished
}

// An attachment is the view of one session.
type attachment struct {
	view
	session  Session
	readOnly bool
	picked   bool // in the picker, so keys are not for it until it is on view

	display    display
	typed      *queue
	showNotice chan struct{} // asks for the notice again
}

func (a *attachment) run(ctx context.Context) error {
	ctx, a.end = context.WithCancelCause(ctx)
	defer a.end(nil)
	a.display = display{w: a.terminal.out, painted: make(chan struct{})}
	a.typed, a.showNotice = newQueue(), make(chan struct{}, 1)
	a.start(func() error { return a.readKeys(ctx) })
	a.start(func() error { return a.typed.deliver(ctx, a.session.Type) })
	return a.wait(ctx, a.start(func() error { return a.show(ctx) }))
}

// show keeps the session on the terminal, starting afresh at each new size.
func (a *attachment) show(ctx context.Context) error {
	resized := a.terminal.watchSize(ctx)
	a.display.open(a.terminal.Size())
	defer a.display.close()

	notice := KeyName + " detaches, " + PickerKeyName + " switches"
	if a.readOnly {
		notice = "read-only; " + notice
	}
	for first := true; ctx.Err() == nil; first = false {
		size := a.terminal.Size()
		if !a.readOnly && size != (spawn.Size{}) {
			// A session that cannot be resized is still shown, cut to fit.
			_ = a.session.Resize(ctx, size)
		}
		showCtx, cancel := context.WithCancel(ctx)
		shown := a.start(func() error {
			err := a.session.Show(showCtx, &a.display, ptycore.MirrorOptions{Size: size, Notice: notice, Scrollback: first})
			if err == nil {
				return errEnded
			} else if showCtx.Err() != nil {
				return nil
			}
			return err
		})
		select { // The scrollback comes only once, so a resize must not cut it short.
		case <-a.display.painted:
		case <-ctx.Done():
		}
		select {
		case <-resized:
		case <-a.showNotice:
		case <-ctx.Done():
		}
		cancel()
		<-shown
	}
	return nil
}

// readKeys queues what is typed. It never waits for the session, so that the
// detach key is seen whatever state that is in.
func (a *attachment) readKeys(ctx context.Context) error {
	var filter keyFilter
	for {
		select {
		case read := <-a.keys:
			keys, leave := filter.feed(read, time.Now())
			if err := a.press(keys); err != nil {
				return err
			}
			if leave != nil {
				a.typed.drain()
				return leave
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (a *attachment) press(keys []byte) error {
	switch {
	case len(keys) == 0, a.picked && !a.display.isPainted():
	case !a.readOnly:
		return a.typed.add(keys)
	case keys[0] != esc: // a key, and no report of the mouse or the focus
		wake.Notify(a.showNotice)
	}
	return nil
}
