package harness

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/ptycore"
)

func openTool() operation {
	return defineTool(api.OpenTool, tool[api.OpenToolInput, api.Opened]{
		entry: PTY,
		description: "Start a shell, REPL, debugger, server or other program on a terminal that stays open. " +
			"Returns its id once it is ready. Drive it with pty_send, and pty_close it when done.",
		adapt: func(d *toolDescription, machine machineInfo) {
			d.input.field("command").Description = "a command line (" + machine.describeShell() + "); omit it to open that shell"
		},
		handle: func(ctx context.Context, c call, in api.OpenToolInput) (api.Opened, error) {
			command := blankToEmpty(in.Command)
			if len(in.Args) > 0 && command == "" {
				return api.Opened{}, invalid("args need a command: the program that gets them")
			}
			if len(in.Args) > 0 {
				return openForModel(ctx, c, api.OpenInput{Program: append([]api.Text{command}, in.Args...), Setup: in.Setup, Waiting: in.Waiting})
			}
			// A shell that is opened as a preset reports its exit codes.
			if !strings.ContainsAny(string(command), " \t\n") {
				opened, err := openForModel(ctx, c, api.OpenInput{Preset: c.presetForPath(string(command)), Setup: in.Setup, Waiting: in.Waiting})
				if command == "" || !errors.Is(err, launchers.ErrUnknownPreset) {
					return opened, err
				}
			}
			return openForModel(ctx, c, api.OpenInput{Line: command, Setup: in.Setup, Waiting: in.Waiting})
		},
		text: func(c call, in api.OpenToolInput, opened api.Opened) toolText {
			if words := strings.Fields(string(in.Command)); len(words) > 0 && len(in.Args) == 0 {
				opened.Preset = words[0] // rather than the shell that runs the line
			}
			return c.openedText(in.Waiting, opened)
		},
	})
}

// presetForPath returns the preset that starts the shell at a path, such as /bin/bash.
// Any other word is returned as it is.
func (c call) presetForPath(word string) string {
	if !filepath.IsAbs(word) {
		return word
	}
	name := strings.TrimSuffix(filepath.Base(word), ".exe")
	launch, err := c.resolveOnly(c.configOrDefaults(), name)
	if err != nil {
		return word
	}
	if launch.Hook != "" && isSameFile(word, launch.Spec.Executable) {
		return name
	}
	return word
}

func isSameFile(path, other string) bool {
	a, _ := os.Stat(path) // what is missing is the same as no other file
	b, _ := os.Stat(other)
	return os.SameFile(a, b)
}

func shellOpenTool() operation {
	return defineTool(api.ShellOpenTool, tool[api.ShellOpenToolInput, api.Opened]{
		entry:       Terminal,
		description: "Open a shell by name, on a terminal that stays open. Returns an id for the pty tools.",
		adapt: func(d *toolDescription, machine machineInfo) {
			d.input.field("preset").Description = machine.describePresets()
		},
		handle: func(ctx context.Context, c call, in api.ShellOpenToolInput) (api.Opened, error) {
			return openForModel(ctx, c, api.OpenInput{Preset: blankToEmpty(in.Preset), Setup: in.Setup, Waiting: in.Waiting})
		},
		text: func(c call, in api.ShellOpenToolInput, opened api.Opened) toolText {
			return c.openedText(in.Waiting, opened)
		},
	})
}

func openForModel(ctx context.Context, c call, in api.OpenInput) (api.Opened, error) {
	in.Cwd, in.Name = blankToEmpty(in.Cwd), blankToEmpty(in.Name)
	in.Env, in.Unattended = c.unattendedEnv(in.Env), true
	return open(ctx, c, in)
}

// firstWait returns how a model's open waits, or nil for anybody else's.
func (c call) firstWait(in api.OpenInput) (*ptycore.WaitOptions, error) {
	if !in.Unattended {
		return nil, nil
	}
	until, untilErr := pattern("until", blankToEmpty(in.Waiting.Until))
	timeout, timeoutErr := duration("timeoutMs", in.Waiting.TimeoutMs)
	return &ptycore.WaitOptions{Until: until, Timeout: timeout, MaxBytes: c.outputLimit(0)}, cmp.Or(untilErr, timeoutErr)
}

func (c call) openedText(in api.Waiting, opened api.Opened) toolText {
	session := "session " + opened.SessionID + ": " + cmp.Or(opened.Preset, opened.Executable)
	if opened.Status.Kind == ptycore.Prompt {
		opened.Status.ExitCode = nil // no command has run, and a model would take the shell for gone
	}
	m := slices.Concat(sandboxMarkers(opened.Sandbox), opened.Notes, markers{session}, waitMarkers(in, opened.Reply))
	return c.replyText(opened.Reply, true, m...)
}

