package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func tailCommand() command {
	return command{
		name:    "tail",
		usage:   "ID",
		summary: "Print the transcript: all of it the first time, then what is new",
		details: `The transcript includes prompts and commands. Reading it takes nothing away from send or wait.
--since, -n, --command, --grep and -f move no reader.`,
		example: `ptyctl tail $id
ptyctl tail $id --command -1 --grep error -C 3
ptyctl tail $id -f -n 20 --grep 'WARN|ERROR'`,
		minArgs: 1,
		maxArgs: 1,
		define: func(flags *pflag.FlagSet) action {
			var in api.TailInput
			flags.StringVar(&in.Reader, "reader", "", "keep a position of your own, under `NAME`")
			since := flags.Int64("since", 0, "start at `CURSOR`; 0 is the beginning")
			last := flags.IntP("lines", "n", 0, "start `N` lines before the end")
			number := flags.Int("command", 0, "print the output of command `N` of the history alone; -1 is the last")
			following := flags.BoolP("follow", "f", false, "keep printing until the session ends")
			flags.BoolVar(&in.Raw, "raw", false, "print the exact bytes, escape sequences included")
			flags.StringVar(&in.Grep, "grep", "", "print only the lines that match `REGEX`")
			context := flags.IntP("context", "C", 0, "with --grep, print `N` lines around each match, and say where it lies")
			flags.IntVar(&in.MaxBytes, "max-bytes", 0, "print at most `N` bytes, and leave the rest for the next call")

			return func(c *cli, args []string) error {
				in.ID = args[0]
				if flags.Changed("since") {
					in.Since = since
				}
				if flags.Changed("lines") {
					in.Last = last
				}
				if flags.Changed("command") {
					in.Command = new(ptycore.CommandNumber(*number))
				}
				if flags.Changed("context") {
					in.Context = context
				}
				if *following {
					return c.follow(in)
				}
				return c.tail(in)
			}
		},
	}
}

func (c *cli) tail(in api.TailInput) error {
	output, held := c.replyOutput()
	reply, err := stream(c, api.Tail, in, output)
	if err != nil {
		return err
	}
	if in.Raw {
		reply.Output = base64.StdEncoding.EncodeToString(held.Bytes())
	} else {
		reply.Output = held.String()
	}
	c.noteLosses(reply.Reply)
	if in.Command != nil {
		c.note("command %d: %s", reply.Command, describeCommand(reply.Status))
	}
	if reply.More {
		c.note("more output follows cursor %d", reply.Cursor)
	}
	return c.printReply(reply)
}

// describeCommand says how a command ended, or else whose turn it is.
func describeCommand(status ptycore.Status) string {
	if code, ok := status.Code(); ok && status.Kind == ptycore.Prompt {
		return fmt.Sprintf("exit code %d", code)
	}
	return describeTurn(status)
}

func (c *cli) follow(in api.TailInput) error {
	pages := openStream(c, api.Watch, api.WatchInput{TailInput: in})
	defer pages.Close()
	return forEachValue(pages, func(page ptycore.Reply) error { return c.printPage(page, in.Raw) })
}

func (c *cli) printPage(page ptycore.Reply, raw bool) error {
	if c.json {
		return c.print(page, "")
	}
	c.noteLosses(page)
	var output io.Reader = strings.NewReader(page.Output)
	if raw {
		output = base64.NewDecoder(base64.StdEncoding, output)
	}
	_, err := io.Copy(c.stdout, output)
	return err
}
