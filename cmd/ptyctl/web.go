package main

import (
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/web"
)

func webCommand() command {
	return command{
		name:    "web",
		summary: "Watch every terminal, and edit the settings, in a browser",
		details: `It prints an address on this machine, and serves it until you press Ctrl-C.
Whoever has that address can run commands as you.`,
		example: `ptyctl web
ptyctl web --port 7070`,
		define: func(flags *pflag.FlagSet) action {
			port := flags.Int("port", 0, "listen on port `N` of 127.0.0.1 (default any free one)")

			return func(c *cli, _ []string) error {
				if *port < 0 || *port > math.MaxUint16 {
					return usageError("web: there is no port %d; give one from 1 to %d, or none", *port, math.MaxUint16)
				}
				return c.serveWeb(uint16(*port))
			}
		},
	}
}

func (c *cli) serveWeb(port uint16) error {
	home, err := daemon.FindHome()
	if err != nil {
		return err
	}
	// The page is in no session, even if this command is.
	caller := c.caller()
	caller.Env = slices.DeleteFunc(caller.Env, func(entry string) bool { return strings.HasPrefix(entry, "PTYCTL_SESSION=") })

	server, err := web.Listen(port, daemon.Client{Home: home, Version: version()}, caller)
	if err != nil {
		return fmt.Errorf("%w; give another --port, or none", err)
	}
	ctx, release := signal.NotifyContext(c.ctx, os.Interrupt, syscall.SIGTERM)
	defer release()
	if err := c.print(struct {
		URL string `json:"url"`
	}{server.URL()}, server.URL()); err != nil {
		return err
	}
	c.note("open that address in a browser, and keep it to yourself; Ctrl-C ends the page, and no session")
	return server.Serve(ctx)
}
