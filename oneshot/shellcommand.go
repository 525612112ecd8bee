package oneshot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/charset"
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/spawn"
)

// errBusy says that a line gave up waiting for its shell.
var errBusy = errors.New("the kept shell is busy")

// A shellCommand is one Line run in a kept shell, as a Process.
type shellCommand struct {
	registry *Registry
	owner    string
	line     Line
	newShell Command // starts the shell, if there is none

	shell             *keptShell
	started           bool
	replaced          []*keptShell // those that ended while it waited for them
	request           string
	stdout, stderr    io.Writer
	fresh, shellEnded bool
	shellNote         string
}

func (c *shellCommand) Start(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	dialect, ok := findDialect(c.line.Dialect)
	switch {
	case !ok:
		return fault.Errorf(ErrInvalid, "a shell of the dialect %q cannot be kept", c.line.Dialect)
	case stdin != nil:
		return fault.Errorf(ErrInvalid, "a command in a kept shell takes no input; redirect it from a file")
	}
	script, err := dialect.script(c.line)
	if err != nil {
		return err
	}
	cs, _ := charset.Lookup(c.newShell.Encoding) // The job has refused a bad name.
	if _, err := cs.Encode(script); err != nil {
		return fault.Errorf(ErrInvalid, "the command was not run: %v", err)
	}
	if err := c.acquire(ctx); err != nil {
		return err
	}
	// Quoting comes first, and adds only ASCII: a character's second byte may look like a backslash.
	c.request, _ = cs.Encode(dialect.request(c.shell.delimiter, script))
	c.stdout, c.stderr = stdout, stderr
	if c.fresh {
		err = c.registry.startShell(ctx, c.shell, c.newShell, c.line.Preamble+dialect.startup(c.shell.delimiter))
	}
	c.started = err == nil
	return err
}

// acquire waits until the line's shell is free, or finds that a new one is due.
func (c *shellCommand) acquire(ctx context.Context) (err error) {
	for {
		if c.shell, c.fresh, err = c.registry.shell(c.owner, c.line); err != nil || c.fresh {
			return err
		}
		s := c.shell
		if c.line.Reset {
			s.stop()
		}
		if s.terms != c.line.Terms && s.life.Err() == nil {
			return fault.Errorf(ErrInvalid, "the kept shell %s was started with %s, and this call has %s; reset it, or use another name", s.name, s.terms, c.line.Terms)
		}
		select {
		case <-s.free:
			if s.idle.Stop() && s.life.Err() == nil {
				return nil
			}
			s.stop()
		case <-s.gone:
			c.replaced = append(c.replaced, s)
		case <-ctx.Done():
			return errBusy
		}
	}
}

func (c *shellCommand) Wait() (exit spawn.Exit, _ error) {
	s := c.shell
	oldNotes := len(s.notes())
	// A new shell would take a request that came early for more of its start-up script.
	if c.fresh {
		if s.awaitDelimiter(); s.life.Err() == nil {
			s.stdout.discard() // a banner is no part of the command's output
		}
	}
	s.stdout.attach(c.stdout)
	s.stderr.attach(c.stderr)
	_, _ = io.WriteString(s.input, c.request) // if the shell has ended, awaitDelimiter sees that
	exit.Code = s.awaitDelimiter()
	if s.life.Err() != nil { // even with a delimiter, which a dying shell may print
		<-s.done
		c.shellEnded = true
		if !c.fresh { // The caller has a fresh shell's process.
			c.shellNote = strings.Join(s.notes()[oldNotes:], "; ")
		}
		if s.exit != nil {
			exit = *s.exit
		}
		return exit, s.err
	}
	s.idle = time.AfterFunc(cmp.Or(c.registry.shellIdle, defaultShellIdle), s.stop)
	s.free <- struct{}{}
	return exit, nil
}

func (c *shellCommand) End(time.Duration) error {
	c.shell.close() // survivors reports a failure
	return nil
}

// survivors says why something may still run of the shells that ended before or with the line.
func (c *shellCommand) survivors() error {
	if !c.started { // No result could carry it, so it is left for a later call.
		return nil
	}
	ended := c.replaced
	select {
	case <-c.shell.gone:
		ended = append(ended, c.shell)
	default:
	}
	return errors.Join(c.registry.reportEnd(ended...), c.registry.reportEarlier(c.owner, c.line.Shell))
}
