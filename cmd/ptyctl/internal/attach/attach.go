// Package attach connects the user's terminal to a session, and always restores
// the terminal afterwards.
package attach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// exitTimeout bounds each wait while detaching, in case the program, the daemon or
// the terminal has stopped reading.
const exitTimeout = time.Second

// A Session is what a terminal attaches to. Each method returns soon after its context ends.
type Session interface {
	// Show writes what makes a terminal of that size show the session, with the
	// notice on top at first. It returns nil when the session has ended.
	Show(ctx context.Context, w io.Writer, size spawn.Size, notice string) error

	// Type returns when the session has taken the keys, or has ended.
	Type(ctx context.Context, keys []byte) error

	// Resize changes the session's size.
	Resize(ctx context.Context, size spawn.Size) error
}

// An Ending says how an attachment ended. With neither Detached nor a Signal, the
// session itself ended.
type Ending struct {
	Detached bool
	Signal   syscall.Signal
	Unsent   int // at most this many typed bytes did not reach the session
}

var (
	errDetached = errors.New("detached")
	errEnded    = errors.New("the session ended")
)

type signalError struct{ syscall.Signal }

func (e signalError) Error() string { return e.String() }

// An attachment is one call of Attach.
type attachment struct {
	terminal *Terminal
	session  Session
	readOnly bool

	end        context.CancelCauseFunc
	display    display
	typed      *queue
	showNotice chan struct{} // asks for the notice again
}

// Attach shows a session, and unless readOnly gives it the keyboard and the
// window's size, until the person detaches, the session ends, a signal comes or
// something fails. It may leave a read of the keyboard pending, so the process
// should exit after it.
func (t *Terminal) Attach(ctx context.Context, session Session, readOnly bool) (ending Ending, err error) {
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
	a := &attachment{
		terminal: t, session: session, readOnly: readOnly,
		end: end, display: display{w: t.out}, typed: newQueue(), showNotice: make(chan struct{}, 1),
	}
	a.start(func() error { return a.readKeys(ctx) })
	a.start(func() error { return a.typed.deliver(ctx, session.Type) })
	shown := a.start(func() error { return a.show(ctx) })
	select {
	case sig := <-signals:
		end(signalError{sig.(syscall.Signal)})
	case <-ctx.Done():
	}
	select {
	case <-shown:
	case <-time.After(exitTimeout):
	}

	ending.Unsent = a.typed.len()
	cause := context.Cause(ctx)
	if killed, ok := errors.AsType[signalError](cause); ok {
		ending.Signal = killed.Signal
	} else if ending.Detached = errors.Is(cause, errDetached); !ending.Detached && !errors.Is(cause, errEnded) {
		return ending, cause
	}
	return ending, nil
}

// start runs part in a goroutine. Its error or panic ends the attachment.
func (a *attachment) start(part func() error) (done <-chan struct{}) {
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		defer func() {
			if cause := recover(); cause != nil {
				a.end(fmt.Errorf("attach hit a bug; please report it: %v\n%s", cause, debug.Stack()))
			}
		}()
		if err := part(); err != nil {
			a.end(err)
		}
	}()
	return finished
}

// show keeps the session on the terminal, starting afresh at each new size.
func (a *attachment) show(ctx context.Context) error {
	resized := a.terminal.watchSize(ctx)
	a.display.open(a.terminal.Size())
	defer a.display.close()

	notice := KeyName + " detaches"
	if a.readOnly {
		notice = "read-only; " + notice
	}
	for ctx.Err() == nil {
		size := a.terminal.Size()
		if !a.readOnly && size != (spawn.Size{}) {
			// A session that cannot be resized is still shown, cut to fit.
			_ = a.session.Resize(ctx, size)
		}
		showCtx, cancel := context.WithCancel(ctx)
		shown := a.start(func() error {
			err := a.session.Show(showCtx, &a.display, size, notice)
			if err == nil {
				return errEnded
			} else if showCtx.Err() != nil {
				return nil
			}
			return err
		})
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
	keyboard, buffer := a.terminal.keyboard(), make([]byte, 32<<10)
	for ctx.Err() == nil {
		n, err := keyboard.Read(buffer)
		if err != nil {
			return signalError{syscall.SIGHUP} // the signal itself may come later, or never
		}
		keys, detach := filter.feed(buffer[:n], time.Now())
		if err := a.press(keys); err != nil {
			return err
		}
		if detach {
			a.typed.drain()
			return errDetached
		}
	}
	return nil
}

func (a *attachment) press(keys []byte) error {
	switch {
	case len(keys) == 0:
	case !a.readOnly:
		return a.typed.add(keys)
	case keys[0] != esc: // a key, and no report of the mouse or the focus
		notify(a.showNotice)
	}
	return nil
}
