package main

import (
	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
)

func waitCommand() command {
	return command{
		name:    "wait",
		usage:   "ID...",
		summary: "Print the output up to the next turn",
		details: `It goes on from where send, keys or wait left off, and returns at once if the program already
waits. At a prompt, --until and --output watch the output of background jobs.
Of several sessions, the first to have a turn that no reply has given replies; the others keep
their output.`,
		example: `ptyctl wait $id --timeout 10m
ptyctl wait $id --until 'ready|error'
ptyctl wait server tests --json`,
		minArgs: 1,
		maxArgs: unlimitedArgs,
		define: func(flags *pflag.FlagSet) action {
			var in api.WaitInput
			turnFlags(flags, &in)
			flags.BoolVar(&in.Output, "output", false, "also return as soon as there is new output")
			flags.BoolVar(&in.Answered, "answered", false, "wait for somebody else to answer the present question, then for the next turn")

			return func(c *cli, args []string) error {
				in.ID, in.IDs = args[0], args[1:]
				return runUntilTurn(c, api.Wait, &in, &in)
			}
		},
	}
}
