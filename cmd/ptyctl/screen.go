package main

import (
	"io"
	"strings"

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
				// It is streamed, since the picture of a large screen would not fit one message.
				output, held := io.Writer(c.stdout), new(strings.Builder)
				if c.json {
					output = held
				}
				screen, err := stream(c, api.Screen, api.ScreenInput{ID: args[0], Format: ptycore.ScreenFormat(*format)}, output)
				if err != nil {
					return err
				}
				if screen.Partial {
					c.note(api.PartialNote)
				}
				screen.Text += held.String()
				return c.print(screen, screen.Text)
			}
		},
	}
}
