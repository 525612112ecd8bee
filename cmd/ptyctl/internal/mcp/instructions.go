package mcp

import (
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/harness"
)

// advice is for a model that at first sees only the tools' names, as in Claude Code.
// Every request to the model carries it, so it is short.
var advice = []struct{ tool, sentence string }{
	{"shell", "Use shell for one-shot commands."},
	{"pty_open", "Use pty_open, then pty_send, for anything interactive or long-lived (REPL, debugger, editor, dev server)."},
	{"ssh_start", "ssh_start opens a shell on another machine."},
	{"win_run", "The win_ tools reach Windows from WSL."},
	{"", "Calls return by themselves when there is something to act on: never sleep or poll."},
	{"pty_wait", "pty_wait with ids waits on several sessions."},
	{"pty_tail", "Search long output with pty_tail (command, grep, context) rather than read it."},
	{"pty_wait", "A password is for the user to type: ask them to run `ptyctl attach ID`, and call pty_wait with answered."},
}

// instructions returns the advice on the tools that are offered.
func instructions(tools []harness.Tool) string {
	var sentences []string
	for _, a := range advice {
		if a.tool == "" || slices.ContainsFunc(tools, func(t harness.Tool) bool { return t.Name == a.tool }) {
			sentences = append(sentences, a.sentence)
		}
	}
	return strings.Join(sentences, " ")
}
