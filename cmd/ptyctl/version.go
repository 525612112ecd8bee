package main

import (
	"runtime"
	"runtime/debug"

	"github.com/ptyctl/ptyctl/harness/api"
)

func versionCommand() command {
	return command{
		name:    "version",
		summary: "Print ptyctl's version",
		example: "ptyctl version",
		define: noFlags(func(c *cli, _ []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			console := c.console()
			return c.print(struct {
				Version  string `json:"version"`
				Platform string `json:"platform"`
				api.Console
			}{version(), platform, console}, "ptyctl "+version()+" "+platform+"\n"+consoleLine(console))
		}),
	}
}

// version is the module's, as the go command stamped it.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
