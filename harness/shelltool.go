package harness

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
)

func shellTool() operation {
	return defineTool(api.ShellTool, tool[api.ShellToolInput, api.Ran]{
		entry: Shell,
		description: "Run a command to its end, and return its output and exit code. Its stdin is empty, nothing persists " +
			"between calls without session, and what it leaves running is ended.",
		tailor: tailorShell,
		handle: func(ctx context.Context, c call, in api.ShellToolInput) (api.Ran, error) {
			in.Shell, in.Workdir, in.Distro, in.User = unblank(in.Shell), unblank(in.Workdir), unblank(in.Distro), unblank(in.User)
			in.Session, in.Sandbox, in.Justification = unblank(in.Session), unblank(in.Sandbox), unblank(in.Justification)
			config, err := c.config()
			if err != nil {
				return api.Ran{}, err
			}
			if in.Shell != "" && !config.AllowShellChoice && in.Shell != c.machine().Default(config) {
				return api.Ran{}, invalid("the shell cannot be chosen, because allow_shell_choice is off; leave it out")
			}
			return c.executePatiently(ctx, config, api.ExecInput{ShellToolInput: in})
		},
		text: func(_ api.ShellToolInput, ran api.Ran) string { return ranText(ran) },
	})
}

// tailorShell tells a model which shell it has and when a session is better, and
// offers only what the config allows.
func tailorShell(o *offer, here survey) {
	config := here.config
	o.description += " The shell is " + here.syntax() + "."
	if here.has(PTY) {
		o.description += " Prefer this to a session; use pty_open for what needs a terminal: a REPL, a debugger, an editor, a password."
	}
	o.input.field("shell").Description = here.choices()
	o.input.field("timeoutMs").Description = fmt.Sprintf("default %d, at most %d",
		min(config.Timeout, config.MaxTimeout).Milliseconds(), config.MaxTimeout.Milliseconds())
	if !config.AllowShellChoice {
		o.input.hide("shell")
	}
	if !config.AllowShellChoice && !strings.HasPrefix(here.ownShell, "wsl") {
		o.input.hide("distro", "user")
	}
	if !config.AllowBackground {
		o.input.hide("run_in_background", "promote_on_timeout")
	}
}

// executePatiently returns within the caller's patience unless a timeout is
// given. The command then goes on as a job, if there is room for one.
func (c call) executePatiently(ctx context.Context, config presets.Config, in api.ExecInput) (api.Ran, error) {
	if patience := c.patient(config.Timeout); in.TimeoutMs == 0 && patience < config.Timeout {
		in.TimeoutMs = max(patience.Milliseconds(), 1)
		if promoted := in; config.AllowBackground && !in.Background && in.Session == "" {
			promoted.Promote = true
			if ran, err := c.execute(ctx, config, promoted); !errors.Is(err, oneshot.ErrLimit) {
				return ran, err
			}
		}
	}
	return c.execute(ctx, config, in)
}
