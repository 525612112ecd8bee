package client

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// OpenOptions say what to start. The zero value opens the user's shell in this process's folder.
type OpenOptions struct {
	// Preset is a name such as "bash", "python" or "ssh:prod". Program, in its place, is a
	// program and its arguments, which run as they are, with no shell hook.
	Preset  string
	Program []string

	Name string            // to use in place of the id
	Dir  string            // the folder to start in
	Env  map[string]string // added to the environment
	Size spawn.Size        // zero means 120x40

	Clean bool // skip the user's start-up files
	Login bool // start a login shell

	// IdleTimeout, if set, ends the session once it has had no output for that long.
	IdleTimeout time.Duration

	SSH launchers.SSH // for an ssh preset

	// RemoteDaemon has a daemon on the preset's machine hold the session, which then outlives the link.
	RemoteDaemon bool
}

// Open starts a session and returns its first reply. The session lasts until it is
// closed, even if this program ends. Show the result's Notes to the user.
//
// If ctx is cancelled just as the session opens, Open still returns it.
func (c *Client) Open(ctx context.Context, opts OpenOptions) (api.Opened, error) {
	var warnings []string
	opened, err := do(ctx, c, api.Open, api.OpenInput{
		Preset: opts.Preset, Program: api.ConvertStrings[api.Text](opts.Program),
		Setup: api.Setup{Name: opts.Name, Cwd: api.Text(opts.Dir), Env: variables(opts.Env), IdleTimeoutMs: milliseconds(opts.IdleTimeout)},
		Size:  opts.Size, Clean: opts.Clean, Login: opts.Login, SSH: opts.SSH, RemoteDaemon: opts.RemoteDaemon,
	}, exchange{linger: cancelWait, warn: func(w string) { warnings = append(warnings, w) }})
	opened.Notes = append(opened.Notes, warnings...)
	return opened, err
}

// List describes the owner's sessions, including those that have exited and are not yet closed.
func (c *Client) List(ctx context.Context) ([]ptycore.Info, error) {
	list, err := call(ctx, c, api.List, struct{}{})
	return list.Sessions, err
}

// Resize changes the size of a session's terminal.
func (c *Client) Resize(ctx context.Context, id string, size spawn.Size) error {
	_, err := call(ctx, c, api.Resize, api.ResizeInput{ID: id, Cols: size.Cols, Rows: size.Rows})
	return err
}

// Close ends a session and all that runs in it, and returns when that is gone. Closing
// a session that is not there is no error.
func (c *Client) Close(ctx context.Context, id string) error {
	_, err := call(ctx, c, api.Close, api.CloseInput{ID: id})
	return err
}

// CloseAll ends all the owner's sessions, jobs and kept shells, whichever program started them.
func (c *Client) CloseAll(ctx context.Context) error {
	_, err := call(ctx, c, api.CloseAll, struct{}{})
	return err
}
