package main

import (
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/spawn"
)

func resizeCommand() command {
	return command{
		name:    "resize",
		usage:   "ID COLSxROWS",
		summary: "Change the terminal's size",
		example: "ptyctl resize $id 100x30",
		minArgs: 2,
		maxArgs: 2,
		define: noFlags(func(c *cli, args []string) error {
			size, err := spawn.ParseSize(args[1])
			if err != nil {
				return usageError("resize: %v", err)
			}
			info, err := call(c, api.Resize, api.ResizeInput{ID: args[0], Cols: size.Cols, Rows: size.Rows})
			if err != nil {
				return err
			}
			return c.print(info, "")
		}),
	}
}
