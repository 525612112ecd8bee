package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// commandWidth bounds a command in the table. JSON has the whole of it.
const commandWidth = 60

func listCommand() command {
	return command{
		name:    "list",
		summary: "List sessions, and whose turn it is in each",
		example: "ptyctl list --all\nptyctl list --closed --all",
		define: func(flags *pflag.FlagSet) action {
			all := flags.BoolP("all", "a", false, "list every owner's sessions")
			closed := flags.Bool("closed", false, "list those that are gone, whose transcripts keep_transcripts has kept")

			return func(c *cli, _ []string) error {
				if *closed {
					return c.listClosed(*all)
				}
				op := api.List
				if *all {
					op = api.ListAll
				}
				list, err := call(c, op, struct{}{})
				if err != nil {
					return err
				}
				if c.noteAll(list.Notes); len(list.Sessions) == 0 {
					c.note("no sessions; `ptyctl open` starts one")
					return c.print(list, "")
				}
				return c.print(list, sessionTable(list.Sessions, *all))
			}
		},
	}
}

func (c *cli) listClosed(all bool) error {
	list, err := call(c, api.ListClosed, api.ListClosedInput{All: all})
	if err != nil {
		return err
	}
	if c.noteAll(list.Notes); len(list.Sessions) > 0 {
		return c.print(list, sessionTable(list.Sessions, all))
	}
	if len(list.Notes) == 0 {
		c.note("no closed sessions; --all lists every owner's, an agent's too")
	}
	return c.print(list, "")
}

func sessionTable(sessions []ptycore.Info, owners bool) string {
	rows := [][]string{{"ID", "OWNER", "NAME", "STATUS", "PID", "AGE", "COMMAND", "FOLDER"}}
	for _, s := range sessions {
		status := string(s.Status.Kind)
		if s.Status.Kind == ptycore.Exited {
			status += " (" + describeExit(s.Status) + ")"
		} else if s.Unreachable {
			status = "unreachable"
		}
		command := shorten(cmp.Or(s.Label, strings.Join(s.Command, " ")), commandWidth)
		pid := "-"
		if s.PID != 0 {
			pid = strconv.Itoa(s.PID)
		}
		rows = append(rows, []string{
			s.SessionID, s.Owner, cmp.Or(s.Name, "-"), status, pid,
			time.Since(s.Started).Round(time.Second).String(), command, cmp.Or(s.Status.Cwd, s.Cwd),
		})
	}
	if !owners {
		for i, row := range rows {
			rows[i] = slices.Delete(row, 1, 2)
		}
	}
	return table(rows)
}
