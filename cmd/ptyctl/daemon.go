package main

import (
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
)

func daemonCommand() command {
	return command{
		name:    "daemon",
		usage:   "(status | stop [--force])",
		summary: "Show or stop the process that holds the sessions",
		details: "The first command that needs the daemon starts it. It leaves after ten minutes with nothing to do.",
		example: "ptyctl daemon status",
		minArgs: 1,
		maxArgs: 2,
		define: func(flags *pflag.FlagSet) action {
			force := flags.Bool("force", false, "stop even though sessions live, and close them")

			return func(c *cli, args []string) error {
				if len(args) == 2 && args[0] == "run" { // how a client starts one
					defer c.startReaper()()
					return daemon.Run(daemon.Home(args[1]), version(), c.stdout, c.stderr)
				}
				home, err := daemon.FindHome()
				switch {
				case err != nil:
					return err
				case len(args) == 1 && args[0] == "status":
					return c.daemonStatus(daemon.Client{Home: home})
				case len(args) == 1 && args[0] == "stop":
					return c.daemonStop(daemon.Client{Home: home}, *force)
				}
				return usageError("daemon: say status or stop")
			}
		},
	}
}

func (c *cli) daemonStatus(client daemon.Client) error {
	status, err := client.Status(c.ctx)
	if err != nil {
		return err
	}
	if !status.Running {
		return c.print(status, "not running")
	}
	rows := [][]string{
		{"running", "for " + time.Since(status.Started).Round(time.Second).String()},
		{"pid", strconv.Itoa(status.PID)},
		{"version", status.Version},
		{"sessions", strconv.Itoa(status.Sessions)},
		{"socket", status.Socket},
		{"log", status.Log},
	}
	if status.Warning != "" {
		rows = append(rows, []string{"warning", status.Warning})
	}
	return c.print(status, table(rows))
}

func (c *cli) daemonStop(client daemon.Client, force bool) error {
	stopped, err := client.Stop(c.ctx, force)
	if err != nil {
		return err
	}
	if !stopped {
		c.note("no daemon was running")
	}
	return c.print(struct {
		Stopped bool `json:"stopped"`
	}{stopped}, "")
}
