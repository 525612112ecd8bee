package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess"
)

func sshStartTool() operation {
	return defineTool(api.SSHStart, tool[api.SSHStartInput, api.Opened]{
		entry: SSH,
		description: "Open a shell on another machine, with the user's ssh config and keys. Returns its id once it is ready, " +
			"or asks for a password, which ssh_send answers.",
		handle: func(ctx context.Context, c call, in api.SSHStartInput) (api.Opened, error) {
			if slices.ContainsFunc(in.Options, func(o string) bool { return strings.HasPrefix(strings.ToLower(strings.TrimSpace(o)), "proxycommand") }) {
				return api.Opened{}, invalid("ProxyCommand runs a program on this machine, so only the user's own config may set it; use jump")
			}
			return openForModel(ctx, c, api.OpenInput{
				Preset: "ssh:" + strings.TrimSpace(in.Host), Setup: in.Setup, Waiting: in.Waiting,
				SSH: launchers.SSH{Port: in.Port, Jump: blankToEmpty(in.Jump), Shell: blankToEmpty(in.Shell), Options: in.Options},
			})
		},
		text: func(c call, in api.SSHStartInput, opened api.Opened) toolText {
			return c.openedText(in.Waiting, opened)
		},
	})
}

// forSSH offers a pty tool in the ssh entry, under another name.
func forSSH(op operation) operation {
	op.adapt = adaptAlias(op)
	run := op.run
	op.run = func(ctx context.Context, c call, input json.RawMessage) (any, toolText, error) {
		value, text, err := run(ctx, c, input)
		for i, marker := range text.markers { // They must name a tool that the model has.
			text.markers[i] = strings.NewReplacer("pty_tail", "ssh_tail", "pty_send", "ssh_send").Replace(marker)
		}
		return value, text, err
	}
	op.name, op.entry = "ssh_"+strings.TrimPrefix(op.name, "pty_"), SSH
	return op
}

// destination translates a remote launch for package sshsess.
func (c call) destination(launch launchers.Launch) (sshsess.Target, sshsess.Shell) {
	r, machine := launch.Remote, c.machine()
	target := sshsess.Target{
		Host: r.Host, Port: r.Port, Jump: r.Jump, Identities: r.Identities, Options: r.Options,
		ConfigFile: r.ConfigFile, LocalEnv: machine.Env, LocalDir: machine.Dir,
	}
	return target, sshsess.Shell{Program: r.Shell, Dir: launch.Cwd, Env: r.Env, Clean: r.Clean, Login: r.Login, Encoding: launch.Encoding}
}

// A remoteStart gives a session its terminal on another machine.
type remoteStart struct {
	target   sshsess.Target
	shell    sshsess.Shell
	line     string // to run in place of an interactive shell
	terminal *sshsess.Terminal
}

// remoteStart returns nil for a launch on this machine.
func (c call) remoteStart(launch launchers.Launch, forModel bool) *remoteStart {
	if launch.Remote == nil {
		return nil
	}
	r := remoteStart{line: launch.Remote.Command}
	r.target, r.shell = c.destination(launch)
	if forModel {
		added, _ := environment(c.unattendedEnv(nil))
		r.shell.OptionalEnv = []string{"PAGER=cat"} // even from Windows, which has no cat
		makeOptional(&r.shell, added)
	}
	return &r
}

// makeOptional is for the variables that ptyctl has added: a router or a Windows server takes none.
func makeOptional(shell *sshsess.Shell, added []string) {
	shell.Env = slices.DeleteFunc(shell.Env, func(entry string) bool { return slices.Contains(added, entry) })
	shell.OptionalEnv = append(shell.OptionalEnv, added...)
}

// start returns the value for [ptycore.Options.Start].
func (r *remoteStart) start() func(context.Context, spawn.Size) (ptycore.Terminal, error) {
	if r == nil {
		return nil
	}
	return func(ctx context.Context, size spawn.Size) (ptycore.Terminal, error) {
		if err := r.open(ctx, size); err != nil {
			return nil, err
		}
		return r.terminal, nil
	}
}

