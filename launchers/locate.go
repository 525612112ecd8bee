package launchers

import (
	"cmp"
	"slices"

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
	s := &search{Machine: p.m, path: env.get("PATH"), probed: slices.Clone(p.probedBefore)}
	config := p.configName()

	switch {
	case p.isSSH():
		s.found, s.foundIn = sshFamily, "config"
	case len(p.req.Program) > 0:
		s.Dir = cwd
		return s, s.findProgram(p.req.Program[0])
	case p.loginShell != "":
		s.try(p.loginShell, "SHELL")
	case len(p.custom.Executable) > 0:
		if !s.findFirst(p.custom.Executable) {
			return s, fault.Errorf(ErrNotInstalled, "the executable that is set for %s is not there, or cannot be run: %s; correct it in %s",
				p.name, s.describeFailure(), config)
		}
		s.foundIn = "config"
	case p.Subsystems != nil && p.cfg.MSYSRoot != "" && p.m.windows():
		if !s.findFirst([]string{p.cfg.MSYSRoot + `\usr\bin\bash.exe`}) {
			return s, fault.Errorf(ErrNotInstalled, "msys_root is not an MSYS2 folder: %s; correct it in %s", s.describeFailure(), config)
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
		if s.marker = p.Marker; !s.findFirst(p.On(p.m.OS)) {
			return s, fault.Errorf(ErrNotInstalled, "%s is not installed: %s; install it, or set %s in %s", p.name, s.describeFailure(), key, config)
		}
	}

	if p.Subsystems != nil && p.inner != nil && programName(s.found) == "bash" {
		if !s.try(s.join(s.found, "..", p.inner.Name+".exe"), s.foundIn) {
			return s, fault.Errorf(ErrNotInstalled, "%s is not installed: %s; install it in MSYS2 with: pacman -S %s", p.name, s.describeFailure(), p.inner.Name)
		}
	}
	return s, nil
}

// findProgram finds a program by exactly the name that the user typed.
func (s *search) findProgram(name string) error {
	file := s.abs(s.Dir, s.nativePath(name))
	if s.isBare(name) {
		s.record(name + " on PATH")
		hits := s.which(name)
		if len(hits) == 0 {
			return fault.Errorf(ErrNotInstalled, "%s is not installed: %s; install it, or give its path", name, s.describeFailure())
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

// overrode reports whether a custom preset hides a built-in one that is installed.
func (p *plan) overrode() bool {
	if _, isBuiltin := presets.Lookup(p.replaces); !isBuiltin {
		return false
	}
	plain := p.cfg
	plain.Presets = nil
	return p.m.find(plain, p.replaces).Executable != ""
}
