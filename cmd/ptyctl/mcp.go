package main

import (
	"cmp"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/mcp"
	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/presets"
)

// cancelTimeout is how long a cancelled call waits for its result: enough for the
// command's grace period, and then for its output.
const cancelTimeout = 10 * time.Second

func mcpCommand() command {
	return command{
		name:    "mcp",
		usage:   "[--entries LIST]",
		summary: "Serve the tools to an agent, over MCP on stdin and stdout",
		details: `What the agent opens is closed when it disconnects, unless --owner names an owner. Watch it with
ptyctl list --all and ptyctl attach.`,
		example: `claude mcp add ptyctl -- ptyctl mcp
ptyctl mcp --entries pty,terminal --owner build-agent`,
		define: func(flags *pflag.FlagSet) action {
			names := flags.StringSlice("entries", nil, "offer this `LIST` of pty, terminal, shell, ssh and wsl (default: all that can work here)")

			return func(c *cli, _ []string) error {
				c.json = false // stdout is the protocol's
				tools, err := mount(*names)
				if err != nil {
					return err
				}
				home, err := daemon.FindHome()
				if err != nil {
					return err
				}
				if term.IsTerminal(int(c.stdin.Fd())) {
					c.note("waiting for an MCP client on stdin; this is for an agent to run (see `ptyctl mcp --help`)")
				}
				caller := c.caller()
				caller.Env = append(caller.Env, missingLocale()...)
				status := c.catchSignals() // Claude Code and Codex end a server with one, and it has files to remove
				defer func() { c.status = status() }()
				return mcp.Serve(c.ctx, c.stdin, os.Stdout, mcp.Options{
					Version: version(), Tools: tools, Caller: caller,
					Backend: mcpBackend(daemon.Client{Home: home, Version: version(), Linger: cancelTimeout}, caller.Owner),
				})
			}
		},
	}
}

// mount describes the named entries' tools. The daemon carries them out.
func mount(names []string) ([]harness.Tool, error) {
	var host harness.Host
	entries := make([]harness.Entry, len(names))
	for i, name := range names {
		if entries[i] = harness.Entry(strings.TrimSpace(name)); len(host.Mount(harness.Settings{}, entries[i])) == 0 {
			return nil, usageError("mcp: unknown entry %q; there are pty, terminal, shell, ssh and wsl", name)
		}
	}
	capTimeout := func(config *presets.Config) { config.Timeout = min(config.Timeout, mcp.Patience) }
	return host.Mount(harness.Settings{Configure: capTimeout}, entries...), nil
}

// missingLocale makes up for clients that pass on no locale. In the C locale, vim
// and other programs garble what is not ASCII.
func missingLocale() []string {
	switch {
	case runtime.GOOS == "windows" || cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")) != "":
		return nil
	case runtime.GOOS == "darwin":
		return []string{"LANG=en_US.UTF-8"}
	}
	return []string{"LANG=C.UTF-8"}
}
