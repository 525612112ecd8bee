package harness

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/oneshot"
)

func jobOutputTool() operation {
	return defineTool(api.JobOutput, tool[api.JobReadInput, api.Ran]{
		entry:       Shell,
		description: "Read a background job's new output, and its exit code once it has one. Give timeoutMs to wait for that.",
		readOnly:    true,
		handle:      readJob,
		text:        jobOutputText,
	})
}

func jobKillTool() operation {
	return defineTool(api.JobKill, tool[api.JobInput, api.Ran]{
		entry:       Shell,
		description: "End a background job and all that it started. Returns its last output.",
		handle:      killJob,
		text:        briefRanText[api.JobInput],
	})
}

func (c call) job(id string) (*oneshot.Job, error) {
	if id == "" {
		return nil, invalid("id is missing: give a job's id")
	}
	return c.host.commands.Job(c.Owner, id)
}

// hasReadEnd reports whether a result has said how a job ended, or none can any more.
func (c call) hasReadEnd(jobID string) bool {
	job, err := c.job(jobID)
	if err != nil { // Only a predecessor knows what it has said.
		return len(c.host.holders.predecessors()) == 0
	}
	return job.Info().Tag.(*commandInfo).endRead.Load()
}

func readJob(ctx context.Context, c call, in api.JobReadInput) (api.Ran, error) {
	wait, err := duration("timeoutMs", in.TimeoutMs)
	if err != nil {
		return api.Ran{}, err
	}
	since, err := parsePosition(blankToEmpty(in.Since))
	if err != nil {
		return api.Ran{}, err
	}
	job, err := c.job(in.ID)
	if err != nil {
		return api.Ran{}, err
	}
	return c.readJobOutput(ctx, job, oneshot.ReadOptions{Wait: wait, Since: since})
}

func formatPosition(p oneshot.Position) string { return fmt.Sprintf("%d,%d", p.Stdout, p.Stderr) }

// parsePosition returns nil for an empty text.
func parsePosition(text string) (*oneshot.Position, error) {
	switch text {
	case "":
		return nil, nil
	case "0":
		return new(oneshot.Position), nil
	}
	first, second, _ := strings.Cut(text, ",")
	stdout, stdoutErr := strconv.ParseInt(first, 10, 64)
	stderr, stderrErr := strconv.ParseInt(second, 10, 64)
	if stdoutErr != nil || stderrErr != nil {
		return nil, invalid("since is %.40q: give 0, or a cursor such as 1200,35, which counts the bytes of stdout and of stderr", text)
	}
	return &oneshot.Position{Stdout: stdout, Stderr: stderr}, nil
}

func killJob(ctx context.Context, c call, in api.JobInput) (api.Ran, error) {
	job, err := c.job(in.ID)
	if err != nil {
		return api.Ran{}, err
	}
	return killRemoteFirst(job, func() (api.Ran, error) {
		job.Kill()
		return c.readJobOutput(ctx, job, oneshot.ReadOptions{})
	})
}

func (c call) readJobOutput(ctx context.Context, job *oneshot.Job, opts oneshot.ReadOptions) (api.Ran, error) {
	opts.MaxTotal = c.totalLimit(0)
	opts.Receipt, _ = c.output.(lossReceiver)
	stderr := &tailWriter{Writer: c.stderr}
	if c.streams() {
		opts.Stdout, opts.Stderr = c.output, stderr
	}
	result, err := job.Read(ctx, opts)
	if err != nil {
		return api.Ran{}, withPartialOutput(err, result)
	}
	ci := job.Info().Tag.(*commandInfo)
	ran := ci.remote.withEnding(ci.toRan(result, opts.Wait))
	if result.Exit != nil && c.streams() {
		ran.Sandbox.Denied = looksDenied(ran.Sandbox, result.Exit.Code, string(stderr.last))
	}
	return ran, nil
}

func listJobs(ctx context.Context, c call, _ struct{}) (api.Jobs, error) {
	return c.describeJobs(ctx, api.JobList, c.host.commands.Jobs(c.Owner))
}

func listAllJobs(ctx context.Context, c call, _ struct{}) (api.Jobs, error) {
	return c.describeJobs(ctx, api.JobListAll, c.host.commands.AllJobs())
}

// describeJobs lists this host's jobs after those that op gives in its predecessors.
func (c call) describeJobs(ctx context.Context, op api.Op[struct{}, api.Jobs], jobs []*oneshot.Job) (api.Jobs, error) {
	earlier, err := c.predecessorJobs(ctx, op)
	list := api.Jobs{Jobs: append([]api.Job{}, earlier...)}
	for _, job := range jobs {
		info := job.Info()
		ci := info.Tag.(*commandInfo)
		row := api.Job{JobID: info.ID, Owner: info.Owner, Command: ci.command, Description: ci.description, Started: info.Started, Running: info.Running}
		if info.Running {
			row.Note = ci.remote.heldNote()
		}
		if info.Exit != nil {
			row.ExitCode, row.Signal = &info.Exit.Code, info.Exit.Signal
		}
		list.Jobs = append(list.Jobs, row)
	}
	return list, err
}

// predecessorJobs lists jobs in the predecessors. One with no links tells only the caller's.
func (c call) predecessorJobs(ctx context.Context, op api.Op[struct{}, api.Jobs]) (jobs []api.Job, _ error) {
	c.output = nil
	for _, hd := range c.host.holders.predecessors() {
		done := hd.use()
		known := op
		if hd.link == nil {
			known = api.JobList
		}
		list, err := ask(ctx, hd, c, known, struct{}{}, forwarding{patience: listTimeout})
		if done(); err != nil && !isOver(err) {
			return nil, err
		}
		for _, job := range list.Jobs {
			job.Owner = cmp.Or(job.Owner, c.Owner)
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}
