package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// turnFlags declares the flags that send, keys and wait share.
func turnFlags(flags *pflag.FlagSet, in *api.WaitInput) {
	timeoutFlag(flags, in)
	flags.StringVar(&in.Until, "until", "", "return when the output matches `REGEX`")
	flags.BoolVar(&in.Exit, "exit", false, "wait until the session ends")
	flags.IntVar(&in.MaxBytes, "max-bytes", 0, "print at most `N` bytes: the head and the tail")
}

func timeoutFlag(flags *pflag.FlagSet, in *api.WaitInput) {
	durationFlag(flags, &in.TimeoutMs, "timeout", "return after `DURATION` at most, killing nothing (default 30s)")
}

// replyOutput returns where a reply's output goes: to stdout, or to a buffer if
// it is to be printed as JSON. It is streamed even then, so that the daemon
// never holds all of it.
func (c *cli) replyOutput() (io.Writer, *bytes.Buffer) {
	held := new(bytes.Buffer)
	c.receipt = new(daemon.Receipt)
	if c.json {
		return held, held
	}
	return c.receipt.Printer(c.stdout), held
}

// printReply ends a call whose output went to replyOutput. Only now does all of that
// count as read.
func (c *cli) printReply(reply any) error {
	err := c.print(reply, "")
	if err == nil {
		c.receipt.Confirm()
	}
	return err
}

// runUntilTurn carries out send, keys or wait, and prints the reply. wait points into in.
func runUntilTurn[In any](c *cli, op api.Op[In, api.Turn], in *In, wait *api.WaitInput) error {
	turn, shown, err := streamLive(c, op, in, wait)
	if !shown {
		output, held := c.replyOutput()
		turn, err = stream(c, op, *in, output)
		turn.Reply.Output = held.String()
	}
	if err != nil {
		return err
	}
	c.status = turnStatus(turn.Reply, *wait)
	c.noteSandbox(turn.Sandbox)
	c.noteTurn(turn.Reply, *wait)
	return c.printReply(turn.Reply)
}

func turnStatus(reply ptycore.Reply, wait api.WaitInput) int {
	status, known := reply.Status.Code()
	switch {
	case reply.TimedOut || reply.Unsent > 0:
		return statusTimedOut
	case reply.Matched || wait.NoWait:
		return 0
	case wait.Output && reply.Command == 0 && reply.Status.Kind != ptycore.Exited: // Any code is an earlier command's.
		return 0
	case !known && reply.Status.Kind == ptycore.Exited:
		return statusFailed // lost, so nobody knows its code
	}
	if wait.Until != "" {
		return cmp.Or(status, 1)
	}
	return status
}

func (c *cli) noteTurn(reply ptycore.Reply, wait api.WaitInput) {
	if len(wait.IDs) > 0 {
		c.note("from session %s", reply.SessionID)
	}
	c.noteLosses(reply)
	if reply.Screen != nil {
		for _, h := range reply.Screen.Highlights {
			c.note("highlighted: %s", printable(h.Text))
		}
	}
	switch {
	case reply.TimedOut && reply.More:
		c.note("timed out with output still unread; %s; `ptyctl wait %s` goes on from here", describeTurn(reply.Status), reply.SessionID)
	case reply.TimedOut && len(wait.IDs) > 0:
		c.note("timed out with no news from any of the sessions; nothing was killed, and the same wait goes on waiting")
	case reply.TimedOut:
		c.note("timed out; %s; nothing was killed, and `ptyctl wait %s` goes on waiting", describeTurn(reply.Status), reply.SessionID)
	case wait.NoWait:
	case wait.Until != "" && !reply.Matched && (!wait.Output || reply.Status.Kind == ptycore.Exited):
		c.note("ended before --until matched; %s", describeTurn(reply.Status))
	case reply.Status.Kind != ptycore.Prompt:
		c.note("%s", describeTurn(reply.Status))
	}
	if program := reply.Status.Program; program != nil {
		c.note("the program reports: %s", program)
	}
	if reply.Status.Hookable {
		c.note("this looks like a shell with no hook, so its commands have no exit codes; `ptyctl hook %s` gives it one", reply.SessionID)
	}
}

// noteLosses reports every byte that did not get where it was going.
func (c *cli) noteLosses(reply ptycore.Reply) {
	if reply.Dropped > 0 {
		c.note("%d bytes left the log before they were read", reply.Dropped)
	}
	if reply.Status.Reason == ptycore.ReasonInterrupted {
		c.note(api.InterruptedNote)
	}
	if gap := reply.Omitted; gap != nil {
		c.note("%d bytes in the middle were left out; read them with `ptyctl tail %s --since %d`", gap.Bytes, reply.SessionID, gap.Cursor)
		if gap.Command != 0 {
			c.note("to search them: ptyctl tail %s --command %d --grep REGEX -C 3", reply.SessionID, gap.Command)
		}
	}
	if reply.Screen != nil && reply.Screen.Cut {
		c.note("the end of the screen was left out; `ptyctl screen %s` shows it all", reply.SessionID)
	}
	switch {
	case reply.Overtaken:
		c.note("the last %d bytes were not sent: somebody interrupted", reply.Unsent)
	case reply.Blocked:
		c.note("the last %d bytes were not sent: the program is not reading its input", reply.Unsent)
	case reply.Unsent > 0:
		c.note("the last %d bytes were not sent: time ran out first; give a longer --timeout", reply.Unsent)
	}
}

// describeTurn says whose turn it is.
func describeTurn(status ptycore.Status) string {
	var text string
	switch status.Kind {
	case ptycore.Exited:
		return "the session has ended (" + describeExit(status) + ")"
	case ptycore.Running:
		return "still running"
	case ptycore.Prompt:
		text = "at the prompt"
	case ptycore.Secret:
		text = "waiting for a secret"
	case ptycore.Input:
		text = "waiting for input"
	}
	if !status.Certain {
		text = "probably " + text
	}
	if status.FullScreen {
		return text + " in a full-screen program"
	}
	return text
}

// describeExit says how a session ended, in a few words.
func describeExit(status ptycore.Status) string {
	switch {
	case status.Reason != "exit":
		return status.Reason
	case status.Signal != "":
		return status.Signal
	}
	code, _ := status.Code()
	return fmt.Sprintf("code %d", code)
}
