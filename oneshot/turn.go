package oneshot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/spawn"
)

// errBusy says that a line gave up waiting for its turn.
var errBusy = errors.New("the kept shell is busy")

// A turn is one line's use of a kept shell, seen as a Process.
type turn struct {
	registry *Registry
	owner    string
	line     Line
	spare    Command // starts the shell, if there is none

	shell             *keptShell
	request           string
	stdout, stderr    io.Writer
	fresh, shellEnded bool
}

func (t *turn) Start(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	dialect, ok := findDialect(t.line.Dialect)
	switch {
	case !ok:
		return fault.Errorf(ErrInvalid, "a shell of the dialect %q cannot be kept", t.line.Dialect)
	case stdin != nil:
		return fault.Errorf(ErrInvalid, "a command in a kept shell takes no input; redirect it from a file")
	}
	script, err := dialect.script(t.line)
	if err != nil {
		return err
	}
	if err := t.acquire(ctx); err != nil {
		return err
	}
	t.request, t.stdout, t.stderr = dialect.request(t.shell.mark, script), stdout, stderr
	if t.fresh {
		return t.registry.startShell(ctx, t.shell, t.spare, t.line.Preamble+dialect.greeting(t.shell.mark))
	}
	return nil
}

// acquire waits until the line's shell is free, or finds that a new one is due.
func (t *turn) acquire(ctx context.Context) (err error) {
	for {
		if t.shell, t.fresh, err = t.registry.shell(t.owner, t.line); err != nil || t.fresh {
			return err
		}
		s := t.shell
		if t.line.Reset {
			s.stop()
		}
		if s.terms != t.line.Terms && s.life.Err() == nil {
			return fault.Errorf(ErrInvalid, "the kept shell %s was started with %s, and this call has %s; reset it, or use another name", s.name, s.terms, t.line.Terms)
		}
		select {
		case <-s.free:
			if s.idle.Stop() && s.life.Err() == nil {
				return nil
			}
			s.stop()
		case <-s.gone:
		case <-ctx.Done():
			return errBusy
		}
	}
}

func (t *turn) Wait() (exit spawn.Exit, _ error) {
	s := t.shell
	// A new shell would take a request that came early for more of its greeting.
	if t.fresh {
		if s.await(); s.life.Err() == nil {
			s.stdout.discard() // a banner is no part of the command's output
		}
	}
	s.stdout.attach(t.stdout)
	s.stderr.attach(t.stderr)
	_, _ = io.WriteString(s.input, t.request) // if the shell has ended, await sees that
	exit.Code = s.await()
	if s.life.Err() != nil { // even with a mark, which a dying shell may print
		<-s.done
		t.shellEnded = true
		if s.exit != nil {
			exit = *s.exit
		}
		return exit, s.err
	}
	s.idle = time.AfterFunc(cmp.Or(t.registry.shellIdle, defaultShellIdle), s.stop)
	s.free <- struct{}{}
	return exit, nil
}

func (t *turn) End(time.Duration) error {
	t.shell.close()
	return nil
}
