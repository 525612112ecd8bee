package main

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/wine"
	"github.com/ptyctl/ptyctl/ptycore"
)

// consoleTimeout is longer than a daemon's trial of its console.
const consoleTimeout = 15 * time.Second

// console returns the Windows console that a session opened now would get, and notes how
// to get a better one. A running daemon is asked, since it may be another copy of ptyctl.
func (c *cli) console() api.Console {
	if runtime.GOOS != "windows" {
		return api.Console{}
	}
	var own api.Console
	own.Name, own.Reason = ptycore.Console()
	used, err := c.daemonConsole()
	if err != nil {
		c.note("the daemon did not say which console it uses, so this is what a new daemon would: %v", err)
	}
	if used.Name == "" {
		used = own
	}
	if used.Reason != "" {
		c.note("sessions use the system's console, which can garble long lines: %s", used.Reason)
		if own.Reason == "" {
			c.note("this ptyctl has the better one; to use it, run: ptyctl daemon upgrade")
		} else if !wine.Running() { // There it cannot work.
			c.note("for the better one, put conpty.dll and OpenConsole.exe from ptyctl's windows-%s archive "+
				"beside ptyctl.exe, and run: ptyctl daemon upgrade", runtime.GOARCH)
		}
	}
	return used
}

// daemonConsole starts no daemon, and returns the zero Console if none is running.
func (c *cli) daemonConsole() (api.Console, error) {
	ctx, cancel := context.WithTimeout(c.ctx, consoleTimeout)
	defer cancel()
	home, err := daemon.FindHome()
	if err != nil {
		return api.Console{}, err
	}
	client := daemon.Client{Home: home}
	if status, err := client.Status(ctx); err != nil || !status.Running {
		return api.Console{}, err
	}
	result, err := client.Call(ctx, harness.Request{Caller: c.caller(), Operation: string(api.WhichConsole)})
	if failed, ok := errors.AsType[*harness.Error](err); ok && failed.Code == api.CodeInvalidArgs { // It lacks the operation.
		return api.Console{Name: "system", Reason: "the running daemon is from an earlier ptyctl"}, nil
	} else if err != nil {
		return api.Console{}, err
	}
	return api.WhichConsole.Decode(result.Value)
}

// printWithConsole prints a diagnosis, and on Windows a last line that names the console.
func (c *cli) printWithConsole(diagnosis api.Diagnosis, text string) error {
	console := c.console()
	return c.print(struct {
		api.Diagnosis
		api.Console
	}{diagnosis, console}, text+consoleLine(console))
}

func consoleLine(console api.Console) string {
	if console.Name == "" {
		return ""
	}
	return "console: " + console.Name + "\n"
}
