package harness

import (
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/ptycore"
)

// withMarkers is text for a model: output, and then a line for each marker.
func withMarkers(output string, markers ...string) string {
	if len(markers) == 0 {
		return output
	}
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + "[" + strings.Join(markers, "]\n[") + "]"
}

// replyText tells a model what it missed and whose turn it is, the exit code
// last. Any markers that are given come first.
func replyText(reply ptycore.Reply, markers ...string) string {
	mark := func(when bool, format string, args ...any) {
		if when {
			markers = append(markers, fmt.Sprintf(format, args...))
		}
	}
	status := reply.Status
	mark(reply.Dropped > 0, "%d earlier bytes were dropped", reply.Dropped)
	if gap := reply.Omitted; gap != nil {
		mark(true, "output truncated; read the %d bytes in the middle with pty_tail since=%d", gap.Bytes, gap.Cursor)
	}
	mark(reply.More && reply.Omitted == nil, "more output follows cursor %d; call pty_tail", reply.Cursor)
	mark(reply.Unsent > 0, "the last %d bytes were not sent: the program is not reading", reply.Unsent)
	mark(reply.Matched, "matched")
	mark(status.Kind == ptycore.Running, "still running")
	mark(status.Kind == ptycore.Input, "waiting for input")
	mark(status.Kind == ptycore.Secret, "waiting for input that is not shown, such as a password")
	mark(status.Kind == ptycore.Prompt && status.ExitCode == nil, "at the prompt")
	mark(status.Kind == ptycore.Exited, "session ended: %s", status.Reason)
	mark(status.Signal != "", "killed by signal: %s", status.Signal)
	if code, ok := status.Code(); ok {
		mark(true, "exit code: %d", code)
	}
	return withMarkers(reply.Output, markers...)
}
