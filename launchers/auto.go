package launchers

import (
	"cmp"
	"strings"

	"github.com/ptyctl/ptyctl/presets"
)

// Default returns the name of the preset that a Request with none gets.
func (m Machine) Default(cfg presets.Config) string {
	p, err := m.choose(cfg, Request{})
	if err != nil {
		return cfg.DefaultShell
	}
	return p.name
}

// useStandIn gives a Unix shell's name its meaning on Windows: the same shell
// in the first environment that has it.
func (p *plan) useStandIn() {
	if !p.m.windows() || len(p.custom.Executable) > 0 || len(p.StandIns) == 0 {
		return
	}
	if hit, err := p.locate(p.m.Dir); err != nil {
		p.probedBefore = hit.probed
		p.useFirstInstalled(p.StandIns)
	}
}

// useFirstInstalled uses the first of the built-in presets that is installed or
// has an executable in the config, or else the last, which then fails with every
// place that was tried.
func (p *plan) useFirstInstalled(names []string) {
	asked := p.name
	for _, name := range names {
		if p.replaces == "" {
			p.name = ""
		}
		family, target, _ := strings.Cut(name, ":")
		if p.usePreset(family, target) != nil {
			continue
		}
		hit, err := p.locate(p.m.Dir)
		if err == nil || p.picks && len(p.cfg.Presets[family].Executable) > 0 {
			return
		}
		p.probedBefore = hit.probed
	}
	p.name = cmp.Or(asked, p.name)
}

// chooseAuto lets an executable's name pick the preset: the configured executable,
// or else the user's own shell. isShell says whether one that matches no preset is
// still known to be a shell.
func (p *plan) chooseAuto(isShell bool) error {
	executable := p.m.loginShell()
	switch {
	case len(p.custom.Executable) > 0:
		hit, _ := p.locate(p.m.Dir) // Resolve reports a failure later
		executable = cmp.Or(hit.found, p.custom.Executable[0])
	case executable != "":
		p.loginShell = executable
	case p.m.windows():
		p.useFirstInstalled([]string{"pwsh", "powershell", "cmd"})
		return nil
	default:
		p.useFirstInstalled([]string{"bash", "zsh", "sh"})
		return nil
	}

	if d, ok := p.m.presetForExecutable(executable); ok {
		return p.usePreset(d.Name, "")
	}
	p.name = cmp.Or(p.name, presets.Auto)
	if isShell {
		p.Descriptor = presets.Descriptor{Hook: presets.HookPlain, Login: []string{"-l"}, Run: []string{"-c"}}
	}
	return nil
}

// loginShell returns the caller's $SHELL, if that is a shell that exists. On
// Windows it is set inside MSYS2, Git Bash and Cygwin.
func (m Machine) loginShell() string {
	shell := m.getenv("SHELL")
	if name := programName(shell); !m.isAbs(shell) || name == "nologin" || name == "false" {
		return ""
	}
	if m.windows() {
		// Git Bash names usr\bin\bash.exe, but is started through bin\bash.exe.
		if outer := m.join(shell, `..\..\..\bin\bash.exe`); m.exists(m.join(outer, `..\..\cmd\git.exe`)) {
			shell = outer
		}
	}
	return m.executable(m.join(shell))
}

// applyCustomSettings applies the user's settings for a preset that was picked rather
// than named, so that [presets.bash] also holds when auto means bash.
func (p *plan) applyCustomSettings() {
	custom, ok := p.cfg.Presets[p.Name]
	if !ok || !p.picks || custom.Base != "" && custom.Base != p.Name {
		return
	}
	if p.inherit(custom); len(custom.Executable) > 0 {
		p.loginShell = ""
	}
	p.source, p.replaces = "custom", cmp.Or(p.replaces, p.Name)
}
