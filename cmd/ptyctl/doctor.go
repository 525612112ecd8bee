package main

import (
	"cmp"

	"github.com/ptyctl/ptyctl/harness/api"
)

func doctorCommand() command {
	return command{
		name:    "doctor",
		usage:   "[PRESET]",
		summary: "Check that a preset, or each one that is installed, really works",
		details: `It asks for the version, runs a test command, and opens a session as open would, which it closes again.
The exit status is 125 if any preset fails.

With --turns it opens one shell, by default yours, and plays about twenty harmless steps in it: output,
Chinese, exit codes, a question, a password, Ctrl-C, a resize. It prints a table for a bug report, and
the exit status is 1 if a step fails.`,
		example: `ptyctl doctor
ptyctl doctor podman:alpine
ptyctl doctor --turns msys2`,
		maxArgs: 1,
		define: withTurnsFlags(func(c *cli, args []string) error {
			defer c.startReaper()()
			c.host = localHost()
			defer c.host.Close()
			diagnosis, err := call(c, api.Doctor, api.DoctorInput{Preset: cmp.Or(args...)})
			if err != nil {
				return err
			}
			var rows [][]string
			for _, report := range diagnosis.Presets {
				c.noteAll(report.Notes)
				verdict, remark := "ok", report.Version
				if !report.OK {
					verdict, remark = "FAILED", report.Problem
				} else if !report.Tested {
					verdict = "found"
				}
				rows = append(rows, []string{verdict, report.Preset, cmp.Or(report.Executable, "-"), remark})
			}
			if len(rows) == 0 {
				c.note("no preset is installed; `ptyctl presets --all` says where each was looked for")
			}
			if !diagnosis.OK {
				c.status = statusFailed
			}
			return c.printWithConsole(diagnosis, table(rows))
		}),
	}
}
