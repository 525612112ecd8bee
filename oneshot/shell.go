package oneshot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

const defaultShellIdle = 30 * time.Minute

// A Line is a command for a kept shell, which has no terminal, and whose folder
// and variables last from one command to the next.
type Line struct {
	// Shell tells the owner's kept shells apart.
	Shell string

	// Dialect is the shell's: POSIX, fish, csh or PowerShell.
	Dialect presets.Dialect

	// Terms are whatever must be the same for a shell to be used again, such as
	// its sandbox. A line with other terms than the shell's is refused.
	Terms string

	// Reset ends the shell first, if there is one.
	Reset bool

	// Preamble is written to a new shell before anything else.
	Preamble string

	// Dir and Env, if set, change the shell's folder and variables (KEY=VALUE)
	// before Text runs.
	Dir string
	Env []string

	// Text is the command. Its input is empty.
	Text string
}

// Keep runs a line in a kept shell. cmd gives the line's limits and writers and,
// if the shell has to be started, a program that reads commands from its input;
// its Cleanup and Release then wait for the shell's end. A shell outlasts a syntax error and
// an exit (a POSIX one, 100 exits), but not a timeout, a cancellation or 30 idle minutes.
//
// Lines for one shell run one at a time. One whose time runs out while it waits
// has not run, and leaves the shell alone: its result has TimedOut and no Exit.
func (r *Registry) Keep(ctx context.Context, owner string, cmd Command, line Line) (Result, error) {
	cmd.Combine = false // each stream needs its own delimiter
	cmd = cmd.withDefaults()
	c := &shellCommand{registry: r, owner: owner, line: line, newShell: cmd}
	cmd.Process, cmd.Release = c, func() {
		if !c.fresh {
			c.newShell.Release()
		}
	}
	cmd.Cleanup = c.survivors // The caller's is for the shell's end.
	return r.Run(ctx, owner, cmd)
}

// HasShell reports whether an owner has a kept shell of that name.
func (r *Registry) HasShell(owner, shell string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.shells, func(s *keptShell) bool { return s.owner == owner && s.name == shell })
}

// Drop is [Registry.EndShell] without its error.
func (r *Registry) Drop(owner, shell string) { _ = r.EndShell(owner, shell) }

// EndShell ends one of an owner's kept shells, if it is there, and returns when it is gone.
// The error says why something of it may still run, also if it ended earlier and unnoticed.
func (r *Registry) EndShell(owner, shell string) error {
	r.mu.Lock()
	shells := slices.Clone(r.shells)
	r.mu.Unlock()
	for _, s := range shells {
		if s.owner == owner && s.name == shell {
			s.close()
			return errors.Join(r.reportEnd(s), r.reportEarlier(owner, shell))
		}
	}
	return r.reportEarlier(owner, shell)
}

// A keptShell is a shell that runs one command after another.
type keptShell struct {
	owner, name, terms string

	process        Process
	delimiter      delimiter
	stdout, stderr *splitter
	input          *io.PipeWriter
	free           chan struct{} // holds a token while no command runs
	idle           *time.Timer   // belongs to whoever took the token

	life context.Context
	stop context.CancelFunc

	gone      chan struct{} // closed when its processes are gone, its name is free, and this is set:
	survivors error         // why some may not be

	done chan struct{} // closed when its output is written too, and these are set:
	exit *spawn.Exit
	err  error
}

// shell returns the line's shell, or a new one that the caller must start.
func (r *Registry) shell(owner string, line Line) (s *keptShell, isNew bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var names []string
	for _, s := range r.shells {
		if s.owner == owner && s.name == line.Shell {
			return s, false, nil
		} else if s.owner == owner {
			names = append(names, s.name)
		}
	}
	if r.closed {
		return nil, false, ErrClosed
	}
	if len(names) >= maxShells {
		return nil, false, fault.Errorf(ErrLimit, "%d shells are kept, which is the limit; use one of them, or reset it with no command: %s", len(names), strings.Join(names, ", "))
	}
	delim := delimiter{"@" + rand.Text()[:12], rand.Text()[:12]}
	s = &keptShell{
		owner: owner, name: line.Shell, terms: line.Terms, delimiter: delim, stdout: newSplitter(delim), stderr: newSplitter(delim),
		free: make(chan struct{}, 1), gone: make(chan struct{}), done: make(chan struct{}),
	}
	s.life, s.stop = context.WithCancel(context.Background())
	r.shells = append(r.shells, s)
	return s, true, nil
}

// startShell starts a new shell, and forgets it when it ends.
func (r *Registry) startShell(ctx context.Context, s *keptShell, cmd Command, startup string) error {
	commands, input := io.Pipe()
	s.process, s.input = cmd.Process, input
	context.AfterFunc(s.life, func() { input.Close() })
	var released sync.Once
	release := func(endErr error) {
		released.Do(func() {
			if err := cmd.release(endErr); err != nil {
				s.survivors = fmt.Errorf("the kept shell %s could not be ended completely: %w", s.name, err)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			r.shells = slices.DeleteFunc(r.shells, func(other *keptShell) bool { return other == s })
			if s.survivors != nil {
				r.unreported = append(r.unreported, unreportedEnd{s, time.Now()})
			}
			close(s.gone)
		})
	}
	finish := func(endErr error) {
		s.stop()
		release(endErr)
		s.stdout.flush()
		s.stderr.flush()
		close(s.done)
	}
	if err := cmd.Process.Start(ctx, io.MultiReader(strings.NewReader(startup), commands), s.stdout, s.stderr); err != nil {
		finish(nil)
		return err
	}
	go func() {
		var endErr error
		s.exit, _, endErr, s.err = supervise(s.life, cmd.Process, cmd.Grace, release)
		finish(endErr)
	}()
	return nil
}

// awaitDelimiter returns the status in the next delimiter, once both streams have
// had it, or when the shell is to end.
func (s *keptShell) awaitDelimiter() (status int) {
	for _, stream := range []*splitter{s.stdout, s.stderr} {
		select {
		case status = <-stream.statuses:
		case <-s.life.Done():
		}
	}
	return status
}

// notes returns all that the shell's process has had to say.
func (s *keptShell) notes() []string {
	if process, ok := s.process.(interface{ Notes() []string }); ok {
		return process.Notes()
	}
	return nil
}

func (s *keptShell) close() {
	s.stop()
	<-s.gone
}
