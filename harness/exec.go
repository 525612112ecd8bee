package harness

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/sandbox"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

func execute(ctx context.Context, c call, in api.ExecInput) (api.Ran, error) {
	config, err := c.config()
	if err != nil {
		return api.Ran{}, err
	}
	return c.execute(ctx, config, in)
}

// A preparedCommand is a command that is ready to run.
type preparedCommand struct {
	cmd  oneshot.Command
	line oneshot.Line // for a kept shell

	launchNotes []string
	*commandInfo
}

// A commandInfo holds the fields that every result of one command shares. A job
// keeps it as its Tag.
type commandInfo struct {
	command, description string
	shell                api.Shell
	sandbox              api.Sandbox
	answered             *answeredCommand // nil unless the command is on a terminal
	inWSL                bool
	remote               *remoteCommand // nil unless the command runs over ssh or in a running container, with no terminal

	endRead atomic.Bool // a result has said how it ended
}

func (c call) execute(ctx context.Context, config presets.Config, in api.ExecInput) (api.Ran, error) {
	if c.forwarded == nil { // A successor's command is only for a kept shell that is there.
		if err := c.host.starts.enter(); err != nil {
			return api.Ran{}, err
		}
		defer c.host.starts.leave()
	}
	timeout, err := duration("timeoutMs", in.TimeoutMs)
	if err := cmp.Or(err, notNegative("maxBytes", in.MaxBytes), c.checkExec(config, in)); err != nil {
		return api.Ran{}, err
	}
	in.Workdir = cmp.Or(in.Workdir, in.Cwd)
	p, err := c.sandboxPolicy(config, in.Sandbox)
	if err != nil {
		return api.Ran{}, err
	}
	pc, err := c.prepare(ctx, p, in)
	if err != nil {
		return api.Ran{}, err
	}
	pc.command, pc.description, pc.sandbox = string(in.Command), in.Description, p.sandbox

	cmd := c.withLimits(pc.cmd, config, timeout, in.MaxBytes)
	cmd.Tag, cmd.Combine = pc.commandInfo, in.Combine
	streams := c.streams() && !in.Background
	if streams {
		cmd.Stdout, cmd.Stderr = c.output, c.stderr
	}
	if streams && !in.Promote {
		cmd.MaxSpill = -1
	}

	result, err := c.dispatch(ctx, in, cmd, pc.line)
	if err != nil && streams { // The caller has had all the output.
		return api.Ran{}, withSurvivors(err, result)
	}
	if err != nil {
		return api.Ran{}, withPartialOutput(err, result)
	}
	c.notifyJobEnd(result.JobID)
	ran := pc.toRan(result, cmd.Timeout)
	ran.Notes = slices.Concat(pc.notes(), pc.launchNotes, ran.Notes)
	ran = pc.remote.withHeldNote(ran)
	if in.Session != "" && result.Exit == nil {
		ran.Notes = append(ran.Notes, "the kept shell was busy with another command, so this one was not run; wait, reset it, or use another name")
	}
	if streams {
		if result.JobID == "" { // the caller has all the output, and only a job reads its spill files again
			_, _ = os.Remove(ran.Spill.Stdout), os.Remove(ran.Spill.Stderr)
		}
		ran.Stdout, ran.Stderr, ran.Truncated, ran.Omitted, ran.Spill = "", "", false, 0, api.Spill{}
	}
	return ran, nil
}

// withLimits bounds a command's time and output. A zero timeout means the config's.
func (c call) withLimits(cmd oneshot.Command, config presets.Config, timeout time.Duration, maxBytes int) oneshot.Command {
	cmd.Timeout, cmd.Grace = min(cmp.Or(timeout, config.Timeout), config.MaxTimeout), max(config.Grace, time.Nanosecond)
	cmd.MaxOutput, cmd.MaxSpill, cmd.SpillDir = config.MaxOutputBytes, cmp.Or(config.MaxSpillBytes, -1), c.tempDir()
	cmd.MaxTotal = c.totalLimit(maxBytes)
	return cmd
}

