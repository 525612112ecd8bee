package harness

import (
	"cmp"
	"fmt"

	"github.com/ptyctl/ptyctl/internal/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// ranText gives a model a command's output and then markers, the exit code last.
func ranText(ran api.Ran) string {
	output := ran.Stdout
	if ran.Stderr != "" {
		output = withMarkers(output, "stderr") + "\n" + ran.Stderr
	}
	var markers []string
	mark := func(when bool, format string, args ...any) {
		if when {
			markers = append(markers, fmt.Sprintf(format, args...))
		}
	}
	spill := ran.Spill
	for _, path := range []string{spill.Stdout, spill.Stderr} {
		mark(path != "" && !spill.Incomplete, "output truncated; full output: %s", path)
		mark(path != "" && spill.Incomplete, "output truncated, and too long to save in full; its start: %s", path)
	}
	mark(ran.Truncated && cmp.Or(spill.Stdout, spill.Stderr) == "", "output truncated; the rest could not be saved")
	markers = append(markers, ran.Notes...)
	markers = append(markers, sandboxMarkers(ran.Sandbox)...)
	mark(ran.Strays, "the processes that it left running were ended; use run_in_background to keep one")
	mark(ran.Shell.Fresh, "this is a fresh shell")
	mark(ran.Shell.Ended, "the shell was reset: its folder and variables are gone")
	mark(ran.Unanswered, "waiting for input")
	mark(ran.Unanswered, "no answer was left, so the command was ended")
	mark(ran.Cancelled, "cancelled")
	mark(ran.TimedOut, "timed out after %dms", ran.TimeoutMs)
	mark(ran.Running, "job %s: read it with job_output, end it with job_kill", ran.JobID)
	mark(ran.Running, "still running")
	mark(ran.Signal != "", "killed by signal: %s", ran.Signal)
	if ran.ExitCode != nil {
		mark(true, "exit code: %d", *ran.ExitCode)
	}
	return withMarkers(output, markers...)
}

func sandboxMarkers(box api.Sandbox) []string {
	switch {
	case box.Unconfined():
		return []string{fmt.Sprintf("sandbox: unconfined, because %s cannot be enforced here and allow_unconfined is set", box.Mode)}
	case box.Denied:
		return []string{fmt.Sprintf("sandbox: access was probably denied by %s; to ask the user for more, "+
			"call shell with sandbox_permissions=%q and a justification", box.Mode, box.Wider())}
	}
	return nil
}

// withSandbox starts the text of a session's reply with what there is to say
// about that session's sandbox.
func (h *Host) withSandbox(result Result) Result {
	reply, ok := result.Value.(ptycore.Reply)
	if !ok || result.Text == "" {
		return result
	}
	for _, marker := range sandboxMarkers(h.sandboxOf(reply, "")) {
		result.Text = "[" + marker + "]\n" + result.Text
	}
	return result
}

// sandboxOf describes the sandbox of a reply's session, if it was to have one.
// streamed is the end of the output that the reply does not carry itself.
func (h *Host) sandboxOf(reply ptycore.Reply, streamed string) api.Sandbox {
	box, ok := h.cleanups.sandbox(reply.SessionID)
	code, _ := reply.Status.Code()
	box.Denied = ok && denied(box, code, reply.Output+streamed)
	return box
}
