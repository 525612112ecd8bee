package harness

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/internal/api"
	"github.com/ptyctl/ptyctl/oneshot"
)

func jobOutputTool() operation {
	return defineTool(api.JobOutput, tool[api.JobReadInput, api.Ran]{
		entry:       Shell,
		description: "Read a background job's new output, and its exit code once it has one. Give timeoutMs to wait for that.",
		readOnly:    true,
		handle:      readJob,
		text:        func(_ api.JobReadInput, ran api.Ran) string { return ranText(ran) },
	})
}

func jobKillTool() operation {
	return defineTool(api.JobKill, tool[api.JobInput, api.Ran]{
		entry:       Shell,
		description: "End a background job and all that it started. Returns its last output.",
		handle:      killJob,
		text:        func(_ api.JobInput, ran api.Ran) string { return ranText(ran) },
	})
}

func (c call) job(id string) (*oneshot.Job, error) {
	if id == "" {
		return nil, invalid("id is missing: give a job's id")
	}
	return c.host.commands.Job(c.Owner, id)
}

func readJob(ctx context.Context, c call, in api.JobReadInput) (api.Ran, error) {
	wait, err := duration("timeoutMs", in.TimeoutMs)
	if err != nil {
		return api.Ran{}, err
	}
	job, err := c.job(in.ID)
	if err != nil {
		return api.Ran{}, err
	}
	return c.read(ctx, job, wait)
}

func killJob(ctx context.Context, c call, in api.JobInput) (api.Ran, error) {
	job, err := c.job(in.ID)
	if err != nil {
		return api.Ran{}, err
	}
	job.Kill()
	return c.read(ctx, job, 0)
}

func (c call) read(ctx context.Context, job *oneshot.Job, wait time.Duration) (api.Ran, error) {
	result, err := job.Read(ctx, oneshot.ReadOptions{Wait: wait, Stdout: c.output, Stderr: c.stderr})
	if err != nil {
		return api.Ran{}, withLastWords(err, result, c.streams())
	}
	return job.Info().Tag.(*origin).describe(result, wait), nil
}

func listJobs(_ context.Context, c call, _ struct{}) (api.Jobs, error) {
	list := api.Jobs{Jobs: []api.Job{}}
	for _, job := range c.host.commands.Jobs(c.Owner) {
		info := job.Info()
		o := info.Tag.(*origin)
		row := api.Job{JobID: info.ID, Command: o.command, Description: o.description, Started: info.Started, Running: info.Running}
		if info.Exit != nil {
			row.ExitCode, row.Signal = &info.Exit.Code, info.Exit.Signal
		}
		list.Jobs = append(list.Jobs, row)
	}
	return list, nil
}