func open(ctx context.Context, c call, in api.OpenInput) (api.Opened, error) {
	if in.Reuse {
		return c.reuse(ctx, in)
	}
	return c.openAs(ctx, in, nil)
}

// openAs reads the config once, resolves the input to one launch, and starts that.
// Only another daemon gives an identity.
func (c call) openAs(ctx context.Context, in api.OpenInput, as *sessionIdentity) (api.Opened, error) {
	if err := c.host.starts.enter(); err != nil {
		return api.Opened{}, err
	}
	defer c.host.starts.leave()
	config, configErr := c.config()
	idleTimeout, idleErr := duration("idleTimeoutMs", in.IdleTimeoutMs)
	request, requestErr := launchRequest(in)
	wait, waitErr := c.firstWait(in)
	if err := cmp.Or(idleErr, requestErr, waitErr, configErr); err != nil {
		return api.Opened{}, err
	}
	p, err := c.sandboxPolicy(config, in.Sandbox)
	if err != nil {
		return api.Opened{}, err
	}
	launch, err := p.resolve(ctx, request, Approval{Justification: api.FlagJustification})
	if err != nil {
		return api.Opened{}, err
	}
	_ = c.host.refresh(ctx, noSession) // At worst a name is given twice.
	if launch.Daemon != nil {
		defer launch.release()
		return c.openFar(ctx, config, launch, in)
	}
	room, err := c.roomFor(in.Name, config.MaxSessions, false)
	if err == nil && in.Unattended {
		err = disablePythonHistory(&launch.Launch)
	}
	if err != nil {
		launch.release()
		return api.Opened{}, err
	}
	if as == nil {
		as = &sessionIdentity{Label: launch.Preset, Sandbox: launch.sandbox}
	}
	label := as.Label
	if launch.sandbox = as.Sandbox; in.Line != "" {
		label = "" // a listing then shows the line, not just the shell that runs it
	}
	remote := c.remoteStart(launch.Launch, in.Unattended)
	session, reply, err := c.startSession(ctx, launch, string(in.Record), ptycore.Options{
		Spec: withHookSettings(launch.Spec, request.Env), Hook: launch.Hook, Name: in.Name, Label: label, Size: in.Size, Encoding: launch.Encoding,
		IdleTimeout: idleTimeout, MaxSessions: room, Grace: config.Grace, Start: remote.start(), Wait: wait,
		Transcripts: c.transcripts(config), ID: as.ID, Relay: containerRelay(launch.Launch, config.Grace),
	})
	if err != nil {
		return api.Opened{}, err
	}
	info := session.Info()
	return api.Opened{
		Reply: reply, Name: info.Name, PID: info.PID, Command: info.Command,
		Preset: launch.Preset, Executable: launch.Spec.Executable, Probed: launch.Probed,
		Cwd: launch.Cwd, Source: launch.Source, Overrode: launch.Overrode, Sandbox: launch.sandbox,
		Notes: slices.Concat(launch.notes, remote.notes(), encodingNotes(in.Encoding, launch.Launch, true)),
	}, nil
}

func launchRequest(in api.OpenInput) (launchers.Request, error) {
	env, err := environment(in.Env)
	request := launchers.Request{
		Preset: in.Preset, Program: api.ConvertStrings[string](in.Program), Command: string(in.Line),
		Cwd: string(in.Cwd), Env: env, Clean: in.Clean, Login: in.Login, User: in.User, SSH: in.SSH, Encoding: in.Encoding,
		RemoteDaemon: in.RemoteDaemon,
	}
	if in.Line != "" {
		request.Mode, request.OnTerminal, request.AsSession = launchers.OneShot, true, true
	}
	return request, err
}

// environment returns variables as KEY=VALUE.
func environment(variables map[string]api.Text) (env []string, err error) {
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		if key == "" || strings.Contains(key, "=") {
			return nil, invalid("%q cannot be the name of a variable", key)
		}
		env = append(env, key+"="+string(variables[key]))
	}
	return env, nil
}

// startSession opens a session. The launch is released when the session ends, and
// a recording is discarded if it fails to open.
func (c call) startSession(ctx context.Context, launch approvedLaunch, record string, opts ptycore.Options) (session *ptycore.Session, reply ptycore.Reply, err error) {
	defer func() { c.host.records.add(c.Owner, session, launch) }()
	if launch.Stdin != "" && opts.Relay == nil {
		return nil, reply, invalid("%s cannot run a command line on a terminal; open it, then send the line", launch.Preset)
	}
	if record != "" {
		file, createErr := createRecording(c.path(record))
		if createErr != nil {
			return nil, reply, createErr
		}
		opts.Record = file
		defer func() {
			if err != nil {
				file.discard()
			}
		}()
	}
	return c.host.sessions.Open(ctx, c.Owner, opts)
}
