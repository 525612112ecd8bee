package main

import (
	"fmt"
	"io"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func sendCommand() command {
	return command{
		name:    "send",
		usage:   "ID (TEXT | --stdin)",
		summary: "Type text and Enter, and print the output up to the next turn",
		details: `It returns when the command has finished, with that command's exit status, or when a program
waits for input, with status 0. On a terminal the output is shown as it comes.`,
		example: `ptyctl send $id 'make test' --timeout 5m
ptyctl send $id 'npm run dev' --until 'listening on'
pass show db | ptyctl send $id --stdin`,
		hint:    "quote the text as one argument, as in: ptyctl send ID 'ls -la' (put -- before text that starts with -)",
		minArgs: 1,
		maxArgs: 2,
		define: func(flags *pflag.FlagSet) action {
			var in api.SendInput
			noEnter := flags.Bool("no-enter", false, "do not press Enter after the text")
			stdin := flags.Bool("stdin", false, "read the text from stdin, which keeps a secret out of the process list")
			flags.BoolVar(&in.NoWait, "no-wait", false, "return as soon as the text is typed")
			turnFlags(flags, &in.WaitInput)

			return func(c *cli, args []string) (err error) {
				switch {
				case *stdin == (len(args) == 2):
					return usageError("send: give the text either as an argument or with --stdin; for Enter alone, use: ptyctl keys ID Enter")
				case *stdin:
					in.Data, err = c.readText()
				default:
					in.Data = api.Text(args[1])
				}
				if err != nil {
					return err
				}
				in.ID, in.Submit = args[0], new(!*noEnter)
				return runUntilTurn(c, api.Send, &in, &in.WaitInput)
			}
		},
	}
}

// readText reads all of stdin or, from a person at a terminal, one hidden line.
func (c *cli) readText() (api.Text, error) {
	if fd := int(c.stdin.Fd()); term.IsTerminal(fd) {
		fmt.Fprint(c.stderr, "Text to send (not shown): ")
		defer fmt.Fprintln(c.stderr)
		line, err := term.ReadPassword(fd)
		return api.Text(line), err
	}
	text, err := io.ReadAll(io.LimitReader(c.stdin, ptycore.MaxInput+1))
	if len(text) > ptycore.MaxInput {
		return "", usageError("send: stdin is over the limit of %d MiB; put it in a file for the program to read", ptycore.MaxInput>>20)
	}
	return api.Text(text), err
}
