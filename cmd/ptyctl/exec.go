package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/proc"
)

// interruptTimeout is how long an interrupted exec waits for the daemon to end its
// command: enough for the grace period, and for a container's removal.
const interruptTimeout = time.Minute

func execCommand() command {
	cmd := command{
		name:    "exec",
		usage:   "[--shell PRESET] COMMAND",
		summary: "Run one command to its end, as a job, or in a shell that is kept",
		details: `stdout, stderr and the exit status are the command's own; 124 means that the time ran out. Its
input is empty without --stdin, and what it leaves running is ended with it.`,
		example: `ptyctl exec 'make test' --timeout 5m
ptyctl exec --shell pwsh 'Get-ChildItem'
job=$(ptyctl exec --background 'npm run dev')
ptyctl exec --keep work 'cd src && export CC=clang'
ptyctl exec --answer y 'rm -i old.log'`,
		hint:    "quote the command as one argument, as in: ptyctl exec 'ls -la'",
		maxArgs: 1,
	}
	cmd.define = func(flags *pflag.FlagSet) action {
		var in api.ExecInput
		flags.StringVar(&in.Shell, "shell", "", "the `PRESET` that runs it (default: your shell)")
		textFlag(flags, &in.Workdir, "cwd", "run in the folder `DIR` (default: this one)")
		envFlag(flags, &in.Env)
		encodingFlag(flags, &in.Encoding)
		flags.BoolVar(&in.Login, "login", false, "use a login shell, which reads your start-up files")
		flags.StringVar(&in.User, "user", "", "for wsl: run as the user `NAME`")
		durationFlag(flags, &in.TimeoutMs, "timeout", "end the command after `DURATION` (default 2m, at most 10m)")
		stdin := flags.BoolP("stdin", "i", false, "pass stdin on to the command")
		flags.BoolVar(&in.Background, "background", false, "start a job, with no deadline, and print its id")
		flags.BoolVar(&in.Promote, "promote", false, "when the time runs out, go on as a job")
		flags.StringVar(&in.Session, "keep", "", "run in the kept shell `NAME`, whose folder and variables persist")
		flags.BoolVar(&in.SessionReset, "reset", false, "end that shell first; COMMAND may then be left out")
		flags.Func("answer", "run on a terminal, and type `TEXT` at the next question; may be repeated", func(text string) error {
			in.Send = append(in.Send, api.Text(text))
			return nil
		})
		sshFlags(flags, &in.SSH)
		sandboxFlag(flags, &in.Sandbox)

		return func(c *cli, args []string) error {
			if len(args) == 0 && !in.SessionReset {
				return cmd.usageError("too few arguments", "")
			}
			in.Command, in.Justification = api.Text(cmp.Or(args...)), api.FlagJustification
			return c.exec(in, *stdin)
		}
	}
	return cmd
}

func (c *cli) exec(in api.ExecInput, withStdin bool) error {
	var req harness.Request
	inDaemon := in.Background || in.Promote || in.Session != ""
	switch {
	case withStdin && in.Session != "":
		return usageError("exec: a command in a kept shell takes no --stdin; redirect it from a file in the command")
	case withStdin && inDaemon:
		text, err := io.ReadAll(io.LimitReader(c.stdin, api.MaxStdin+1))
		if err != nil {
			return err
		}
		in.Stdin = api.Text(text)
	case withStdin:
		req.Stdin = c.stdin
	}
	if !c.json {
		req.Output, req.Stderr = c.stdout, c.commandStderr()
		in.Combine = !in.Background && !in.Promote && sameFile(c.stdout.w, c.stderr)
	}
	if inDaemon {
		c.linger = interruptTimeout
	} else {
		defer c.startReaper()()
		c.host = localHost()
		defer c.host.Close()                                    // or an ssh ProxyCommand could outlive this process
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the command gets it instead
	}
	interruption := c.catchSignals()

	ran, err := request(c, api.Exec, in, req)
	if err != nil {
		c.fail(err)
		c.status = cmp.Or(interruption(), c.status)
		return nil
	}
	if !withStdin && hasUnreadInput(c.stdin) {
		ran.Notes = append(ran.Notes, unusedInput(in))
	}
	if in.Background && in.TimeoutMs > 0 {
		ran.Notes = append(ran.Notes, "a job has no deadline, so --timeout will not end it; `ptyctl jobs kill` does")
	}
	c.noteAll(ran.Notes)
	if in.Background {
		c.noteSandbox(ran.Sandbox)
		return c.print(ran, ran.JobID)
	}
	c.noteRan(ran, in.Session)
	c.status = cmp.Or(interruption(), ranStatus(ran))
	return c.print(ran, "")
}

