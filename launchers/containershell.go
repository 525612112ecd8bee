package launchers

import (
	"cmp"
	"path"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/presets"
)

// namedShell returns the shell that was asked for inside a container, if any.
func (p *plan) namedShell() string { return cmp.Or(p.req.SSH.Shell, p.custom.Shell) }

// containerShell returns the descriptor of the named shell, or else of sh. Its Name is empty
// for a shell that ptyctl does not know.
func (p *plan) containerShell() presets.Descriptor {
	name := path.Base(cmp.Or(p.namedShell(), "sh"))
	if name == "ash" {
		name = "sh"
	}
	if d, _ := presets.Lookup(name); d.Group == "shell" && d.Unix != nil {
		return d
	}
	return presets.Descriptor{}
}

func (p *plan) checkContainerShell() error {
	switch {
	case p.Dialect != presets.Container && p.custom.Shell != "":
		return fault.Errorf(presets.ErrInvalidConfig, "%s: %s has a shell, which only a container takes; use base or executable", p.configName(), p.name)
	case p.Dialect == presets.Container && p.containerShell().Name == "":
		return invalid("ptyctl does not know the shell %q; name one such as bash, zsh, fish or sh", p.namedShell())
	}
	return nil
}

// interactiveShells returns the value for Container.Shells.
func (p *plan) interactiveShells() map[presets.Hook][]string {
	if p.req.Mode != Interactive {
		return nil
	}
	shells := map[presets.Hook][]string{p.shell().Hook: p.arguments(p.shell(), p.req.Login)}
	if bash, _ := presets.Lookup("bash"); p.namedShell() == "" {
		shells[bash.Hook] = p.arguments(bash, p.req.Login)
	}
	return shells
}

// chooseShellScript returns sh commands that leave the path of the container's shell, and its
// arguments, in "$@".
func (p *plan) chooseShellScript() string {
	name := posixLine([]string{cmp.Or(p.namedShell(), "sh")})
	script := `set -- "$(command -v ` + name + `)" ` + posixLine(p.arguments(p.shell(), p.req.Login)) + "\n"
	if p.namedShell() != "" {
		script += `[ -n "$1" ] || { printf 'the shell %s is not installed there\n' ` + name + " >&2; exit 127; }\n"
	} else { // Bash takes the arguments of sh after its own, so a command is written only once.
		var options []string
		if bash, _ := presets.Lookup("bash"); p.req.skipsStartup() {
			options = bash.Clean
		}
		script += `if command -v bash >/dev/null; then shift; set -- "$(command -v bash)" ` + posixLine(options) + ` "$@"; fi` + "\n"
	}
	if p.req.skipsStartup() {
		script += "unset BASH_ENV ENV\n"
	}
	return script
}
