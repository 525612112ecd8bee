package launchers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/presets"
)

// checkTimeout is the deadline of each probe in a check. It leaves time for a
// cold WSL distribution or a first start of PowerShell.
const checkTimeout = 30 * time.Second

// A Report says whether a preset works.
type Report struct {
	Preset     string `json:"preset"`            // as Launch.Preset
	OK         bool   `json:"ok"`                // every probe that was tried succeeded
	Executable string `json:"executable"`        // the one that was checked
	Version    string `json:"version,omitempty"` // the first line of its answer, if it can be asked
	Tested     bool   `json:"tested"`            // the test command ran; false where a preset takes none
	Problem    string `json:"problem,omitempty"` // why it is not OK

	// Notes say what else happened, such as that an ssh host's key was recorded.
	Notes []string `json:"notes,omitempty"`
}

// Check asks a preset for its version, and runs a fixed command in it just as
// any other command would be run. The error is Resolve's: a preset that starts
// and then fails gives a Report that is not OK.
func (m Machine) Check(ctx context.Context, cfg presets.Config, preset string) (Report, error) {
	p, err := m.choose(cfg, Request{Preset: preset})
	if err != nil {
		return Report{}, err
	}
	if p.isSSH() {
		return Report{}, invalid("%s is on another machine, which package sshsess reaches", p.name)
	}
	hit, err := p.locate(m.Dir)
	if err != nil {
		return Report{}, err
	}
	report := Report{Preset: p.name, Executable: hit.found}
	fail := func(what string, err error) (Report, error) {
		report.Problem = fmt.Sprintf("%s: %v", what, err)
		return report, nil
	}

	if p.Version != nil && p.shell().Version != nil || p.Dialect == presets.Container {
		printed, err := m.runRequest(ctx, cfg, Request{Preset: preset, Mode: Version})
		if err != nil {
			return fail("asking for its version failed", err)
		}
		if len(printed) > 0 {
			report.Version = printed[0]
		}
	}

	const want = "ptyctl-ok"
	switch {
	case p.Group == "reported":
		report.Problem = p.NoOpen
		return report, nil
	case p.shell().Run == nil, p.Dialect == presets.Container && p.target == "":
		if _, err := p.folder(); err != nil {
			return fail("it cannot start", err)
		}
		if kind := targetOf(p.Descriptor); p.Dialect == presets.Container && kind.list != nil { // A client has a version without its engine.
			if _, err := m.runScanProbe(ctx, p.Descriptor, hit.found, "", kind.list...); err != nil {
				return fail("it cannot list its "+kind.plural, err)
			}
		}
	default:
		printed, err := m.runRequest(ctx, cfg, Request{Preset: preset, Mode: OneShot, Command: cmp.Or(p.shell().Test, "echo "+want)})
		if err == nil && !slices.Contains(printed, want) {
			err = fmt.Errorf("it printed %.100q, not %q", strings.Join(printed, "\n"), want)
		}
		if report.Tested = true; err != nil {
			return fail("the test command failed", err)
		}
	}
	report.OK = true
	return report, nil
}

// runRequest runs a request to its end, and returns the lines that it printed.
func (m Machine) runRequest(ctx context.Context, cfg presets.Config, req Request) ([]string, error) {
	l, err := m.Resolve(cfg, req)
	if err != nil {
		return nil, err
	}
	defer l.Release()
	printed, err := m.probeLines(ctx, checkTimeout, l.Spec, l.Stdin)
	if err != nil && l.Cleanup != nil {
		_, _ = m.probeLines(context.WithoutCancel(ctx), scanTimeout, *l.Cleanup, "") // it may never have started
	}
	return printed, err
}
