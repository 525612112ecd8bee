// Ptyctl gives programs, agents and people terminals that stay open.
//
//	id=$(ptyctl open bash)
//	ptyctl send $id 'cd /tmp && seq 3'
//	ptyctl close $id
//
// Each command is a file here that turns flags into the input of an operation,
// and its result into text. The work is done by package harness.
package main

import (
	"context"
	"os"

	"github.com/ptyctl/ptyctl/internal/inherit"
)

// commands is the table, in the order that help shows.
func commands() []command {
	return []command{
		openCommand(),
		sendCommand(),
		keysCommand(),
		waitCommand(),
		hookCommand(),
		tailCommand(),
		historyCommand(),
		eventsCommand(),
		screenCommand(),
		attachCommand(),
		resizeCommand(),
		signalCommand(),
		listCommand(),
		closeCommand(),
		execCommand(),
		jobsCommand(),
		presetsCommand(),
		doctorCommand(),
		configCommand(),
		mcpCommand(),
		webCommand(),
		daemonCommand(),
		completionCommand(),
		versionCommand(),
		helpCommand(),
	}
}

func main() {
	c := &cli{ctx: context.Background(), stdin: os.Stdin, stdout: &lineWriter{w: os.Stdout}, stderr: os.Stderr, limits: inherit.KeepOwnerAccess()}
	if err := c.run(os.Args[1:]); err != nil {
		c.fail(err)
	}
	os.Exit(c.status)
}
