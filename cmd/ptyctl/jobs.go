package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
)

func jobsCommand() command {
	cmd := command{
		name:    "jobs",
		usage:   "[list | output JOB | wait JOB | kill JOB]",
		summary: "List, read, wait for or end the background jobs of exec",
		details: `output prints what is new since the last read. wait goes on printing until the job ends, and
passes on its exit status. kill ends the job and all that it started, and prints its last output.`,
		example: `job=$(ptyctl exec --background 'make all')
ptyctl jobs wait $job --timeout 10m
ptyctl jobs output $job --since 0`,
		maxArgs: 2,
	}
	cmd.define = func(flags *pflag.FlagSet) action {
		var in api.JobReadInput
		all := flags.BoolP("all", "a", false, "list every owner's jobs")
		durationFlag(flags, &in.TimeoutMs, "timeout", "stop waiting after `DURATION`, ending nothing (default: never)")
		flags.StringVar(&in.Since, "since", "", "read from `CURSOR`, and mark nothing as read: 0, or STDOUT,STDERR in bytes")

		return func(c *cli, args []string) error {
			verb := cmp.Or(cmp.Or(args...), "list")
			if len(args) == 2 {
				in.ID = args[1]
			}
			switch {
			case in.TimeoutMs > 0 && verb != "wait":
				return cmd.usageError("--timeout goes with wait", "")
			case in.Since != "" && verb != "wait" && verb != "output":
				return cmd.usageError("--since goes with output and wait", "")
			case *all && verb != "list":
				return cmd.usageError("--all goes with list", "for another owner's job, give --owner")
			case verb == "list" && len(args) < 2:
				return c.listJobs(*all)
			case len(args) < 2:
			case verb == "output":
				return showJob(c, api.JobRead, in, false)
			case verb == "wait":
				in.TimeoutMs = cmp.Or(in.TimeoutMs, math.MaxInt64)
				return showJob(c, api.JobRead, in, true)
			case verb == "kill":
				return showJob(c, api.JobEnd, in.JobInput, false)
			}
			return cmd.usageError("say list, or one of output, wait and kill with a job's id", "")
		}
	}
	return cmd
}

// showJob prints a job's new output and, unless the exit status says it, its state.
func showJob[In any](c *cli, op api.Op[In, api.Ran], in In, passStatus bool) error {
	c.receipt = &daemon.Receipt{Eager: true}
	req := harness.Request{Output: io.Discard} // With no Stderr the result has the output, and this only asks for a receipt.
	if !c.json {
		req.Output, req.Stderr = c.receipt.Printer(c.stdout), c.receipt.Printer(c.commandStderr())
	}
	ran, err := request(c, op, in, req)
	if err != nil {
		return err
	}
	c.noteAll(ran.Notes)
	c.noteRan(ran, "")
	if passStatus {
		c.status = ranStatus(ran)
	} else {
		c.note("%s: %s", ran.JobID, jobState(ran.Running, ran.ExitCode, ran.Signal))
	}
	return c.printReply(ran)
}

func (c *cli) listJobs(all bool) error {
	op := api.JobList
	if all {
		op = api.JobListAll
	}
	list, err := call(c, op, struct{}{})
	if err != nil {
		return err
	}
	others := 0
	if !all && !c.json {
		everybody, _ := call(c, api.JobListAll, struct{}{}) // It is only a hint.
		others = len(everybody.Jobs) - len(list.Jobs)
	}
	const hint = "other owners have %d: `ptyctl jobs --all` shows them"
	switch {
	case others > 0 && len(list.Jobs) == 0:
		c.note("no jobs of your own; "+hint, others)
		return nil
	case others > 0:
		defer c.note(hint, others)
	case len(list.Jobs) == 0:
		c.note("no jobs; start one with `ptyctl exec --background COMMAND`")
		return c.print(list, "")
	}
	rows := [][]string{{"JOB", "OWNER", "STATE", "AGE", "COMMAND"}}
	for _, job := range list.Jobs {
		first, _, more := strings.Cut(strings.TrimSpace(job.Command), "\n")
		if more {
			first += " ..."
		}
		rows = append(rows, []string{job.JobID, job.Owner, jobState(job.Running, job.ExitCode, job.Signal), time.Since(job.Started).Round(time.Second).String(), first})
		if job.Note != "" {
			c.note("%s: %s", job.JobID, job.Note)
		}
	}
	if !all {
		rows = withoutColumn(rows, "OWNER")
	}
	return c.print(list, table(rows))
}

func jobState(running bool, code *int, signal string) string {
	switch {
	case running:
		return "running"
	case signal != "":
		return "killed (" + signal + ")"
	case code == nil:
		return "lost"
	}
	return fmt.Sprintf("exited (%d)", *code)
}
