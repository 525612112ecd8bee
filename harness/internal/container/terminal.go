package container

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/lazy"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// A terminal is one in a container, seen through the client's.
type terminal struct {
	ptycore.Terminal // the client's
	*execution

	resized   atomic.Pointer[spawn.Size] // a size that may not have arrived
	startedAt atomic.Int64               // in Unix nanoseconds, once started is closed

	nonce   string
	pending []byte // read from the client, but not yet by the session
	readErr error
	drained chan struct{} // closed once readErr is set
}

// Relay returns the value for [ptycore.Options.Relay] that runs a launch, with its Stdin, in its container.
func Relay(launch launchers.Launch, grace time.Duration) ptycore.Relay {
	return func(ctx context.Context, spec spawn.Spec, size spawn.Size, start func(spawn.Spec) (ptycore.Terminal, error)) (_ ptycore.Terminal, err error) {
		t := &terminal{execution: newExecution(launch, grace, "HUP"), drained: make(chan struct{})}
		if runtime.GOOS == "windows" {
			t.afterMark = `\033[X` // Windows 10 keeps a mark back until something is painted.
		}
		var before, afterSetup string
		if t.entered { // The engine's own resize may come after the first prompt. The variables must not be echoed.
			before, afterSetup = fmt.Sprintf("stty -echo rows %d cols %d; __ptyctl_stty=$(command -v stty)", size.Rows, size.Cols), `"$__ptyctl_stty" echo 2>/dev/null`
		}
		run := `exec "$@"`
		if shells := t.container.Shells; shells != nil {
			t.nonce, run = hook.Inside(shells, spec.Env)
		}
		if t.Terminal, err = start(t.supervised(spec, before, afterSetup, run, "")); err != nil {
			return nil, err
		}
		if t.entered { // Starting a container may take a download, which the session shows.
			if err := t.enter(ctx, launch.Stdin); err != nil {
				return nil, err
			}
		}
		return t, nil
	}
}

// enter gives the supervisor its input, and waits until the program has started.
func (t *terminal) enter(ctx context.Context, input string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, engineTimeout, fault.Errorf(ErrUnreachable, "cannot enter %s: no answer within %v", t.name, engineTimeout))
	defer cancel()
	go func() {
		select {
		case <-t.ready:
			_, _ = t.WriteContext(ctx, []byte(input)) // If it fails, nothing starts.
		case <-ctx.Done():
		}
	}()
	hungUp := make(chan error, 1)
	keep := context.AfterFunc(ctx, func() { hungUp <- t.Terminal.Hangup(0) })
	for buffer := make([]byte, maxLastOutput); !wake.IsClosed(t.started) && t.readErr == nil; {
		t.fetch(buffer)
	}
	t.pending = withoutEcho(t.pending, input)
	if !keep() {
		err := context.Cause(ctx)
		if said := lastPart(plainText(t.pending)); said != "" {
			err = fmt.Errorf("%w; it printed: %s", err, said)
		}
		return errors.Join(err, <-hungUp, t.abandon())
	}
	if wake.IsClosed(t.started) {
		return nil
	}
	err := errors.Join(t.startError(plainText(t.pending), t.Terminal.Wait()), t.Terminal.Hangup(0))
	if wake.IsClosed(t.ready) {
		err = errors.Join(err, t.survivors())
	}
	return err
}

var escapes = lazy.Regexp(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\))`)

// plainText returns what a client has printed on a terminal, without colours and the like.
func plainText(output []byte) string { return string(escapes().ReplaceAll(output, nil)) }

// withoutEcho removes the input from the output of a container that has no stty.
func withoutEcho(output []byte, input string) []byte {
	text := string(output)
	for line := range strings.Lines(input) {
		if line != "\n" {
			text = strings.Replace(text, line[:len(line)-1]+"\r\n", "", 1)
		}
	}
	return []byte(text)
}

// fetch reads from the client once.
func (t *terminal) fetch(buffer []byte) {
	n, err := t.Terminal.Read(buffer)
	if !wake.IsClosed(t.started) {
		t.startedAt.Store(time.Now().UnixNano())
	}
	if text := t.feed(buffer[:n]); len(t.pending) == 0 {
		t.pending = text
	} else {
		t.pending = append(t.pending, text...)
	}
	if err != nil {
		t.pending, t.readErr = append(t.pending, t.filter.flush()...), err
		close(t.drained)
	}
}

func (t *terminal) Read(p []byte) (int, error) {
	for len(t.pending) == 0 {
		if t.readErr != nil {
			return 0, t.readErr
		}
		t.fetch(p)
	}
	n := copy(p, t.pending)
	t.pending = t.pending[n:]
	return n, nil
}

func (t *terminal) Resize(size spawn.Size) error {
	t.resized.Store(&size)
	return t.Terminal.Resize(size)
}

// WriteContext first sets a new size itself. The engine sends that apart from the input,
// which could overtake it.
func (t *terminal) WriteContext(ctx context.Context, p []byte) (int, error) {
	if size := t.resized.Swap(nil); size != nil && wake.IsClosed(t.started) {
		ctx, cancel := context.WithTimeout(ctx, clientExitTimeout)
		defer cancel()
		_, _ = t.control(ctx, resizeCommands(*size)) // If it fails, the engine's own still comes.
	}
	return t.Terminal.WriteContext(ctx, p)
}

// Working reports whether a new container is still starting its program, whose silence is then no question.
func (t *terminal) Working() bool {
	const firstWords = 300 * time.Millisecond
	return !t.entered && (!wake.IsClosed(t.started) || time.Since(time.Unix(0, t.startedAt.Load())) < firstWords)
}

// Nonce returns the secret in the shell's marks, or "" if it gets no hook.
func (t *terminal) Nonce() string { return t.nonce }

func (t *terminal) Signal(name string) error {
	name = strings.TrimPrefix(name, "SIG")
	known := strings.Fields("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS")
	switch {
	case !slices.Contains(known, name):
		return fault.Errorf(errors.ErrUnsupported, "there is none of that name; try INT, TERM, HUP, KILL, QUIT, TSTP, CONT, USR1 or USR2")
	case !wake.IsClosed(t.ready): // The client is all that there is yet.
		return t.Terminal.Signal("SIG" + name)
	}
	ctx, cancel := context.WithTimeout(context.Background(), engineTimeout)
	defer cancel()
	answer, err := t.control(ctx, signalCommands(name))
	switch {
	case err != nil:
		return fmt.Errorf("SIG%s was not sent, since %w", name, err)
	case answer[0] != "sent":
		return fmt.Errorf("SIG%s was not sent: the foreground in %s has ended, or is another user's", name, t.name)
	}
	return nil
}

func (t *terminal) Wait() spawn.Exit {
	client := t.Terminal.Wait()
	switch r := t.report.Load(); {
	case r != nil:
		return spawn.Exit{Code: r.code}
	case !wake.IsClosed(t.ready), t.ending.Load() && !t.entered:
		return client
	}
	return spawn.Exit{Reason: t.end().reason}
}

func (t *terminal) Hangup(grace time.Duration) error {
	if !wake.IsClosed(t.drained) && t.report.Load() == nil {
		t.ending.Store(true)
	}
	err := t.survivors()
	if t.entered && err == nil {
		select {
		case <-t.drained:
		case <-time.After(clientExitTimeout):
		}
	}
	return errors.Join(err, t.Terminal.Hangup(grace))
}