func (r *remoteStart) open(ctx context.Context, size spawn.Size) (err error) {
	if r.line == "" {
		r.terminal, err = sshsess.Open(ctx, r.target, r.shell, size)
	} else {
		r.terminal, err = sshsess.OpenCommand(ctx, r.target, r.shell, r.line, size)
	}
	return err
}

func (r *remoteStart) notes() []string {
	if r == nil {
		return nil
	}
	return r.terminal.Notes()
}

func (c call) remoteProcess(launch launchers.Launch, added []string) *sshsess.Process {
	target, shell := c.destination(launch)
	makeOptional(&shell, added)
	return c.host.connections.Command(c.Owner, target, shell, launch.Remote.Command)
}

// useSSH changes a prepared command to run over ssh. added are ptyctl's own variables.
func (c call) useSSH(pc *preparedCommand, in api.ExecInput, launch launchers.Launch, added []string, grace time.Duration) {
	if pc.answered != nil {
		remote := c.remoteStart(launch, false)
		remote.shell.OptionalEnv = []string{"PAGER=cat", "GIT_PAGER=cat"}
		makeOptional(&remote.shell, added)
		pc.cmd.Process = remoteAnsweredCommand{pc.answered, remote}
		return
	}
	process := c.remoteProcess(launch, added)
	if in.Session != "" {
		process.EndStrays(grace)
	}
	c.useRemote(pc, in, process, launch.Remote.Host, grace)
	pc.line.Terms += fmt.Sprintf(" and the ssh settings %+v", launch.Remote.SSH)
}

// A remoteAnsweredCommand is an answeredCommand on another machine.
type remoteAnsweredCommand struct {
	*answeredCommand
	remote *remoteStart
}

// Start connects first, so that the command's deadline covers that.
func (a remoteAnsweredCommand) Start(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	a.options.Size = spawn.Size{Cols: 120, Rows: 40}
	if err := a.remote.open(ctx, a.options.Size); err != nil {
		return err
	}
	a.options.Start = func(context.Context, spawn.Size) (ptycore.Terminal, error) { return a.remote.terminal, nil }
	return a.answeredCommand.Start(ctx, stdin, stdout, stderr)
}

func (a remoteAnsweredCommand) Wait() (spawn.Exit, error) {
	exit, err := a.answeredCommand.Wait()
	if err != nil && a.remote.terminal.Wait().Reason == "connection-lost" {
		err = fmt.Errorf("%w to %s; the command may have run, or still be running", sshsess.ErrConnectionLost, a.remote.target.Host)
	}
	return exit, err
}

func (a remoteAnsweredCommand) Notes() []string { return a.remote.notes() }

// notes returns the ssh connection's notes, such as that a host key was recorded.
func (pc preparedCommand) notes() []string {
	if remote, ok := pc.cmd.Process.(interface{ Notes() []string }); ok {
		return remote.Notes()
	}
	return nil
}

// isRemote reports whether a preset leads to another machine.
func (c call) isRemote(config presets.Config, preset string) bool {
	launch, _ := c.resolveOnly(config, preset)
	return launch.Remote != nil
}

// checkRemote runs a test command on a host.
func (c call) checkRemote(ctx context.Context, config presets.Config, preset string) (launchers.Report, error) {
	const want, timeout = "ptyctl-ok", 30 * time.Second
	launch, err := c.machine().Resolve(config, launchers.Request{Preset: preset, Mode: launchers.OneShot, Command: "echo " + want})
	if err != nil {
		return launchers.Report{}, err
	}
	report := launchers.Report{Preset: launch.Preset, Executable: launch.Spec.Executable, Tested: true}
	process := c.remoteProcess(launch, nil)
	result, err := c.host.commands.Run(ctx, c.Owner, oneshot.Command{Process: process, Timeout: timeout, MaxSpill: -1})
	if err == nil { // An error already includes the notes.
		report.Notes = process.Notes()
	}
	if err == nil && !slices.Contains(strings.Fields(result.Stdout.Text), want) {
		err = fmt.Errorf("it printed %.100q, not %q", result.Stdout.Text+result.Stderr.Text, want)
	}
	if report.OK = err == nil; err != nil {
		report.Problem = "the test command failed: " + err.Error()
	}
	return report, nil
}
