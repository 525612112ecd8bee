package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func surfacesTool() operation {
	return defineTool(api.Surfaces, tool[api.SurfacesInput, api.Findings]{
		entry:       Terminal,
		description: "List the shells, interpreters, WSL distributions, container images and ssh hosts that can be opened by name.",
		readOnly:    true,
		handle:      surfaces,
		text:        findingsText,
	})
}

func surfaces(ctx context.Context, c call, in api.SurfacesInput) (api.Findings, error) {
	config, err := c.config()
	if err != nil {
		return api.Findings{}, err
	}
	return c.scanPresets(ctx, config, in.All)
}

func findPresets(ctx context.Context, c call, _ struct{}) (api.Findings, error) {
	return c.scanPresets(ctx, c.configOrDefaults(), false)
}

func (c call) scanPresets(ctx context.Context, config presets.Config, all bool) (api.Findings, error) {
	machine := c.machineForScan(config)
	out := api.Findings{Default: machine.Default(config), Presets: []launchers.Finding{}, Terminals: []launchers.Finding{}}
	for _, f := range machine.Scan(ctx, config) {
		switch {
		case f.Executable == "" && f.Source != "custom" && !all:
		case f.Group == "terminal":
			out.Terminals = append(out.Terminals, f)
		default:
			out.Presets = append(out.Presets, f)
		}
	}
	return out, ctx.Err()
}

func findingsText(_ call, _ api.SurfacesInput, found api.Findings) toolText {
	var text strings.Builder
	for _, f := range found.Presets {
		fmt.Fprintf(&text, "%s: %s", f.Name, cmp.Or(f.Executable, "unavailable"))
		if f.Note != "" {
			fmt.Fprintf(&text, " (%s)", f.Note)
		}
		text.WriteByte('\n')
	}
	return toolText{text.String(), markers{"default: " + found.Default}}
}

// resolveOnly returns what opening a preset would start. The launch is already
// released, so it must not be started.
func (c call) resolveOnly(config presets.Config, preset string) (launchers.Launch, error) {
	launch, err := c.machine().Resolve(config, launchers.Request{Preset: preset})
	launch.Release()
	return launch, err
}
