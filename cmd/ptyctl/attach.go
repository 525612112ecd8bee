package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/attach"
	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

func attachCommand() command {
	cmd := command{
		name:    "attach",
		usage:   "ID",
		summary: "Show a session in this terminal and type into it; " + attach.KeyName + " detaches",
		details: `The session may be any owner's. It takes this window's size, and goes on when you detach.
Others can attach and send meanwhile. To type ` + attach.KeyName + ` itself, hold Alt too.`,
		example: `ptyctl attach $id
ptyctl attach build --read-only`,
		minArgs: 1,
		maxArgs: 2, // a window is also told the daemon's folder
	}
	cmd.define = func(flags *pflag.FlagSet) action {
		readOnly := flags.Bool("read-only", false, "only watch: type nothing, and leave the session's size alone")

		return func(c *cli, args []string) error {
			if len(args) > 1 {
				if !filepath.IsAbs(args[1]) {
					return cmd.usageError("too many arguments", "")
				}
				c.home = daemon.Home(args[1])
			}
			terminal, err := c.terminal()
			if err != nil {
				return err
			}
			info, err := call(c, api.Attach, api.AttachInput{ID: args[0]})
			if err != nil {
				return err
			}
			return c.attach(terminal, info.SessionID, *readOnly)
		}
	}
	return cmd
}

func (c *cli) openAttached(in api.OpenInput) error {
	terminal, err := c.terminal()
	if err != nil {
		return err
	}
	if in.Size == (spawn.Size{}) {
		in.Size = terminal.Size()
	}
	opened, err := call(c, api.Open, in)
	if err != nil {
		return err
	}
	c.noteOpened(opened)
	return c.attach(terminal, opened.SessionID, false)
}

func (c *cli) terminal() (*attach.Terminal, error) {
	terminal, err := attach.Open(c.stdin, os.Stdout)
	if err != nil {
		return nil, usageError("cannot attach: %v; a script can use send, screen and tail -f, or open --window", err)
	}
	return terminal, nil
}

func (c *cli) attach(terminal *attach.Terminal, id string, readOnly bool) error {
	c.note("attached to %s; %s detaches", id, attach.KeyName)
	session := &attachedSession{cli: *c, id: id}
	end, err := terminal.Attach(c.ctx, session, readOnly)
	if err != nil {
		return err
	}
	result := struct {
		SessionID string          `json:"sessionId"`
		Detached  bool            `json:"detached"`
		Unsent    int             `json:"unsent,omitempty"`
		Status    *ptycore.Status `json:"status,omitempty"`
	}{SessionID: id, Detached: end.Detached, Unsent: end.Unsent}
	switch {
	case end.Signal != 0: // the terminal may be gone, or stuck
		c.status = proc.SignalExitCode(int(end.Signal))
		return nil
	case !end.Detached:
		result.Status = &session.ended
		c.note("%s", describeTurn(session.ended))
	case end.Unsent > 0:
		c.note("detached from %s, which had not read up to %d bytes that you typed; they are dropped", id, end.Unsent)
	default:
		c.note("detached; to go back: ptyctl attach %s", id)
	}
	return c.print(result, "")
}

// An attachedSession is an attach.Session made of operations.
type attachedSession struct {
	cli   cli
	id    string
	ended ptycore.Status
}

func (s *attachedSession) with(ctx context.Context) *cli {
	c := s.cli
	c.ctx = ctx
	return &c
}

func (s *attachedSession) Show(ctx context.Context, w io.Writer, size spawn.Size, notice string) (err error) {
	in := api.WatchInput{TailInput: api.TailInput{ID: s.id}, Mirror: true, AnyOwner: true, Size: size, Notice: notice}
	s.ended, err = stream(s.with(ctx), api.Watch, in, w)
	return err
}

func (s *attachedSession) Type(ctx context.Context, keys []byte) error {
	_, err := call(s.with(ctx), api.Type, api.TypeInput{ID: s.id, Keys: keys})
	if errors.Is(err, ptycore.ErrExited) || errors.Is(err, ptycore.ErrNoSession) {
		return nil // Show is about to say so
	}
	return err
}

func (s *attachedSession) Resize(ctx context.Context, size spawn.Size) error {
	_, err := call(s.with(ctx), api.Attach, api.AttachInput{ID: s.id, Size: size})
	return err
}
