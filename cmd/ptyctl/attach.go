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
		usage:   "[ID]",
		summary: "Show a session in this terminal and type into it; " + attach.KeyName + " detaches",
		details: `The session may be any owner's. It takes this window's size, and goes on when you detach.
Its earlier output goes into this terminal's scrollback. Others can attach and send meanwhile.
With no ID you pick from every owner's sessions, those that wait for an answer first.
` + attach.PickerKeyName + ` goes from a session to that picker. To type either key itself, hold Alt too.`,
		example: `ptyctl attach
ptyctl attach $id
ptyctl attach build --read-only`,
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
			if len(args) == 0 {
				return c.attach(terminal, "", *readOnly)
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
		return nil, usageError("cannot attach: %v; a script can use list, send, screen and tail -f, or open --window", err)
	}
	return terminal, nil
}

// attach starts at a session, or at the picker if id is empty.
func (c *cli) attach(terminal *attach.Terminal, id string, readOnly bool) error {
	all := allSessions{*c}
	var first attach.Session
	if id != "" {
		c.note("attached to %s; %s detaches", id, attach.KeyName)
		first = &attachedSession{allSessions: all, id: id}
	}
	end, err := terminal.Attach(c.ctx, all, first, readOnly)
	if err != nil {
		return err
	}
	session, _ := end.Session.(*attachedSession)
	if session != nil {
		id = session.id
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
	case session == nil:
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
	allSessions
	id    string
	ended ptycore.Status
}

func (s *attachedSession) Show(ctx context.Context, w io.Writer, opts ptycore.MirrorOptions) (err error) {
	in := api.WatchInput{
		TailInput: api.TailInput{ID: s.id}, Mirror: true, AnyOwner: true,
		Size: opts.Size, Notice: opts.Notice, Scrollback: opts.Scrollback,
	}
	if s.ended, err = stream(s.with(ctx), api.Watch, in, w); lacksField(err, "scrollback") {
		in.Scrollback = false
		s.ended, err = stream(s.with(ctx), api.Watch, in, w)
	}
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
