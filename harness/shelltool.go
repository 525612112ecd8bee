package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
)

func shellTool() operation {
	return defineTool(api.ShellTool, tool[api.ShellToolInput, api.Ran]{
		entry: Shell,
		description: "Run a command to its end, and return its output and exit code. Its stdin is empty, nothing persists " +
			"between calls without session, and what it leaves running is ended.",
		adapt: adaptShellTool,
		handle: func(ctx context.Context, c call, in api.ShellToolInput) (api.Ran, error) {
			in.Shell, in.Workdir, in.Distro, in.User = blankToEmpty(in.Shell), blankToEmpty(in.Workdir), blankToEmpty(in.Distro), blankToEmpty(in.User)
			in.Session, in.Sandbox, in.Justification = blankToEmpty(in.Session), blankToEmpty(in.Sandbox), blankToEmpty(in.Justification)
			in.Cwd = blankToEmpty(in.Cwd)
			config, err := c.config()
			if err != nil {
				return api.Ran{}, err
			}
			if in.Shell != "" && !config.AllowShellChoice && in.Shell != c.machine().Default(config) {
				return api.Ran{}, invalid("the shell cannot be chosen, because allow_shell_choice is off; leave it out")
			}
			return c.executeWithinPatience(ctx, config, api.ExecInput{ShellToolInput: in, Unattended: true})
		},
		text: func(c call, in api.ShellToolInput, ran api.Ran) toolText {
			if in.MaxBytes > 0 {
				return ranText(ran)
			}
			return briefRanText(c, in, ran)
		},
	})
}

// adaptShellTool tells a model which shell it has and when a session is better, and
// offers only what the config allows.
func adaptShellTool(d *toolDescription, machine machineInfo) {
	config := machine.config
	d.text += " The shell is " + machine.describeShell() + "."
	if machine.hasEntry(PTY) {
		d.text += " Prefer this to a session; use pty_open for what needs a terminal: a REPL, a debugger, an editor, a password."
	}
	d.input.field("shell").Description = machine.describePresets()
	d.input.field("timeoutMs").Description = fmt.Sprintf("default %d, at most %d",
		min(config.Timeout, config.MaxTimeout).Milliseconds(), config.MaxTimeout.Milliseconds())
	if !config.AllowShellChoice {
		d.input.hide("shell")
	}
	if isWSL := machine.isWSL; !isWSL(machine.defaultShell) && (!config.AllowShellChoice || !slices.ContainsFunc(machine.otherPresets, isWSL)) {
		d.input.hide("distro", "user")
	}
	if !config.AllowBackground {
		d.input.hide("run_in_background", "promote_on_timeout")
	}
}

// executeWithinPatience is execute that returns within Caller.Patience, unless a timeout
// is given. A command that takes longer goes on as a job, if another job is allowed.
func (c call) executeWithinPatience(ctx context.Context, config presets.Config, in api.ExecInput) (api.Ran, error) {
	if patience := c.withinPatience(config.Timeout); in.TimeoutMs == 0 && patience < config.Timeout {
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
