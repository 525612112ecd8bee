package main

import (
	"os"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness/api"
)

func (c *cli) openWindow(in api.OpenInput, terminal string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	home, err := daemon.FindHome()
	if err != nil {
		return err
	}
	opened, err := call(c, api.OpenWindow, api.WindowInput{OpenInput: in, Terminal: terminal, Ptyctl: api.Text(self), Daemon: api.Text(home)})
	if err != nil {
		return err
	}
	c.noteOpened(opened.Opened)
	if !opened.Attached {
		c.note("%s has not shown the session yet; if no window comes: ptyctl attach %s", opened.Terminal, opened.SessionID)
	}
	return c.print(opened, opened.SessionID)
}
