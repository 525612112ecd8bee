package launchers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/presets"
)

// locate finds the plan's executable. The search is returned even on failure.
func (p *plan) locate(cwd string) (*search, error) {
	env := p.m.environment()
	if !p.Unconfinable {
		env.add(p.extraEnv())
		env.prepend("PATH", p.m.listSeparator(), p.pathPrefix())
	}
	s := &search{Machine: p.m, path: env.get("PATH"), probed: slices.Clone(p.passedOver)}
	config := cmp.Or(p.cfg.Path, "the config")

	switch {
	case p.isSSH():
		s.found, s.foundIn = sshFamily, "config"
	case len(p.req.Program) > 0:
		s.Dir = cwd
		return s, s.program(p.req.Program[0])
	case p.loginShell != "":
		s.try(p.loginShell, "SHELL")
	case len(p.custom.Executable) > 0:
		if err := p.checkIdentity(config); err != nil {
			return s, err
		}
		if !s.first(p.custom.Executable) {
			return s, fault.Errorf(ErrNotInstalled, "the executable that is set for %s is not there, or cannot be run: %s; correct it in %s",
				p.name, s.tried(), config)
		}
		s.foundIn = "config"
	case p.Subsystems != nil && p.cfg.MSYSRoot != "" && p.m.windows():
		if !s.first([]string{p.cfg.MSYSRoot + `\usr\bin\bash.exe`}) {
			return s, fault.Errorf(ErrNotInstalled, "msys_root is not an MSYS2 folder: %s; correct it in %s", s.tried(), config)
		}
		s.foundIn = "config"
	case len(p.On(p.m.OS)) == 0:
		if p.m.windows() {
			return s, fault.Errorf(ErrNotInstalled, "%s does not run on Windows itself; try wsl:DISTRO/%s", p.name, p.Name)
		}
		return s, fault.Errorf(ErrNotInstalled, "%s runs only on Windows", p.name)
	default:
		key := "presets." + cmp.Or(p.replaces, p.Name) + ".executable"
		if p.Subsystems != nil {
			key = "msys_root"
		}
		if s.marker = p.Marker; !s.first(p.On(p.m.OS)) {
			return s, fault.Errorf(ErrNotInstalled, "%s is not installed: %s; install it, or set %s in %s", p.name, s.tried(), key, config)
		}
	}

	if p.Subsystems != nil && p.inner != nil && programName(s.found) == "bash" {
		if !s.try(s.join(s.found, "..", p.inner.Name+".exe"), s.foundIn) {
			return s, fault.Errorf(ErrNotInstalled, "%s is not installed: %s; install it in MSYS2 with: pacman -S %s", p.name, s.tried(), p.inner.Name)
		}
	}
	return s, nil
}

// program finds a program by exactly the name that the user typed.
func (s *search) program(name string) error {
	file := s.abs(s.Dir, s.nativePath(name))
	if s.isBare(name) {
		s.note(name + " on PATH")
		hits := s.which(name)
		if len(hits) == 0 {
			return fault.Errorf(ErrNotInstalled, "%s is not installed: %s; install it, or give its path", name, s.tried())
		}
		file = hits[0]
	}
	switch {
	case s.try(file, ""):
		return nil
	case s.exists(file):
		return fault.Errorf(ErrNotInstalled, "%s is not an executable file; make it one, or run it with its interpreter", file)
	}
	return fault.Errorf(ErrNotInstalled, "the program %s does not exist", file)
}

// checkIdentity refuses a configured executable that is plainly another
// program, which would be started with this one's arguments.
func (p *plan) checkIdentity(config string) error {
	for _, candidate := range p.custom.Executable {
		other, claimed := p.m.claimant(candidate)
		switch {
		case p.m.windows() && isWSLLauncher(candidate):
			return fault.Errorf(presets.ErrInvalidConfig, `%s: the executable of %s is %s, which only starts WSL; use base = "wsl" instead`,
				config, p.name, candidate)
		case programName(candidate) == "git-bash":
			return fault.Errorf(presets.ErrInvalidConfig, `%s: the executable of %s is %s, which opens a window; use bin\bash.exe in that folder`,
				config, p.name, candidate)
		case claimed && p.Name != "" && !claims(p.Descriptor, candidate) && !claims(p.shell(), candidate):
			return fault.Errorf(presets.ErrInvalidConfig, "%s: the executable of %s is %s, which is %s and not %s; correct it, or set base = %q",
				config, p.name, candidate, other.Name, p.Name, other.Name)
		}
	}
	return nil
}

func claims(d presets.Descriptor, executable string) bool {
	name := programName(executable)
	return slices.ContainsFunc(slices.Concat(d.Unix, d.Windows), func(place string) bool { return programName(place) == name })
}

// claimant returns the built-in preset that an executable's name belongs to.
// Of several, it is the one that fits this machine and this file best.
func (m Machine) claimant(executable string) (best presets.Descriptor, ok bool) {
	bestFit := 0
	for _, d := range presets.Builtin() {
		fit := 2
		switch {
		case !claims(d, executable):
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

// overrode reports whether a custom preset hides a built-in one that is installed.
func (p *plan) overrode() bool {
	if _, isBuiltin := presets.Lookup(p.replaces); !isBuiltin {
		return false
	}
	plain := p.cfg
	plain.Presets = nil
	return p.m.find(plain, p.replaces).Executable != ""
}

// extraEnv returns the variables that the user asked for, as KEY=VALUE.
func (p *plan) extraEnv() []string {
	var entries []string
	for key, value := range p.custom.Env {
		if !p.Unconfinable {
			value = p.m.expandHome(value)
		}
		entries = append(entries, key+"="+value)
	}
	slices.Sort(entries)
	return append(entries, p.req.Env...)
}

func (p *plan) pathPrefix() (dirs []string) {
	s := search{Machine: p.m, path: p.m.getenv("PATH")}
	for _, prefix := range p.custom.PathPrefix {
		paths, _ := s.expand(strings.TrimSpace(prefix))
		for _, dir := range paths {
			dirs = append(dirs, p.m.abs(p.m.Dir, p.m.nativePath(dir)))
		}
	}
	return dirs
}
