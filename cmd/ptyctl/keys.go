package main

import (
	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
)

func keysCommand() command {
	return command{
		name:    "keys",
		usage:   "ID KEY...",
		summary: "Press keys, and print the output up to the next turn",
		details: "A KEY is one character, or a name as tmux has them: Enter, Escape, Tab, Up, F5, C-c, M-x.",
		example: `ptyctl keys $id C-c
ptyctl keys $id Escape : w q Enter`,
		minArgs: 2,
		maxArgs: unlimitedArgs,
		define: func(flags *pflag.FlagSet) action {
			var in api.SendInput
			flags.BoolVar(&in.NoWait, "no-wait", false, "return as soon as the keys are pressed")
			turnFlags(flags, &in.WaitInput)

			return func(c *cli, args []string) error {
				in.ID, in.Keys = args[0], args[1:]
				return runUntilTurn(c, api.Send, &in, &in.WaitInput)
			}
		},
	}
}
