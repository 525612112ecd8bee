package launchers

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/presets"
)

// A plan is a request whose preset is known.
type plan struct {
	presets.Descriptor
	m   Machine
	cfg presets.Config
	req Request

	name     string // as it is reported
	source   string
	custom   presets.Custom // the custom presets on the way, merged
	replaces string         // the built-in name that a custom preset took
	picks    bool           // no custom preset has named the built-in one, so that one's own settings are yet to apply

	target       string              // an image, a container, a pod or a distribution
	subsystem    string              // of MSYS2
	inner        *presets.Descriptor // the shell that was asked for inside MSYS2 or WSL
	loginShell   string              // the caller's $SHELL, if that is what runs
	probedBefore []string            // places tried for a better stand-in
}

// shell returns the descriptor whose arguments apply.
func (p *plan) shell() presets.Descriptor {
	switch {
	case p.inner != nil:
		return *p.inner
	case p.Dialect == presets.WSL:
		bash, _ := presets.Lookup("bash")
		return bash
	case p.Dialect == presets.Container:
		return p.containerShell()
	}
	return p.Descriptor
}

// configName is what an error calls the config.
func (p *plan) configName() string { return cmp.Or(p.cfg.Path, "the config") }

// label is what an error calls the preset or program.
func (p *plan) label() string {
	if len(p.req.Program) > 0 {
		return p.req.Program[0]
	}
	return p.name
}

// choose follows a request's name through the config to a descriptor.
func (m Machine) choose(cfg presets.Config, req Request) (*plan, error) {
	p := &plan{m: m, cfg: cfg, req: req, source: "builtin"}
	if len(req.Program) > 0 {
		if req.Preset != "" || req.Program[0] == "" {
			return nil, invalid("give either a preset or a program with its arguments")
		}
		p.source, p.Open = "", req.Program[1:]
		return p, nil
	}

	name := cmp.Or(req.Preset, cfg.DefaultShell, presets.Auto)
	if family, _, _ := strings.Cut(name, ":"); req.Preset == "" && (strings.ContainsAny(family, `/\`) || m.isAbs(name)) {
		p.custom.Executable, name = []string{name}, presets.Auto
	}
	family, target := p.followBases(name)
	p.picks = p.source != "custom" || family == presets.Auto
	if family == presets.Auto || family == "" && p.source == "custom" {
		if target != "" {
			return nil, fault.Errorf(ErrUnknownPreset, "%s takes no target: remove :%s", cmp.Or(p.name, family), target)
		}
		if err := p.chooseAuto(family == presets.Auto); err != nil {
			return nil, err
		}
	} else {
		if err := p.usePreset(family, target); err != nil {
			return nil, err
		}
		p.useStandIn()
	}
	p.applyCustomSettings()
	return p, p.checkExecutable()
}

// followBases merges the custom presets that a name leads through, and returns
// the built-in family at the end. It is empty if only an executable is given.
func (p *plan) followBases(name string) (family, target string) {
	family, target, _ = strings.Cut(name, ":")
	for seen := map[string]bool{}; !seen[family]; {
		custom, ok := p.cfg.Presets[family]
		if !ok {
			break
		}
		_, isBuiltin := presets.Lookup(family)
		if len(seen) == 0 && family != presets.Auto {
			p.name, p.replaces = name, family
		}
		seen[family], p.source = true, "custom"
		p.inherit(custom)
		switch {
		case custom.Base != "":
			base, baseTarget, _ := strings.Cut(custom.Base, ":")
			family, target = base, cmp.Or(target, baseTarget)
		case custom.Host != "":
			return sshFamily, custom.Host
		case !isBuiltin && family != presets.Auto:
			return "", target
		}
	}
	return family, target
}

// inherit fills in from a base what the presets before it left open.
func (p *plan) inherit(base presets.Custom) {
	c := &p.custom
	if len(c.Executable) == 0 {
		c.Executable = base.Executable
	}
	if c.Args == nil {
		c.Args = base.Args
	}
	p.inheritSSH(base)
	c.Cwd = cmp.Or(c.Cwd, base.Cwd)
	c.Encoding = cmp.Or(c.Encoding, base.Encoding)
	c.Shell = cmp.Or(c.Shell, base.Shell)
	c.RemoteDaemon = c.RemoteDaemon || base.RemoteDaemon
	c.Login = c.Login || base.Login
	c.PathPrefix = slices.Concat(c.PathPrefix, base.PathPrefix)
	env := map[string]string{}
	maps.Copy(env, base.Env)
	maps.Copy(env, c.Env)
	c.Env = env
}

// usePreset makes a built-in preset, with its target, the one that runs.
func (p *plan) usePreset(family, target string) error {
	if family == sshFamily {
		return p.useSSH(target)
	}
	d, ok := presets.Lookup(family)
	if !ok {
		return p.unknownPresetError(family)
	}
	p.Descriptor, p.subsystem, p.inner = d, "", nil
	p.name = cmp.Or(p.name, strings.TrimSuffix(family+":"+target, ":"))
	switch {
	case d.Subsystems != nil:
		return p.parseMSYS2(target)
	case d.Dialect == presets.WSL:
		distro, shell, _ := strings.Cut(target, "/")
		p.target = distro
		if shell != "" && !p.setInner(shell) {
			return fault.Errorf(ErrUnknownPreset, "wsl has no shell %q; use one of %s", shell, strings.Join(d.Shells, ", "))
		}
	case d.Dialect == presets.Container:
		p.target = target
	case target != "":
		return fault.Errorf(ErrUnknownPreset, "%s takes no target: remove :%s", family, target)
	}
	return nil
}

func (p *plan) setInner(shell string) bool {
	d, ok := presets.Lookup(shell)
	if !ok || !slices.Contains(p.Shells, shell) {
		return false
	}
	p.inner = &d
	return true
}

func (p *plan) unknownPresetError(name string) error {
	hint := "to run a program as it is, use the pty_open tool, or: ptyctl open -- " + name
	switch meant, known := p.m.presetForExecutable(name); {
	case known: // python3, Bash or /bin/bash
		hint = "did you mean " + meant.Name + "? Or " + hint
	case strings.Contains(name, "@") || slices.ContainsFunc(p.m.sshFindings(), func(f Finding) bool { return f.Name == "ssh:"+name }):
		hint = "for a host, use ssh:" + name
	case slices.ContainsFunc(p.m.terminals(p.cfg), func(t presets.Terminal) bool { return t.Name == name }):
		hint = "that is a terminal program, so use: ptyctl open --terminal " + name
	}
	// Without probing, and without custom presets, whose own errors would lead back here.
	names := []string{presets.Auto}
	for _, f := range p.m.builtinFindings(p.cfg) {
		if _, replaced := p.cfg.Presets[f.Name]; f.Usable && !replaced {
			if d, _ := presets.Lookup(f.Name); d.Dialect == presets.Container {
				f.Name += ":" + targetOf(d).placeholder
			}
			names = append(names, f.Name)
		}
	}
	names = append(names, slices.Sorted(maps.Keys(p.cfg.Presets))...)
	return fault.Errorf(ErrUnknownPreset, "unknown preset %q; these work here: %s; %s", name, strings.Join(names, ", "), hint)
}
