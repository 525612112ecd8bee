package harness

import (
	"cmp"

	"github.com/ptyctl/ptyctl/harness/api"
)

// ranText gives a model a command's output and then markers, the exit code last.
func ranText(ran api.Ran) toolText {
	output := ran.Stdout
	if ran.Stderr != "" {
		output = toolText{output, markers{"stderr"}}.String() + "\n" + ran.Stderr
	}
	var m markers
	spill := ran.Spill
	for _, path := range []string{spill.Stdout, spill.Stderr} {
		m.addIf(path != "" && !spill.Incomplete, "output truncated; full output: %s", path)
		m.addIf(path != "" && spill.Incomplete, "output truncated, and too long to save in full; its start: %s", path)
	}
	saved := cmp.Or(spill.Stdout, spill.Stderr) != ""
	m.addIf(saved, "search that file with shell, as with grep -n -C3, rather than read it all")
	m.addIf(ran.Truncated && !saved, "output truncated; the rest could not be saved")
	m.addIf(ran.Truncated && ran.JobID != "", "%d bytes were left out; job_output with since %q reads what is kept of them", ran.Omitted, ran.From)
	m.addIf(ran.More, "there is more; go on with since %q", ran.Cursor)
	m = append(m, ran.Notes...)
	m = append(m, sandboxMarkers(ran.Sandbox)...)
	m.addIf(ran.Strays, "the processes that it left running were ended; use run_in_background to keep one")
	m.addIf(ran.Shell.Fresh, "this is a fresh shell")
	m.addIf(ran.Shell.Ended, "the shell was reset: its folder and variables are gone")
	m.addIf(ran.Unanswered, "waiting for input")
	m.addIf(ran.Unanswered, "no answer was left, so the command was ended")
	m.addIf(ran.Cancelled, "cancelled")
	m.addIf(ran.TimedOut, "timed out after %dms", ran.TimeoutMs)
	m.addIf(ran.Running, "job %s: read it with job_output, end it with job_kill", ran.JobID)
	m.addIf(ran.Running, "still running")
	m.addIf(ran.Signal != "", "killed by signal: %s", ran.Signal)
	if ran.ExitCode != nil {
		m.add("exit code: %d", *ran.ExitCode)
	}
	return toolText{output, m}
}

// briefRanText is ranText with only an excerpt of each stream that a file has whole.
func briefRanText[In any](_ call, _ In, ran api.Ran) toolText {
	if ran.Spill.Stdout != "" && !ran.Spill.Incomplete {
		ran.Stdout = lastLines(ran.Stdout, excerptTail)
	}
	if ran.Spill.Stderr != "" && !ran.Spill.Incomplete {
		ran.Stderr = lastLines(ran.Stderr, excerptTail)
	}
	return ranText(ran)
}

// jobOutputText leaves a read from a position whole, since the next one goes on after it.
// What such a read leaves out is in no file.
func jobOutputText(c call, in api.JobReadInput, ran api.Ran) toolText {
	if blankToEmpty(in.Since) == "" {
		return briefRanText(c, in, ran)
	}
	var m markers
	m.addIf(ran.Truncated, "%d bytes before this output are no longer kept", ran.Omitted)
	m.addIf(ran.Running && !ran.More, "cursor: %s", ran.Cursor)
	ran.Truncated, ran.Spill, ran.Notes = false, api.Spill{}, append(m, ran.Notes...)
	return ranText(ran)
}
