package main

import (
	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
)

func waitCommand() command {
	return command{
		name:    "wait",
		usage:   "ID",
		summary: "Print the output up to the next turn",
		details: `It goes on from where send, keys or wait left off, and returns at once if the program already
waits. At a prompt, --until watches the output of background jobs.`,
		example: `ptyctl wait $id --timeout 10m
ptyctl wait $id --until 'ready|error'`,
		minArgs: 1,
		maxArgs: 1,
		define: func(flags *pflag.FlagSet) action {
			var in api.WaitInput
			turnFlags(flags, &in)

			return func(c *cli, args []string) error {
				in.ID = args[0]
				return runUntilTurn(c, api.Wait, in, in)
			}
		},
	}
}
