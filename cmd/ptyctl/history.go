package main

import (
	"cmp"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func historyCommand() command {
	return command{
		name:    "history",
		usage:   "ID",
		summary: "List the commands that a session's shell has run",
		details: `It has the commands that were sent and those that a person typed, but no answer to a program's
question. "ptyctl tail ID --command N" prints the output of one.`,
		example: `ptyctl history $id -n 10
ptyctl tail $id --command -1 --grep error -C 3`,
		minArgs: 1,
		maxArgs: 1,
		define: func(flags *pflag.FlagSet) action {
			last := flags.IntP("last", "n", 0, "list only the last `N` commands")

			return func(c *cli, args []string) error {
				in := api.HistoryInput{ID: args[0]}
				if flags.Changed("last") {
					in.Last = last
				}
				history, err := call(c, api.History, in)
				if history.Interrupted {
					c.note(api.InterruptedNote)
				}
				switch {
				case err != nil:
					return err
				case len(history.Commands) > 0:
					return c.print(history, historyTable(history.Commands))
				case in.Last == nil || *in.Last > 0:
					c.note("no shell has run a command in this session")
				}
				return c.print(history, "")
			}
		},
	}
}

func historyTable(commands []ptycore.Command) string {
	rows := [][]string{{"N", "STARTED", "TOOK", "EXIT", "BY", "FOLDER", "COMMAND"}}
	for _, command := range commands {
		exit, took := "-", time.Duration(command.DurationMs)*time.Millisecond
		if command.Running {
			exit = "running"
		} else if command.ExitCode != nil {
			exit = strconv.Itoa(*command.ExitCode)
		}
		if took > time.Minute {
			took = took.Round(time.Second)
		}
		rows = append(rows, []string{
			strconv.Itoa(int(command.Number)), command.Started.Local().Format(time.TimeOnly), took.String(), exit,
			command.By, cmp.Or(command.Cwd, "-"), cmp.Or(shorten(command.Text, 2*commandWidth), "(not recorded)"),
		})
	}
	return table(rows)
}
