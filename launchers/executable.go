package launchers

import (
	"slices"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/presets"
)

// checkExecutable refuses a configured executable that is plainly another
// program, which would be started with this one's arguments.
func (p *plan) checkExecutable() error {
	if p.isSSH() {
		return nil // the executable is the far side's
	}
	config := p.configName()
	for _, candidate := range p.custom.Executable {
		other, known := p.m.presetForExecutable(candidate)
		switch {
		case p.m.windows() && isWSLLauncher(candidate):
			return fault.Errorf(presets.ErrInvalidConfig, `%s: the executable of %s is %s, which only starts WSL; use base = "wsl" instead`,
				config, p.name, candidate)
		case programName(candidate) == "git-bash":
			return fault.Errorf(presets.ErrInvalidConfig, `%s: the executable of %s is %s, which opens a window; use bin\bash.exe in that folder`,
				config, p.name, candidate)
		case known && p.Name != "" && !hasExecutableName(p.Descriptor, candidate) && !hasExecutableName(p.shell(), candidate):
			return fault.Errorf(presets.ErrInvalidConfig, "%s: the executable of %s is %s, which is %s and not %s; correct it, or set base = %q",
				config, p.name, candidate, other.Name, p.Name, other.Name)
		}
	}
	return nil
}

// hasExecutableName reports whether an executable has the name of one of a preset's places.
func hasExecutableName(d presets.Descriptor, executable string) bool {
	name := programName(executable)
	return slices.ContainsFunc(slices.Concat(d.Unix, d.Windows), func(place string) bool { return programName(place) == name })
}

// presetForExecutable returns the built-in preset that an executable's name belongs to.
// Of several, it is the one that fits this machine and this file best.
func (m Machine) presetForExecutable(executable string) (best presets.Descriptor, ok bool) {
	bestFit := 0
	for _, d := range presets.Builtin() {
		fit := 2
		switch {
		case !hasExecutableName(d, executable), enters(d): // kubectl by itself is a program like any other
			continue
		case len(d.On(m.OS)) == 0:
			fit = 1
		case d.Marker != "" && m.exists(m.join(executable, "..", d.Marker)):
			fit = 3
		case d.Marker != "":
			fit = 1
		}
		if fit > bestFit {
			best, bestFit = d, fit
		}
	}
	return best, bestFit > 0
}
