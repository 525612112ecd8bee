package client

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
)

// killWait is how long a cancelled Exec waits for the daemon to end its command: enough for
// the grace period, and for a container's removal.
const killWait = time.Minute

// ExecOptions say how a command runs. With the zero value the user's shell runs it in this
// process's folder, with no input.
type ExecOptions struct {
	Preset string            // the shell, such as "bash" or "ssh:prod"
	Dir    string            // the folder to run in
	Env    map[string]string // added to the environment
	Stdin  string            // at most 1 MiB
	Login  bool              // use a login shell

	// Timeout ends the command, and the result then says TimedOut. Zero means the config's.
	Timeout time.Duration

	// Background starts a job, which has no deadline, and returns its JobID at once.
	Background bool

	// Keep, if set, names a kept shell to run in, whose folder and variables persist.
	Keep string

	SSH launchers.SSH // for an ssh preset
}

// Exec runs a command with no terminal, and returns its output and how it ended. Output
// beyond the config's max_output_bytes is in the files that the result's Spill names.
//
// Cancelling ctx ends the command. The result then says Cancelled, and has the output so far.
func (c *Client) Exec(ctx context.Context, command string, opts ExecOptions) (api.Ran, error) {
	var warnings []string
	ran, err := do(ctx, c, api.Exec, api.ExecInput{
		ShellToolInput: api.ShellToolInput{
			Command: api.Text(command), Shell: opts.Preset, Workdir: api.Text(opts.Dir),
			TimeoutMs: milliseconds(opts.Timeout), Background: opts.Background, Session: opts.Keep,
		},
		Env: variables(opts.Env), Stdin: api.Text(opts.Stdin), Login: opts.Login, SSH: opts.SSH,
	}, exchange{linger: killWait, warn: func(w string) { warnings = append(warnings, w) }})
	if opts.Background || opts.Keep != "" { // Only these stay in the daemon's care.
		ran.Notes = append(ran.Notes, warnings...)
	}
	return ran, err
}

// Jobs lists the owner's jobs, oldest first.
func (c *Client) Jobs(ctx context.Context) ([]api.Job, error) {
	list, err := call(ctx, c, api.JobList, struct{}{})
	return list.Jobs, err
}

// ReadJob waits up to timeout for a job to end, and returns its unread output. The result says
// whether it is still Running. A zero timeout does not wait.
func (c *Client) ReadJob(ctx context.Context, id string, timeout time.Duration) (api.Ran, error) {
	ran, _, err := consume(ctx, c, api.JobRead, api.JobReadInput{JobInput: api.JobInput{ID: id}, TimeoutMs: milliseconds(timeout)})
	return ran, err
}

// KillJob ends a job and all that it started, and returns its unread output.
func (c *Client) KillJob(ctx context.Context, id string) (api.Ran, error) {
	ran, _, err := consume(ctx, c, api.JobEnd, api.JobInput{ID: id})
	return ran, err
}
