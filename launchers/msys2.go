package launchers

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// parseMSYS2 reads a target: SUBSYSTEM, SHELL or SUBSYSTEM/SHELL.
func (p *plan) parseMSYS2(target string) error {
	p.subsystem = strings.ToUpper(cmp.Or(p.cfg.MSYSSubsystem, presets.DefaultConfig().MSYSSubsystem))
	for part := range strings.SplitSeq(target, "/") {
		if _, ok := p.Subsystems[strings.ToUpper(part)]; ok {
			p.subsystem = strings.ToUpper(part)
		} else if part != "" && part != "bash" && !p.setInner(part) {
			return fault.Errorf(ErrUnknownPreset, "msys2 has no %q; its subsystems are %s, and its shells %s, as in msys2:mingw64/zsh", part,
				strings.ToLower(strings.Join(slices.Sorted(maps.Keys(p.Subsystems)), ", ")), strings.Join(p.Shells, ", "))
		}
	}
	return nil
}

// enterMSYS2 selects the subsystem, and returns its PATH prefix.
func (p *plan) enterMSYS2(env *environment, executable string) (prefix []string) {
	if p.loginShell != "" && p.Subsystems[env.get("MSYSTEM")] != nil {
		p.subsystem = env.get("MSYSTEM") // the user's own shell is in the user's own subsystem
	}
	env.set("MSYSTEM", p.subsystem)
	if len(p.custom.PathPrefix) > 0 {
		env.set("MSYS2_PATH_TYPE", "inherit") // or /etc/profile drops the user's prefix
	}
	for _, dir := range p.Subsystems[p.subsystem] {
		prefix = append(prefix, p.m.join(executable, `..\..\..`, dir))
	}
	return prefix
}

// maxCygwinArg is a little under the length at which the Cygwin runtime cuts an
// argument from a Windows program short, silently.
const maxCygwinArg = 8000

// buildCygwin sets the arguments of a shell in MSYS2, Git Bash or Cygwin, where
// /etc/profile makes the environment.
func (p *plan) buildCygwin(spec *spawn.Spec, env *environment) error {
	shell, isBash := p.shell(), p.inner == nil
	if p.req.Mode != OneShot {
		spec.Args = p.arguments(shell, p.req.Login || isBash || !p.req.skipsStartup())
		return nil
	}

	command := &spec.Args[len(spec.Args)-1]
	if len(*command) > maxCygwinArg {
		if shell.Dialect != presets.POSIX {
			return invalid("a command for %s is at most %d bytes; put it in a file", p.name, maxCygwinArg)
		}
		env.set("PTYCTL_COMMAND", *command)
		*command = `eval "unset PTYCTL_COMMAND; $PTYCTL_COMMAND"`
	}
	if isBash && !p.req.Login {
		*command = ". /etc/profile; " + *command // --login would read the user's files too
	} else if hasDrive(*command) {
		*command = " " + *command // or the runtime takes it for a path, with other rules for \
	}
	spec.RawArgs = cygwinLine(spec.Args)
	return nil
}

// cygwinLine quotes arguments for the Cygwin runtime. Unlike other Windows
// programs, it expands wildcards and single quotes outside double quotes, and
// takes every backslash inside them for an escape.
func cygwinLine(args []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = `"` + escape.Replace(arg) + `"`
	}
	return strings.Join(quoted, " ")
}