func unusedInput(in api.ExecInput) string {
	const note = "there is input on stdin, which the command did not get; "
	if in.Session != "" || len(in.Send) > 0 {
		return note + "with --keep or --answer there is no --stdin, so redirect it from a file in the command"
	}
	return note + "pass it on with --stdin"
}

// catchSignals makes a signal cancel c.ctx, so that the command's processes end
// before this one does. It returns a way to get the exit status that is then due.
func (c *cli) catchSignals() (status func() int) {
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	ctx, cancel := context.WithCancel(c.ctx)
	c.ctx = ctx
	var caught syscall.Signal
	go func() {
		caught = (<-signals).(syscall.Signal)
		if c.host == nil { // the daemon ends the command even if a second signal ends this process
			signal.Stop(signals)
		}
		cancel()
	}()
	return func() int {
		if ctx.Err() == nil {
			return 0
		}
		return proc.SignalExitCode(int(caught))
	}
}

// commandStderr returns the writer for a command's stderr. It tracks an unfinished
// line, so that a note can start on a new one.
func (c *cli) commandStderr() io.Writer {
	c.commandErrors.w = c.stderr
	return &c.commandErrors
}

func sameFile(a, b io.Writer) bool {
	stat := func(w io.Writer) (info os.FileInfo) {
		if file, ok := w.(*os.File); ok {
			info, _ = file.Stat()
		}
		return info
	}
	// Windows takes any two pipes for the same.
	return runtime.GOOS != "windows" && os.SameFile(stat(a), stat(b))
}

func ranStatus(ran api.Ran) int {
	switch {
	case ran.TimedOut || ran.Unanswered:
		return statusTimedOut
	case ran.ExitCode != nil:
		return *ran.ExitCode
	}
	return 0
}

// noteRan tells a person what the output and the exit status do not.
func (c *cli) noteRan(ran api.Ran, kept string) {
	c.noteSandbox(ran.Sandbox)
	if ran.Truncated {
		amount := "some"
		if ran.Omitted > 0 { // An older daemon does not count.
			amount = strconv.FormatInt(ran.Omitted, 10)
		}
		c.note("%s bytes of output were dropped: they lay beyond max_spill_bytes, or their file could not be kept", amount)
	}
	if ran.Shell.Fresh {
		c.note("started a fresh shell for %q", kept)
	}
	if ran.Strays {
		c.note("ended the processes that the command left running; use --background to keep one")
	}
	if ran.Unanswered {
		c.note("the command was waiting for input, and no --answer was left, so it was ended")
	}
	switch after := time.Duration(ran.TimeoutMs) * time.Millisecond; {
	case ran.TimedOut && ran.Running:
		c.note("still running after %v, as %[2]s; go on with `ptyctl jobs wait %[2]s`", after, ran.JobID)
	case ran.TimedOut && ran.ExitCode == nil:
		c.note("timed out after %v", after)
	case ran.TimedOut:
		c.note("timed out after %v, and the command was ended", after)
	}
	if ran.Shell.Ended {
		c.note("the shell %q was reset: its folder and variables are gone", kept)
	}
}
