package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/relay"
)

func daemonCommand() command {
	return command{
		name:    "daemon",
		usage:   "(status | upgrade | stop [--force])",
		summary: "Show, upgrade or stop the process that holds the sessions",
		details: `The first command that needs the daemon starts it. It leaves after ten minutes with nothing to do.
With upgrade, this ptyctl's daemon takes over from the running one, and no session ends.`,
		example: "ptyctl daemon status",
		minArgs: 1,
		maxArgs: 2,
		define: func(flags *pflag.FlagSet) action {
			force := flags.Bool("force", false, "stop even though sessions live, and close them")

			return func(c *cli, args []string) error {
				switch { // These are for ptyctl's own use.
				case len(args) == 1 && args[0] == "link":
					return c.print(json.RawMessage(relay.Version), relay.Version)
				case args[0] == "link":
					daemon.Relay(c.ctx, c.caller(), args[1], c.stdin, c.stdout)
					return nil
				case len(args) == 2 && args[0] == "run":
					defer c.startReaper()()
					return daemon.Run(daemon.Home(args[1]), version(), c.stdout, c.stderr)
				}
				home, err := daemon.FindHome()
				switch {
				case err != nil:
					return err
				case len(args) == 1 && args[0] == "status":
					return c.daemonStatus(daemon.Client{Home: home})
				case len(args) == 1 && args[0] == "upgrade":
					return c.daemonUpgrade(daemon.Client{Home: home})
				case len(args) == 1 && args[0] == "stop":
					return c.daemonStop(daemon.Client{Home: home}, *force)
				}
				return usageError("daemon: say status, upgrade or stop")
			}
		},
	}
}

func (c *cli) daemonStatus(client daemon.Client) error {
	status, err := client.Status(c.ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"not running"}}
	if status.Running {
		rows = [][]string{
			{"running", "for " + time.Since(status.Started).Round(time.Second).String()},
			{"pid", strconv.Itoa(status.PID)},
			{"version", status.Version},
			{"sessions", strconv.Itoa(status.Sessions)},
			{"socket", status.Socket},
			{"log", status.Log},
		}
	}
	for _, earlier := range status.Earlier {
		rows = append(rows, []string{"earlier", fmt.Sprintf("pid %d, version %s, sessions %d", earlier.PID, earlier.Version, earlier.Sessions)})
	}
	if status.RemoteDaemons > 0 {
		rows = append(rows, []string{"remote daemons", strconv.Itoa(status.RemoteDaemons)})
	}
	if status.Warning != "" {
		rows = append(rows, []string{"warning", status.Warning})
	}
	return c.print(status, table(rows))
}

func (c *cli) daemonUpgrade(client daemon.Client) error {
	upgraded, err := client.Upgrade(c.ctx)
	if err != nil {
		return err
	}
	if upgraded {
		_, _ = call(c, api.JobList, struct{}{}) // The new daemon reads notify_command at its first call.
		c.note("the daemon is now ptyctl %s", version())
	} else {
		c.note("no daemon was running; the next command starts this one's")
	}
	return c.print(struct {
		Upgraded bool `json:"upgraded"`
	}{upgraded}, "")
}

func (c *cli) daemonStop(client daemon.Client, force bool) error {
	stopped, err := client.Stop(c.ctx, force)
	if err != nil {
		return err
	}
	if !stopped {
		c.note("no daemon was running")
	}
	if client.Home.RemoteDaemons() > 0 {
		c.note("sessions in remote daemons go on; `ptyctl list --all` has them, and `ptyctl close` ends them")
	}
	return c.print(struct {
		Stopped bool `json:"stopped"`
	}{stopped}, "")
}
