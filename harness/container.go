package harness

import (
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/container"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
)

// containerGone reports whether an engine's stderr proves that a container or pod is deleted,
// or no longer running.
func containerGone(stderr string) bool { return container.Gone(stderr) }

// containerRelay returns what runs a launch on a terminal in its container, or nil if it has none.
func containerRelay(launch launchers.Launch, grace time.Duration) ptycore.Relay {
	if launch.Container == nil {
		return nil
	}
	return container.Relay(launch, grace)
}

// isPod reports whether a preset leads to a Kubernetes cluster.
func (c call) isPod(config presets.Config, preset string) bool {
	launch, _ := c.resolveOnly(config, preset)
	return launch.Container != nil && launch.Container.Engine == "kubectl"
}

// useContainer changes a prepared command to run in its launch's container.
func (c call) useContainer(pc *preparedCommand, in api.ExecInput, launch launchers.Launch, grace time.Duration) {
	if in.SSH.Shell != "" {
		pc.line.Terms += " and the shell " + in.SSH.Shell
	}
	switch {
	case pc.answered != nil:
		launch.Container.Setup += "export PAGER=cat GIT_PAGER=cat\n" // a pager would take the answers
		pc.answered.options.Relay = container.Relay(launch, grace)
	case launch.Cleanup == nil: // A container that we start ends with its command, whose status it has.
		process := container.NewProcess(launch, grace, in.Combine && in.Session == "")
		pc.cmd.Cleanup = process.Cleanup
		c.useRemote(pc, in, process, launch.Preset, grace)
	}
}
