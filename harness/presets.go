package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/ptyctl/ptyctl/internal/api"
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
	machine := c.scanner(config)
	out := api.Findings{Default: machine.Default(config), Presets: []launchers.Finding{}, Terminals: []launchers.Finding{}}
	for _, f := range machine.Scan(ctx, config) {
		switch {
		case f.Executable == "" && f.Source != "custom" && !in.All:
		case f.Group == "terminal":
			out.Terminals = append(out.Terminals, f)
		default:
			out.Presets = append(out.Presets, f)
		}
	}
	return out, ctx.Err()
}

func findingsText(_ api.SurfacesInput, found api.Findings) string {
	var text strings.Builder
	for _, f := range found.Presets {
		fmt.Fprintf(&text, "%s: %s", f.Name, cmp.Or(f.Executable, "unavailable"))
		if f.Note != "" {
			fmt.Fprintf(&text, " (%s)", f.Note)
		}
		text.WriteByte('\n')
	}
	return text.String() + "[default: " + found.Default + "]"
}

// checksAtOnce keeps a doctor's probes from slowing each other past their deadlines.
const checksAtOnce = 4

func doctor(ctx context.Context, c call, in api.DoctorInput) (api.Diagnosis, error) {
	config, err := c.config()
	if err != nil {
		return api.Diagnosis{}, err
	}
	if in.Preset != "" {
		if in.LocalOnly && !c.isLocal(config, in.Preset) {
			return api.Diagnosis{Presets: []launchers.Report{}}, nil
		}
		report, err := c.check(ctx, config, in.Preset)
		return api.Diagnosis{OK: report.OK, Presets: []launchers.Report{report}}, err
	}

	var names []string
	for _, f := range c.scanner(config).Scan(ctx, config) {
		if f.Group == "ssh" || f.Group == "custom" && c.isRemote(config, f.Name) {
			continue // not dialled unless asked for
		}
		isImage := f.Group == "container" && strings.Contains(f.Name, ":") // not started unless asked for
		if f.Group == "custom" || f.Usable && f.Group != "terminal" && !isImage {
			names = append(names, f.Name)
		}
	}
	out := api.Diagnosis{OK: len(names) > 0, Presets: make([]launchers.Report, len(names))}
	var wg sync.WaitGroup
	slots := make(chan struct{}, checksAtOnce)
	for i, name := range names {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			report, err := c.check(ctx, config, name)
			if report.Preset = name; err != nil {
				report.Problem = err.Error()
			}
			out.Presets[i] = report
		})
	}
	wg.Wait()
	for _, report := range out.Presets {
		out.OK = out.OK && report.OK
	}
	return out, ctx.Err()
}

// isLocal reports whether a preset opens here, and not in WSL, in a container or
// over ssh.
func (c call) isLocal(config presets.Config, preset string) bool {
	launch, err := c.machine().Resolve(config, launchers.Request{Preset: preset})
	return err == nil && launch.Confinable
}
