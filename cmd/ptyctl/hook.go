package main

import (
	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
)

func hookCommand() command {
	return command{
		name:    "hook",
		usage:   "ID",
		summary: "Give exit codes to the shell behind a typed ssh or docker exec",
		details: `It types a hook into the bash, zsh, fish or sh that is at its prompt, and refuses if none seems
to be. No file is changed. On Linux, a shell started on this machine gets a hook by itself.`,
		example: `ptyctl send $id 'ssh prod'
ptyctl hook $id`,
		minArgs: 1,
		maxArgs: 1,
		define: func(flags *pflag.FlagSet) action {
			in := api.SendInput{Typing: api.Typing{Hook: true}}
			timeoutFlag(flags, &in.WaitInput)

			return func(c *cli, args []string) error {
				in.ID = args[0]
				return runUntilTurn(c, api.Send, &in, &in.WaitInput)
			}
		},
	}
}
