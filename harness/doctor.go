package harness

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

// maxParallelChecks keeps a doctor's probes from slowing each other past their deadlines.
const maxParallelChecks = 4

func doctor(ctx context.Context, c call, in api.DoctorInput) (api.Diagnosis, error) {
	config, err := c.config()
	if err != nil {
		return api.Diagnosis{}, err
	}
	if in.Preset != "" {
		if in.LocalOnly && !c.isLocal(config, in.Preset) {
			return api.Diagnosis{Presets: []launchers.Report{}}, nil
		}
		report, err := c.checkPreset(ctx, config, in.Preset)
		return api.Diagnosis{OK: report.OK, Presets: []launchers.Report{report}}, err
	}

	var names []string
	for _, f := range c.machineForScan(config).Scan(ctx, config) {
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
	slots := make(chan struct{}, maxParallelChecks)
	for i, name := range names {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			report, err := c.checkPreset(ctx, config, name)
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
	launch, err := c.resolveOnly(config, preset)
	return err == nil && launch.Confinable
}

// checkPreset is Machine.Check, in the sandbox.
func (c call) checkPreset(ctx context.Context, config presets.Config, preset string) (launchers.Report, error) {
	name, confinable := preset, true
	_, _ = c.machine().Resolve(config, launchers.Request{Preset: preset, Mode: launchers.Version, Admit: func(n string, ok bool) error {
		name, confinable = n, ok
		return errors.ErrUnsupported // stops Resolve: only Admit's arguments were needed
	}})
	machine, err := c.confinedMachine(config, name, confinable)
	if err != nil {
		return launchers.Report{}, err
	}
	if c.isRemote(config, preset) {
		return c.checkRemote(ctx, config, preset)
	}
	return machine.Check(ctx, config, preset)
}
