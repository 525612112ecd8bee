package launchers

import (
	"bufio"
	"crypto/rand"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// A Container is the container or pod of a launch. Killing the engine's client ends
// nothing inside, so whoever runs the launch has to see to that.
type Container struct {
	Engine string // "podman", "docker" or "kubectl"

	// Control starts a sh in the container that reads a pipe.
	Control spawn.Spec

	// Setup is sh commands that leave the shell and its arguments in "$@", or exit with a
	// message. The last argument of the launch's Spec is a script: these, then exec "$@".
	// In a container that was running already, they also read the launch's Stdin.
	// With a Daemon it is empty.
	Setup string

	// Shells has, for an Interactive launch, the arguments of each kind of shell that
	// Setup may choose. Of two, one is bash.
	Shells map[presets.Hook][]string
}

// A targetKind says what follows the colon in a container preset.
type targetKind struct {
	noun, plural, placeholder, example string

	list []string // the engine's arguments that list them; nil for a cluster, which no scan dials
}

func targetOf(d presets.Descriptor) targetKind {
	switch {
	case d.Name == kubeFamily:
		return targetKind{"a pod", "pods", "POD", "[NAMESPACE/]POD[/CONTAINER]", nil}
	case enters(d):
		return targetKind{"a running container", "containers", "NAME", "NAME", []string{"ps", "--format", "{{.Names}}"}}
	}
	return targetKind{"an image", "images", "IMAGE", "alpine", []string{"images", "--format", "{{.Repository}}:{{.Tag}}"}}
}

func (k targetKind) needed(preset string) string {
	return "needs " + k.noun + ", as in " + preset + ":" + k.example
}

func (p *plan) checkContainer() error {
	switch kind := targetOf(p.Descriptor); {
	case p.req.Mode == Version:
	case p.target == "":
		return invalid("%s %s", p.name, kind.needed(p.name))
	case len(p.custom.PathPrefix) > 0:
		return invalid("path_prefix does not reach inside a container; set env.PATH in %s instead", p.name)
	case p.Name == kubeFamily:
		if _, ok := parsePod(p.target); !ok {
			return invalid("%q does not name a pod; write POD, NAMESPACE/POD, NAMESPACE/POD/CONTAINER or /POD/CONTAINER", p.target)
		}
	case p.target[0] == '-' || strings.ContainsFunc(p.target, unicode.IsSpace):
		return invalid("%q is not %s's name; list them with: ptyctl presets", p.target, kind.noun)
	}
	return nil
}

func (p *plan) buildContainer(l *Launch) (err error) {
	l.Spec.Dir, l.Spec.Env = p.m.hostDir(), p.m.environment().entries
	if p.req.Mode == Version {
		l.Spec.Args = slices.Clone(p.Version)
		return nil
	}
	l.Container = &Container{Engine: p.Unix[0], Control: l.Spec, Setup: p.chooseShellScript(), Shells: p.interactiveShells()}
	if enters(p.Descriptor) {
		err = p.buildExec(l)
	} else {
		err = p.buildRun(l)
	}
	l.Spec.Args = append(l.Spec.Args, "sh", "-c", l.Container.Setup+`exec "$@"`)
	return err
}

func (p *plan) onTerminal() bool { return p.req.Mode == Interactive || p.req.OnTerminal }

// buildRun gives a launch that starts a container its arguments, up to the command.
func (p *plan) buildRun(l *Launch) error {
	// Killing the engine's client leaves the container running, so it gets a
	// name by which it can be removed.
	name := "ptyctl-" + strings.ToLower(rand.Text()[:12])
	l.Cleanup = &spawn.Spec{
		Executable: l.Spec.Executable,
		Args:       slices.Concat(p.Remove, []string{name}),
		Env:        p.m.environment().entries,
	}
	l.Container.Control.Args = []string{"exec", "-i", name, "sh"}

	// The image's entry point would get the shell as its arguments. One in the preset's
	// args comes later, and wins.
	args := []string{"run", "--rm", "--name", name, "--entrypoint=", "-i"}
	if p.onTerminal() {
		args = append(args, "-t", "--detach-keys="+p.detachKeys())
	}
	if l.Cwd != "" {
		args = append(args, "-w", l.Cwd)
	}
	options, err := p.containerEnv(l)
	l.Spec.Args = slices.Concat(args, options, p.custom.Args, []string{p.target})
	return err
}

// detachKeys replaces the engines' Ctrl-P Ctrl-Q, for which they hold back every Ctrl-P.
// Podman takes an empty value as none, but Docker as its default. So Docker gets keys that
// nobody types, and holds back only a NUL, until the next key.
func (p *plan) detachKeys() string {
	if strings.HasPrefix(p.Name, "podman") {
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
