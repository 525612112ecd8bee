package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/sandbox"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// A sandboxPolicy decides one call's sandbox. Call admit, then approve, then confine.
type sandboxPolicy struct {
	call    call
	config  presets.Config
	inForce spawn.Mode
	sandbox api.Sandbox
}

// sandboxPolicy returns the sandbox in force, or the one that the call asks for.
func (c call) sandboxPolicy(config presets.Config, asked string) (*sandboxPolicy, error) {
	inForce := cmp.Or(c.Sandbox, spawn.Mode(config.Sandbox))
	mode := cmp.Or(spawn.Mode(asked), inForce)
	for _, m := range []spawn.Mode{inForce, mode} {
		if sandboxRank(m) < 0 {
			return nil, invalid("%.40q is no sandbox mode; the modes are %s, %s and %s", m, spawn.ReadOnly, spawn.WorkspaceWrite, spawn.FullAccess)
		}
	}
	return &sandboxPolicy{c, config, inForce, api.Sandbox{Mode: mode, Enforcement: spawn.Unenforced}}, nil
}

// sandboxRank orders the modes by what they allow. It is negative for anything else.
func sandboxRank(mode spawn.Mode) int {
	return slices.Index([]spawn.Mode{spawn.ReadOnly, spawn.WorkspaceWrite, spawn.FullAccess}, mode)
}

func (p *sandboxPolicy) confiner() spawn.Confiner {
	if confiner := p.call.host.Confiner; confiner != nil {
		return confiner
	}
	return sandbox.Landlock{}
}

// admit finds out how well the mode holds for a preset, and refuses a mode that
// would not hold, unless the config accepts that.
func (p *sandboxPolicy) admit(preset string, confinable bool) error {
	mode := p.sandbox.Mode
	if mode == spawn.FullAccess {
		return nil
	}
	enforcement, err := spawn.Unenforced, fmt.Errorf("%s does its work out of a local sandbox's reach", preset)
	if confinable {
		enforcement, err = p.confiner().Check()
	}
	if err == nil && enforcement != spawn.Full && enforcement != spawn.Partial {
		err = errors.New("the confiner enforces nothing")
	}
	switch {
	case err == nil:
		p.sandbox.Enforcement = enforcement
		return p.checkWorkspace()
	case p.config.AllowUnconfined:
		return nil
	}
	return unavailable("%s cannot be enforced: %v; nothing was run. Ask for %s, or set allow_unconfined = true in %s",
		mode, err, spawn.FullAccess, cmp.Or(p.config.Path, "the config"))
}

// checkWorkspace refuses a workspace that contains the config or a protected path,
// since a command could then lift its own sandbox.
func (p *sandboxPolicy) checkWorkspace() error {
	if p.sandbox.Mode != spawn.WorkspaceWrite {
		return nil
	}
	workspace := p.call.machine().Dir
	for _, path := range append([]string{p.config.Path}, p.call.host.Protected...) {
		if path != "" && sandbox.Reaches(workspace, path) {
			return unavailable("%s cannot be enforced in %s: from there a command could change %s, and so lift the sandbox; "+
				"nothing was run. Start from a project's folder, or move PTYCTL_HOME out of this one", spawn.WorkspaceWrite, workspace, path)
		}
	}
	return nil
}

// confine puts an admitted Spec in its sandbox, and returns a function that removes
// the private temporary folder that it gets, if any.
func (p *sandboxPolicy) confine(spec *spawn.Spec) (removeTemp func(), _ error) {
	if p.sandbox.Enforcement == spawn.Unenforced {
		return func() {}, nil
	}
	temp, err := os.MkdirTemp(p.call.tempDir(), "ptyctl-tmp-")
	if err != nil {
		return nil, unavailable("the sandbox has no temporary folder: %v; set TMPDIR to one that can be written to", err)
	}
	spec.Sandbox = &spawn.Sandbox{Confiner: p.confiner(), Writable: []string{temp}}
	if p.sandbox.Mode == spawn.WorkspaceWrite {
		spec.Sandbox.Writable = append(spec.Sandbox.Writable, p.call.machine().Dir)
	}
	spec.Env = append(slices.Clip(spec.Env), "TMPDIR="+temp, "TMP="+temp, "TEMP="+temp, "TMPPREFIX="+temp+"/zsh")
	return p.call.trackTemp(temp), nil
}

// summary says what a process may write to. A kept shell is reused only by a call
// with the same summary.
func (p *sandboxPolicy) summary() string {
	switch {
	case p.sandbox.Unconfined():
		return "no sandbox"
	case p.sandbox.Mode == spawn.WorkspaceWrite:
		return fmt.Sprintf("%s in %s", p.sandbox.Mode, p.call.machine().Dir)
	}
	return string(p.sandbox.Mode)
}

// confinedMachine is the caller's machine, with its probes in the sandbox that is in
// force: the programs that they run may come from a workspace.
func (c call) confinedMachine(config presets.Config, preset string, confinable bool) (launchers.Machine, error) {
	machine := c.machine()
	p, err := c.sandboxPolicy(config, "")
	if err == nil {
		err = p.admit(preset, confinable)
	}
	probe := machine.Probe
	machine.Probe = func(ctx context.Context, spec spawn.Spec, stdin string) (stdout, stderr []byte, _ error) {
		if err != nil {
			return nil, nil, err
		}
		removeTemp, err := p.confine(&spec)
		if err != nil {
			return nil, nil, err
		}
		defer removeTemp()
		return probe(ctx, spec, stdin)
	}
	return machine, err
}

// machineForScan is the machine for a scan, all of whose probes are of WSL and
// container engines. If those are refused, the findings say so.
func (c call) machineForScan(config presets.Config) launchers.Machine {
	machine, _ := c.confinedMachine(config, "it", false)
	return machine
}
