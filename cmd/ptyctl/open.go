package main

import (
	"reflect"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

func openCommand() command {
	cmd := command{
		name:    "open",
		usage:   "[PRESET | -- PROGRAM [ARG]...]",
		summary: "Start a shell or a program on a new terminal, and print the session's id",
		details: `PRESET is a name, such as bash, pwsh, msys2 or python, or FAMILY:TARGET, such as wsl:Debian
or ssh:prod. With none, your default shell opens.
After --, a program runs as it is, with no shell hooks.`,
		example: `id=$(ptyctl open bash)
ptyctl open --name db --reuse -- psql -d shop
ptyctl open --group shop`,
		hint:    "put -- before a program and its arguments, as in: ptyctl open -- python3 -i",
		maxArgs: unlimitedArgs,
	}
	cmd.define = func(flags *pflag.FlagSet) action {
		var in api.OpenInput
		flags.StringVar(&in.Name, "name", "", "a `NAME` to use in place of the id")
		flags.BoolVar(&in.Reuse, "reuse", false, "if the session of that name lives, give it and start nothing")
		group := flags.String("group", "", "open those sessions of the config's `GROUP` that are not open yet")
		textFlag(flags, &in.Cwd, "cwd", "start in the folder `DIR` (default: this one)")
		envFlag(flags, &in.Env)
		encodingFlag(flags, &in.Encoding)
		flags.Func("size", "the terminal's size, as `COLSxROWS` (default 120x40)", func(text string) (err error) {
			in.Size, err = spawn.ParseSize(text)
			return err
		})
		flags.BoolVar(&in.Clean, "clean", false, "skip your start-up files")
		flags.BoolVar(&in.Login, "login", false, "start a login shell")
		flags.StringVar(&in.User, "user", "", "for wsl: run as the user `NAME`")
		sshFlags(flags, &in.SSH)
		flags.BoolVar(&in.RemoteDaemon, "remote-daemon", false, "hold the session in a daemon on its own machine, so that it outlives the link")
		sandboxFlag(flags, &in.Sandbox)
		durationFlag(flags, &in.IdleTimeoutMs, "idle-timeout", "end the session after `DURATION` with no output")
		textFlag(flags, &in.Record, "record", "record the output to a new `FILE`, as asciicast")
		attached := flags.Bool("attach", false, "attach this terminal to the session")
		window := flags.Bool("window", false, "show the session in a new terminal window or tab")
		terminal := flags.String("terminal", "", "--window, in the terminal program `HOST`; presets lists them")

		return func(c *cli, args []string) error {
			switch dash := flags.ArgsLenAtDash(); {
			case flags.Changed("group") && (len(args) > 0 || *attached || *window || *terminal != "" || !reflect.ValueOf(in).IsZero()):
				return cmd.usageError("--group goes alone", "the config says how each of its sessions opens")
			case flags.Changed("group"):
				return c.openGroup(*group)
			case dash == 0 && len(args) == 0:
				return cmd.usageError("no program after --", "")
			case dash == 0:
				in.Program = api.ConvertStrings[api.Text](args)
			case len(args) > 1:
				return cmd.usageError("a preset takes no arguments", cmd.hint)
			case len(args) == 1:
				in.Preset = args[0]
			}
			switch windowed := *window || *terminal != ""; {
			case windowed && *attached:
				return cmd.usageError("--attach shows the session here, and --window elsewhere", "give one; you can attach later")
			case windowed:
				return c.openWindow(in, *terminal)
			case *attached:
				return c.openAttached(in)
			}
			return c.open(in)
		}
	}
	return cmd
}

func (c *cli) open(in api.OpenInput) error {
	opened, err := call(c, api.Open, in)
	if err != nil {
		return err
	}
	if err := c.print(opened, opened.SessionID); err != nil {
		return err
	}
	c.noteOpened(opened)
	if opened.Status.Kind != ptycore.Prompt {
		c.note("%s", describeTurn(opened.Status))
	}
	return nil
}

func (c *cli) openGroup(name string) error {
	group, err := call(c, api.OpenGroup, api.GroupInput{Group: name})
	if err != nil {
		return err
	}
	var rows [][]string
	for _, opened := range group.Sessions {
		c.noteOpened(opened)
		rows = append(rows, []string{opened.SessionID, opened.Name, map[bool]string{false: "opened", true: "was open"}[opened.Reused]})
	}
	return c.print(group, table(rows))
}

// noteOpened prints the warnings that apply however the session is shown: that a
// host's key was recorded, or that a sandbox is not enforced.
func (c *cli) noteOpened(opened api.Opened) {
	c.noteAll(opened.Notes)
	c.noteSandbox(opened.Sandbox)
}