func (c call) checkExec(config presets.Config, in api.ExecInput) error {
	job, kept, answers, stdin := in.Background || in.Promote, in.Session != "", len(in.Send) > 0, c.stdin != nil || in.Stdin != ""
	switch {
	case in.SessionReset && !kept:
		return invalid("a reset needs the name of a kept shell (--keep, or session)")
	case blankToEmpty(in.Command) == "" && !in.SessionReset:
		return invalid("the command is empty")
	case in.Workdir != "" && in.Cwd != "" && in.Workdir != in.Cwd:
		return invalid("cwd is another name for workdir; give one of them")
	case job && !config.AllowBackground:
		return invalid("there can be no background jobs, because allow_background is off; run the command to its end")
	case in.Background && in.Promote:
		return invalid("a command goes to the background at once or at its timeout; choose one")
	case kept && job:
		return invalid("a kept shell runs one command at a time, so none in the background; start the job without it")
	case kept && answers:
		return invalid("a kept shell has no terminal on which to answer; run the command without it, or open a session")
	case stdin && (kept || answers):
		return invalid("stdin cannot go with a kept shell or with answers; redirect it from a file in the command")
	case len(in.Stdin) > api.MaxStdin:
		return invalid("a job's stdin is limited to %d MiB; redirect it from a file in the command", api.MaxStdin>>20)
	}
	return nil
}

// prepare resolves a command to a process.
func (c call) prepare(ctx context.Context, p *sandboxPolicy, in api.ExecInput) (preparedCommand, error) {
	env, err := environment(in.Env)
	if err != nil {
		return preparedCommand{}, err
	}
	var added []string // not part of a kept shell's line, which would set them again at each command
	if in.Unattended {
		added, _ = environment(c.agentEnv())
	}
	request := launchers.Request{
		Preset: in.Shell, Mode: launchers.OneShot, Command: string(in.Command), OnTerminal: len(in.Send) > 0,
		Cwd: string(in.Workdir), Env: slices.Concat(added, env), Login: in.Login, Distro: in.Distro, User: in.User, SSH: in.SSH, Encoding: in.Encoding,
	}
	if in.Session != "" {
		request.Mode = launchers.Pipe
	}
	launch, err := p.resolve(ctx, request, Approval{Command: approvalText(in), Justification: in.Justification})
	if err != nil {
		return preparedCommand{}, err
	}

	pc := preparedCommand{
		cmd:         oneshot.Command{Spec: launch.Spec, Encoding: launch.Encoding, Cleanup: launch.removeContainer, Release: launch.release},
		launchNotes: slices.Concat(launch.notes, encodingNotes(in.Encoding, launch.Launch, len(in.Send) > 0)),
		commandInfo: &commandInfo{shell: api.Shell{Preset: launch.Preset, Executable: launch.Spec.Executable, Cwd: launch.Cwd}},
	}
	pc.inWSL = !launch.Confinable && launch.Remote == nil && launch.Container == nil // elsewhere, but not on a host or in a container
	switch {
	case in.Session != "":
		pc.line = oneshot.Line{
			Shell:   fmt.Sprintf("%q (%s)", in.Session, strings.Join(strings.Fields(launch.Preset+" "+in.Distro+" "+in.User), " ")),
			Dialect: launch.Dialect, Terms: p.summary(), Reset: in.SessionReset, Preamble: launch.Stdin, Env: env, Text: string(in.Command),
		}
		if in.Workdir != "" {
			pc.line.Dir = launch.Cwd
		}
	case len(in.Send) > 0:
		pc.answered, err = newAnsweredCommand(&c.host.sessions, launch, api.ConvertStrings[string](in.Send), p.config.Grace)
		pc.cmd.Process, pc.cmd.Encoding = pc.answered, "" // its session converts
	default:
		pc.cmd.Stdin, err = c.commandStdin(launch.Stdin+string(in.Stdin)), checkEncodable(launch.Encoding, string(in.Stdin))
	}
	if err != nil {
		launch.release()
		return preparedCommand{}, err
	}
	if launch.Remote != nil {
		c.useSSH(&pc, in, launch.Launch, added, p.config.Grace)
	}
	if launch.Container != nil {
		c.useContainer(&pc, in, launch.Launch, p.config.Grace)
	}
	return pc, nil
}

// approvalText is what a person is asked to approve. Answers are part of it: typed
// into a shell, they are commands.
func approvalText(in api.ExecInput) string {
	if len(in.Send) == 0 {
		return string(in.Command)
	}
	return fmt.Sprintf("%s\n# and types into it: %q", in.Command, in.Send)
}

// commandStdin is text and then the request's reader, or nil if there is neither.
func (c call) commandStdin(text string) io.Reader {
	switch {
	case text == "":
		return c.stdin
	case c.stdin == nil:
		return strings.NewReader(text)
	}
	return io.MultiReader(strings.NewReader(text), c.stdin)
}

// streams reports whether the caller takes a command's output as it comes.
func (c call) streams() bool { return c.output != nil && c.stderr != nil }

