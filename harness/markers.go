package harness

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// withMarkers is text for a model: output, and then a line for each marker.
func withMarkers(output string, m ...string) string {
	if len(m) == 0 {
		return output
	}
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + "[" + strings.Join(m, "]\n[") + "]"
}

// markers are short remarks for a model, which follow the output in brackets.
type markers []string

func (m *markers) add(format string, args ...any) { *m = append(*m, fmt.Sprintf(format, args...)) }

func (m *markers) addIf(when bool, format string, args ...any) {
	if when {
		m.add(format, args...)
	}
}

// replyText tells a model what it missed and whose turn it is, the exit code
// last. Any markers that are given come first.
func replyText(reply ptycore.Reply, first ...string) string {
	m := markers(first)
	status := reply.Status
	m.addIf(reply.Dropped > 0, "%d earlier bytes were dropped", reply.Dropped)
	if gap := reply.Omitted; gap != nil {
		m.add("output truncated; read the %d bytes in the middle with pty_tail since=%d", gap.Bytes, gap.Cursor)
	}
	m.addIf(reply.Blocked, "the last %d bytes were not sent: the program is not reading", reply.Unsent)
	m.addIf(reply.Unsent > 0 && !reply.Blocked, "the last %d bytes were not sent: time ran out first", reply.Unsent)
	m.addIf(reply.Matched, "matched")
	if status.Program != nil {
		m.add("the program reports: %s", status.Program)
	}
	m.addIf(status.Hookable, "this looks like a shell with no exit codes; pty_send with hook=true gives it them")
	m.addIf(status.Kind == ptycore.Running, "still running")
	m.addIf(status.Kind == ptycore.Secret, "what is typed will be hidden, as for a password")
	m.addIf(status.Kind == ptycore.Input || status.Kind == ptycore.Secret, "waiting for input")
	m.addIf(status.Kind == ptycore.Prompt && status.ExitCode == nil, "at the prompt")
	m.addIf(status.Kind == ptycore.Exited, "session ended: %s", status.Reason)
	m.addIf(status.Signal != "", "killed by signal: %s", status.Signal)
	if code, ok := status.Code(); ok {
		m.add("exit code: %d", code)
	}
	return withMarkers(reply.Output, m...)
}

// ranText gives a model a command's output and then markers, the exit code last.
func ranText(ran api.Ran) string {
	output := ran.Stdout
	if ran.Stderr != "" {
		output = withMarkers(output, "stderr") + "\n" + ran.Stderr
	}
	var m markers
	spill := ran.Spill
	for _, path := range []string{spill.Stdout, spill.Stderr} {
		m.addIf(path != "" && !spill.Incomplete, "output truncated; full output: %s", path)
		m.addIf(path != "" && spill.Incomplete, "output truncated, and too long to save in full; its start: %s", path)
	}
	m.addIf(ran.Truncated && cmp.Or(spill.Stdout, spill.Stderr) == "", "output truncated; the rest could not be saved")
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
	return withMarkers(output, m...)
}

func sandboxMarkers(box api.Sandbox) markers {
	switch {
	case box.Unconfined():
		return markers{fmt.Sprintf("sandbox: unconfined, because %s cannot be enforced here and allow_unconfined is set", box.Mode)}
	case box.Denied:
		return markers{fmt.Sprintf("sandbox: access was probably denied by %s; to ask the user for more, "+
			"call shell with sandbox_permissions=%q and a justification", box.Mode, api.WiderMode(box.Mode))}
	}
	return nil
}

// withSandbox inserts the sandbox's markers into the text of a session's reply,
// between its output and its other markers.
func (h *Host) withSandbox(result Result) Result {
	reply, ok := result.Value.(ptycore.Reply)
	if !ok || result.Text == "" {
		return result
	}
	if m := sandboxMarkers(h.sandboxOf(reply, "")); len(m) > 0 {
		rest := strings.TrimPrefix(result.Text[len(reply.Output):], "\n")
		result.Text = withMarkers(reply.Output, m...) + "\n" + rest
	}
	return result
}

// sandboxOf returns the sandbox of a reply's session, if it was opened with one.
// streamed is the end of the output that the reply does not carry itself.
func (h *Host) sandboxOf(reply ptycore.Reply, streamed string) api.Sandbox {
	record, ok := h.records.get(reply.SessionID)
	box := record.sandbox
	code, _ := reply.Status.Code()
	box.Denied = ok && looksDenied(box, code, reply.Output+streamed)
	return box
}
