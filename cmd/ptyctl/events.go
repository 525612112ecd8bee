package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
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
	pipe, w := io.Pipe()
	defer pipe.Close()
	go func() {
		_, err := stream(c, api.Events, in, w)
		w.CloseWithError(err)
	}()
	lines := bufio.NewReader(pipe)
	if _, err := lines.ReadByte(); err != nil {
		return err
	}
	fmt.Fprintln(c.stderr, "ptyctl: watching; Ctrl-C ends that, and no session") // With --json too, for a program to wait for.
	for decoder := json.NewDecoder(lines); ; {
		var event api.Event
		err := decoder.Decode(&event)
		if err == nil {
			if event.Dropped > 0 {
				c.note("%d events came faster than they were read, and were dropped", event.Dropped)
			}
			err = c.print(event, eventLine(event, in.All))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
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
