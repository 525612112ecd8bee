package main

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func eventsCommand() command {
	return command{
		name:    "events",
		usage:   "[ID]...",
		summary: "Print a line whenever a session opens, has a new turn or is closed, or a job ends",
		details: `It starts from now, takes no output from anybody, and runs until it is interrupted, the sessions
that it names are closed, or the daemon stops. "ptyctl list" shows how things stand.`,
		example: `ptyctl events --all
ptyctl events $id --json`,
		maxArgs: unlimitedArgs,
		define: func(flags *pflag.FlagSet) action {
			var in api.EventsInput
			flags.BoolVarP(&in.All, "all", "a", false, "watch every owner's sessions and jobs")

			return func(c *cli, ids []string) error {
				in.IDs = ids
				return c.events(in)
			}
		},
	}
}

func (c *cli) events(in api.EventsInput) error {
	lines := openStream(c, api.Events, in)
	defer lines.Close()
	if _, err := io.ReadFull(lines, make([]byte, 1)); err != nil { // An empty line says that the daemon is watching.
		return err
	}
	fmt.Fprintln(c.stderr, "ptyctl: watching; Ctrl-C ends that, and no session") // With --json too, for a program to wait for.
	return forEachValue(lines, func(event api.Event) error {
		if event.Dropped > 0 {
			c.note("%d events came faster than they were read, and were dropped", event.Dropped)
		}
		return c.print(event, eventLine(event, in.All))
	})
}

func eventLine(event api.Event, withOwner bool) string {
	who, what, status := cmp.Or(event.SessionID, event.JobID), string(event.Type), event.Status
	if event.Name != "" {
		who += " (" + event.Name + ")"
	}
	if withOwner {
		who = event.Owner + "  " + who
	}
	switch {
	case event.Type == api.EventJob:
		what = jobState(false, status.ExitCode, status.Signal)
	case event.Type != ptycore.EventTurn:
	case event.Command != 0 && status.Kind == ptycore.Prompt:
		what = fmt.Sprintf("command %d: %s", event.Command, describeCommand(status))
	case status.Rule == "unreachable":
		what = status.Rule
	case status.Kind == ptycore.Running:
		what = "running"
	default:
		if what = describeTurn(status); status.Prompt != "" {
			what += ": " + status.Prompt
		}
	}
	if status.Program != nil && event.Type == ptycore.EventTurn {
		what += "; it reports " + status.Program.String()
	}
	return printable(event.Time.Local().Format(time.TimeOnly) + "  " + who + "  " + what)
}
