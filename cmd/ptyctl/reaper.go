package main

import (
	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/proc"
)

// The reaper that the daemon, exec and doctor start has no command line to parse.
func init() { proc.ReapIfAsked() }

// startReaper makes what this process starts end with it. If it cannot, the work goes on.
func (c *cli) startReaper() (stop func()) {
	stop, err := harness.StartReaper()
	if err != nil {
		c.note("%v", err)
	}
	return stop
}
