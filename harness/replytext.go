package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// Once the middle of some output is gone, a model searches it rather than reads it. So
// unless it has chosen a size, it is shown only this many bytes of the start and the end.
const (
	excerptHead = 1 << 10
	excerptTail = 2 << 10
)

// replyText tells a model what it missed and whose turn it is, the exit code last. Any
// markers that are given come first. With brief, output that was cut is cut to an excerpt.
func (c call) replyText(reply ptycore.Reply, brief bool, first ...string) toolText {
	output, screen := splitScreen(reply)
	gap := reply.Omitted
	if gap != nil && brief {
		output, gap = c.excerpt(reply, output)
	}
	shown := c.screenText(reply, screen)
	if output != "" && shown.output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}

	m := markers(first)
	m.addIf(reply.Dropped > 0, "%d earlier bytes were dropped", reply.Dropped)
	if gap != nil {
		const truncated = "output truncated; read the %d bytes in the middle with pty_tail since=%d"
		m.add(ofText+truncated, gap.Bytes, gap.Cursor)
		m.add(ofValue+truncated, reply.Omitted.Bytes, reply.Omitted.Cursor)
		m.addIf(gap.Command != 0, "it is the output of command %d; search it with pty_tail command=%[1]d grep=REGEX context=3", gap.Command)
		m.addIf(gap.Command == 0, "search it with pty_tail since=%d grep=REGEX context=3", gap.Start)
	}
	m.addIf(reply.Blocked, "the last %d bytes were not sent: the program is not reading", reply.Unsent)
	m.addIf(reply.Overtaken, "the last %d bytes were not sent: somebody interrupted", reply.Unsent)
	m.addIf(reply.Unsent > 0 && !reply.Blocked && !reply.Overtaken, "the last %d bytes were not sent: time ran out first", reply.Unsent)
	m.addIf(reply.Matched, "matched")
	m.addIf(reply.MatchedEarlier, "the match is in output that you were shown before; call again to wait for a new one")
	m.addIf(reply.TimedOut && reply.Output == "" && reply.Status.Kind == ptycore.Running && !reply.Status.Certain,
		"it may be waiting for input, which cannot be told from here")
	return toolText{output + shown.output, slices.Concat(m, shown.markers, statusMarkers(reply.Status))}
}

func statusMarkers(status ptycore.Status) (m markers) {
	if status.Program != nil {
		m.add("the program reports: %s", status.Program)
	}
	m.addIf(status.Hookable, "this looks like a shell with no exit codes; pty_send with hook=true gives it them")
	m.addIf(status.Kind == ptycore.Running, "still running")
	m.addIf(status.Kind == ptycore.Secret, "what is typed will %sbe hidden, as for a password", probably(status))
	m.addIf(asks(status), "%swaiting for input", probably(status))
	m.addIf(status.Kind == ptycore.Prompt && (status.ExitCode == nil || !status.Certain), "%sat the prompt", probably(status))
	m.addIf(status.Kind == ptycore.Exited, "session ended: %s", status.Reason)
	m.addIf(status.Reason == ptycore.ReasonInterrupted, api.InterruptedNote)
	m.addIf(status.Signal != "", "killed by signal: %s", status.Signal)
	if code, ok := status.Code(); ok {
		m.add("exit code: %d", code)
	}
	return m
}

// excerpt returns both ends of a reply's output that was cut, and the gap between them.
// The head is read again, since only the session knows at which cursor it ends.
func (c call) excerpt(reply ptycore.Reply, output string) (string, *ptycore.Gap) {
	gap := *reply.Omitted
	session, err := c.session(reply.SessionID)
	if err != nil || len(output) < 2*(excerptHead+excerptTail) {
		return output, &gap
	}
	head, err := session.Tail(ptycore.TailOptions{Replies: true, Since: &gap.Start, MaxBytes: excerptHead})
	if err != nil || !strings.HasPrefix(output, head.Output) { // Some of it was another call's, or has left the log.
		return output, &gap
	}
	tail := lastLines(output, excerptTail)
	gap.Cursor, gap.Bytes = head.Cursor, reply.Cursor-head.Cursor-int64(len(tail))
	return toolText{head.Output, markers{fmt.Sprintf("... %d bytes omitted ...", gap.Bytes)}}.String() + "\n" + tail, &gap
}

// lastLines returns at most limit bytes of the end of text, from the start of a line if it can.
func lastLines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if _, lines, _ := strings.Cut(text[len(text)-limit-1:], "\n"); len(lines) >= limit/2 {
		return lines
	}
	return strings.ToValidUTF8(text[len(text)-limit:], "")
}
