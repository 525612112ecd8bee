package launchers

import (
	"crypto/rand"
	"slices"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/spawn"
)

func (p *plan) checkContainer() error {
	switch {
	case p.req.Mode == Version:
	case p.target == "":
		return invalid("%s needs an image, as in %s:alpine", p.name, p.name)
	case p.target[0] == '-' || strings.ContainsFunc(p.target, unicode.IsSpace):
		return invalid("%q is not an image's name; list them with: ptyctl presets", p.target)
	case len(p.custom.PathPrefix) > 0:
		return invalid("path_prefix does not reach inside a container; set env.PATH in %s instead", p.name)
	}
	return nil
}

func (p *plan) buildContainer(l *Launch) {
	env := p.m.environment()
	l.Spec.Dir, l.Spec.Env = p.m.hostDir(), env.entries
	if p.req.Mode == Version {
		l.Spec.Args = slices.Clone(p.Version)
		return
	}

	// Killing the engine's client leaves the container running, so it gets a
	// name by which it can be removed.
	name := "ptyctl-" + strings.ToLower(rand.Text()[:12])
	l.Cleanup = &spawn.Spec{
		Executable: l.Spec.Executable,
		Args:       slices.Concat(p.Remove, []string{name}),
		Env:        p.m.environment().entries,
	}

	args := []string{"run", "--rm", "--name", name, "-i"}
	if p.req.Mode == Interactive {
		args = append(args, "-t", "--detach-keys=") // or podman keeps Ctrl-P for itself
	}
	if l.Cwd != "" {
		args = append(args, "-w", l.Cwd)
	}
	for _, entry := range p.extraEnv() {
		// A value stays off the command line, where others could read it, unless
		// it would change the engine's own PATH, HOME or the like.
		key, value, _ := strings.Cut(entry, "=")
		if own := p.m.getenv(key); own == "" || own == value {
			env.set(key, value)
			entry = key
		}
		args = append(args, "-e", entry)
	}
	shell := p.shell()
	l.Spec.Args = slices.Concat(args, p.custom.Args, []string{p.target, shell.Name}, p.arguments(shell, p.req.Login))
	l.Spec.Env = env.entries
}
