package main

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/internal/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// turnFlags declares the flags that send, keys and wait share.
func turnFlags(flags *pflag.FlagSet, in *api.WaitInput) {
	durationFlag(flags, &in.TimeoutMs, "timeout", "return after `DURATION` at most, killing nothing (default 30s)")
	flags.StringVar(&in.Until, "until", "", "return when the output matches `REGEX`")
	flags.BoolVar(&in.Exit, "exit", false, "wait until the session ends")
	flags.IntVar(&in.MaxBytes, "max-bytes", 0, "print at most `N` bytes: the head and the tail")
}

// printReply carries out an operation that gives a reply, and prints it. Output
// is streamed even for JSON, so that the daemon never holds all of it.
func printReply[In any](c *cli, op api.Op[In, ptycore.Reply], in In, raw bool) (ptycore.Reply, error) {
	if !c.json {
		return stream(c, op, in, c.stdout)
	}
	var output strings.Builder
	reply, err := stream(c, op, in, &output)
	if err != nil {
		return reply, err
	}
	if reply.Output = output.String(); raw {
		reply.Output = base64.StdEncoding.EncodeToString([]byte(reply.Output))
	}
	return reply, c.print(reply, "")
}

// takeTurn is the whole of send, keys and wait, once their input is known.
func takeTurn[In any](c *cli, op api.Op[In, ptycore.Reply], in In, wait api.WaitInput) error {
	reply, err := printReply(c, op, in, false)
	if err != nil {
		return err
	}
	c.noteLosses(reply)
	code, finished := reply.Status.Code()
	switch {
	case reply.TimedOut || reply.Unsent > 0:
		c.status = statusTimedOut
		c.note("timed out; %s; nothing was killed, and `ptyctl wait %s` goes on waiting", describe(reply.Status), reply.SessionID)
		return nil
	case reply.Matched || wait.NoWait:
		c.status = 0
	case wait.Until != "":
		c.status = cmp.Or(code, 1)
		c.note("ended before --until matched")
	case !finished && reply.Status.Kind == ptycore.Exited:
		c.status = statusFailed // lost, so nobody knows its code
	default:
		c.status = code
	}
	if reply.Status.Kind != ptycore.Prompt && !wait.NoWait {
		c.note("%s", describe(reply.Status))
	}
	return nil
}

// noteLosses reports every byte that did not get where it was going.
func (c *cli) noteLosses(reply ptycore.Reply) {
	if reply.Dropped > 0 {
		c.note("%d bytes left the log before they were read", reply.Dropped)
	}
	if gap := reply.Omitted; gap != nil {
		c.note("%d bytes in the middle were left out; read them with `ptyctl tail %s --since %d`", gap.Bytes, reply.SessionID, gap.Cursor)
	}
	if reply.Unsent > 0 {
		c.note("the last %d bytes were not sent: the program is not reading its input", reply.Unsent)
	}
}

// describe says whose turn it is.
func describe(status ptycore.Status) string {
	var text string
	switch status.Kind {
	case ptycore.Exited:
		return "the session has ended (" + ending(status) + ")"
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

// ending says how a session ended, in a few words.
func ending(status ptycore.Status) string {
	switch {
	case status.Reason != "exit":
		return status.Reason
	case status.Signal != "":
		return status.Signal
	}
	code, _ := status.Code()
	return fmt.Sprintf("code %d", code)
}
