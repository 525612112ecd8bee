package launchers

import (
	"bufio"
	"crypto/rand"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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

func (p *plan) buildContainer(l *Launch) error {
	l.Spec.Dir, l.Spec.Env = p.m.hostDir(), p.m.environment().entries
	if p.req.Mode == Version {
		l.Spec.Args = slices.Clone(p.Version)
		return nil
	}

	// Killing the engine's client leaves the container running, so it gets a
	// name by which it can be removed.
	name := "ptyctl-" + strings.ToLower(rand.Text()[:12])
	l.Cleanup = &spawn.Spec{
		Executable: l.Spec.Executable,
		Args:       slices.Concat(p.Remove, []string{name}),
		Env:        p.m.environment().entries,
	}

	// The image's entry point would get the shell as its arguments. One in the preset's
	// args comes later, and wins.
	args := []string{"run", "--rm", "--name", name, "--entrypoint=", "-i"}
	if p.req.Mode == Interactive {
		args = append(args, "-t", "--detach-keys="+p.detachKeys())
	}
	if l.Cwd != "" {
		args = append(args, "-w", l.Cwd)
	}
	options, err := p.containerEnv(l)
	shell := p.shell()
	l.Spec.Args = slices.Concat(args, options, p.custom.Args, []string{p.target, shell.Name}, p.arguments(shell, p.req.Login))
	return err
}

// detachKeys replaces the engines' Ctrl-P Ctrl-Q, for which they hold back every Ctrl-P.
// Podman takes an empty value as none, but Docker as its default. So Docker gets keys that
// nobody types, and holds back only a NUL, until the next key.
func (p *plan) detachKeys() string {
	if p.Name == "podman" {
		return ""
	}
	return "ctrl-@,ctrl-^,ctrl-_,ctrl-],ctrl-@,ctrl-_,ctrl-^,ctrl-]"
}

// containerEnv returns the options that set the container's variables. They go in
// a file where they can: on the command line others could read them, and in the
// engine's own environment one such as DOCKER_HOST would affect the engine itself.
func (p *plan) containerEnv(l *Launch) (options []string, err error) {
	var env environment
	for _, entry := range p.extraEnv() {
		key, value, _ := strings.Cut(entry, "=")
		env.set(key, value)
	}
	var file []byte
	for _, entry := range env.entries {
		if entry[0] == '#' || strings.ContainsAny(entry, "\r\n") || len(entry) >= bufio.MaxScanTokenSize || !utf8.ValidString(entry) {
			options = append(options, "-e", entry)
		} else {
			file = append(file, entry+"\n"...)
		}
	}
	if file != nil {
		err = p.m.writeTemp(l, "ptyctl-*.env", file)
		options = append(options, "--env-file", l.TempFile)
	}
	return options, err
}
