package main

import (
	"cmp"
	"fmt"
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
				c.noteAll(list.Notes)
				var others string
				if !*all && !c.json {
					others = c.describeOthers()
				}
				switch {
				case len(list.Sessions) > 0:
					err = c.print(list, sessionTable(list.Sessions, *all))
				case others != "":
					others = "no sessions of your own; " + others
				default:
					c.note("no sessions; `ptyctl open` starts one")
					err = c.print(list, "")
				}
				if others != "" {
					c.note("%s", others)
				}
				return err
			}
		},
	}
}

// describeOthers says what a list of one's own sessions leaves out, if anything.
func (c *cli) describeOthers() string {
	list, _ := call(c, api.ListAll, struct{}{}) // It is only a hint.
	counts := map[ptycore.Kind]int{}
	others := slices.DeleteFunc(list.Sessions, func(s ptycore.Info) bool { return s.Owner == cmp.Or(c.owner, "default") })
	for _, s := range others {
		counts[s.Status.Kind]++
	}
	if len(others) == 0 {
		return ""
	}
	text := fmt.Sprint("other owners have ", len(others))
	if n := counts[ptycore.Secret]; n > 0 {
		text += fmt.Sprintf(", %d waiting for a secret", n)
	}
	if n := counts[ptycore.Input]; n > 0 {
		text += fmt.Sprintf(", %d waiting for input", n)
	}
	return text + ": `ptyctl list --all` shows them, and `ptyctl attach` opens one"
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
	rows := [][]string{{"ID", "OWNER", "NAME", "STATUS", "PID", "AGE", "COMMAND", "FOLDER", "ATTACHED", "NOW"}}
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
			cmp.Or(strings.Join(s.Attached, ", "), "-"), cmp.Or(describeNow(s), "-"),
		})
	}
	for heading, wanted := range map[string]bool{
		"OWNER":    owners,
		"ATTACHED": slices.ContainsFunc(sessions, func(s ptycore.Info) bool { return len(s.Attached) > 0 }),
		"NOW":      slices.ContainsFunc(sessions, func(s ptycore.Info) bool { return describeNow(s) != "" }),
	} {
		if !wanted {
			rows = withoutColumn(rows, heading)
		}
	}
	return table(rows)
}

// describeNow gives the command that runs in a session, what that asks, and what it reports.
func describeNow(s ptycore.Info) string {
	var parts []string
	if s.Running != "" {
		parts = append(parts, shorten(strings.Join(strings.Fields(s.Running), " "), commandWidth))
	}
	status := s.Status
	question := strings.TrimSpace(status.Prompt)
	if question != "" && (status.Kind == ptycore.Input || status.Kind == ptycore.Secret) && (status.Program == nil || status.Program.Message != question) {
		parts = append(parts, "asks: "+shorten(question, commandWidth))
	}
	if status.Program != nil {
		parts = append(parts, "reports "+shorten(status.Program.String(), 2*commandWidth))
	}
	return strings.Join(parts, " | ")
}