func (c call) dispatch(ctx context.Context, in api.ExecInput, cmd oneshot.Command, line oneshot.Line) (oneshot.Result, error) {
	commands := &c.host.commands
	switch {
	case c.forwarded != nil && !commands.HasShell(c.Owner, line.Shell):
		cmd.Release()
		return oneshot.Result{}, oneshot.ErrNoJob
	case in.Background:
		job, err := commands.Start(ctx, c.Owner, cmd)
		if err != nil {
			return oneshot.Result{}, err
		}
		return oneshot.Result{JobID: job.Info().ID}, nil
	case in.Promote:
		return commands.Promote(ctx, c.Owner, cmd)
	case in.SessionReset && blankToEmpty(in.Command) == "":
		defer cmd.Release()
		return oneshot.Result{Exit: new(spawn.Exit), ShellEnded: true}, c.endShell(line.Shell)
	case in.Session != "":
		return c.runInKeptShell(ctx, cmd, line)
	}
	return commands.Run(ctx, c.Owner, cmd)
}

// withSurvivors adds to a failed command's error what may still run, unless it says that already.
func withSurvivors(err error, result oneshot.Result) error {
	if strings.Contains(err.Error(), result.Survivors) {
		return err
	}
	return fmt.Errorf("%w; %s", err, result.Survivors)
}

// withPartialOutput adds a failed command's output so far to its error, and says how much is missing.
func withPartialOutput(err error, result oneshot.Result) error {
	err = withSurvivors(err, result)
	if omitted := result.Stdout.Omitted + result.Stderr.Omitted; omitted > 0 {
		err = fmt.Errorf("%w; %d bytes of its output were left out", err, omitted)
	}
	if result.More {
		err = fmt.Errorf("%w; more of its output follows the cursor %s", err, formatPosition(result.Cursor))
	}
	if output := result.Stdout.Text + result.Stderr.Text; output != "" {
		return fmt.Errorf("%w; its output until then:\n%s", err, output)
	}
	return err
}

// outputOpen is the note on a command that has ended before its output has.
const outputOpen = "a process that was not ended still holds the command's output; what it writes from now on is lost"

// wslSurvivors is the note on a command that was ended in WSL, where that is no more than
// the closing of its terminal.
const wslSurvivors = "ending wsl.exe only hangs up on the command: a Linux process that ignores SIGHUP, " +
	"or has a process group of its own, may still be running; look for it with ps"

// toRan converts a result. timeout is reported if the command timed out.
func (ci *commandInfo) toRan(result oneshot.Result, timeout time.Duration) api.Ran {
	stdout, stderr := result.Stdout, result.Stderr
	ran := api.Ran{
		Stdout: stdout.Text, Stderr: stderr.Text, Truncated: stdout.Omitted+stderr.Omitted > 0, Omitted: stdout.Omitted + stderr.Omitted,
		Spill:    api.Spill{Stdout: stdout.Spill, Stderr: stderr.Spill, Incomplete: stdout.Incomplete || stderr.Incomplete},
		TimedOut: result.TimedOut, Cancelled: result.Cancelled, Strays: result.Strays || ci.remote.endedStrays(),
		JobID: result.JobID, Running: result.Exit == nil && result.JobID != "", Shell: ci.shell, Sandbox: ci.sandbox,
	}
	ran.Shell.Fresh, ran.Shell.Ended = result.Fresh, result.ShellEnded
	if result.JobID != "" {
		ran.From, ran.Cursor, ran.More = formatPosition(result.From), formatPosition(result.Cursor), result.More
	}
	if result.Survivors != "" {
		ran.Notes = append(ran.Notes, "what the command left running could not be ended: "+result.Survivors)
	}
	if result.ShellNote != "" {
		ran.Notes = append(ran.Notes, result.ShellNote)
	}
	if result.OutputOpen {
		ran.Notes = append(ran.Notes, outputOpen)
	}
	if ran.TimedOut {
		ran.TimeoutMs = timeout.Milliseconds()
	}
	if exit := result.Exit; exit != nil {
		ci.endRead.Store(true)
		ran.ExitCode, ran.Signal = &exit.Code, exit.Signal
		ran.Unanswered = ci.answered != nil && ci.answered.unanswered
		ran.Sandbox.Denied = looksDenied(ci.sandbox, exit.Code, stdout.Text+stderr.Text)
		if ci.inWSL && (result.TimedOut || result.Cancelled || result.ShellEnded) {
			ran.Notes = append(ran.Notes, wslSurvivors)
		}
	}
	return ran
}

// looksDenied reports whether a command seems to have failed because of its sandbox.
func looksDenied(box api.Sandbox, code int, output string) bool {
	return box.Enforcement != spawn.Unenforced && code != 0 && sandbox.LooksDenied(output)
}
