package main

import "github.com/ptyctl/ptyctl/harness/api"

func signalCommand() command {
	return command{
		name:    "signal",
		usage:   "ID SIGNAL",
		summary: "Send a signal to the program in the foreground",
		example: "ptyctl signal $id INT",
		hint:    "give one signal, with no dash, as in: ptyctl signal ID KILL",
		minArgs: 2,
		maxArgs: 2,
		define: noFlags(func(c *cli, args []string) error {
			info, err := call(c, api.Signal, api.SignalInput{ID: args[0], Signal: args[1]})
			if err != nil {
				return err
			}
			return c.print(info, "")
		}),
	}
}
