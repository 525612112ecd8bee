package main

import (
	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func screenCommand() command {
	return command{
		name:    "screen",
		usage:   "ID",
		summary: "Print the screen as a person would see it",
		example: `ptyctl screen $id
ptyctl screen $id --format svg > screen.svg`,
		minArgs: 1,
		maxArgs: 1,
		define: func(flags *pflag.FlagSet) action {
			format := flags.String("format", "text", "`FORMAT`: text (the default), ansi (with colours) or svg")

			return func(c *cli, args []string) error {
				screen, err := call(c, api.Screen, api.ScreenInput{ID: args[0], Format: ptycore.ScreenFormat(*format)})
				if err != nil {
					return err
				}
				return c.print(screen, screen.Text)
			}
		},
	}
}
