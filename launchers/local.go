package launchers

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/ptyctl/ptyctl/presets"
)

// skipsStartup reports whether the user's start-up files stay unread.
func (r Request) skipsStartup() bool { return r.Clean || r.Mode != Interactive && !r.Login }

// arguments returns a shell's arguments for the request, with the command last
// if there is one.
func (p *plan) arguments(shell presets.Descriptor, login bool) []string {
	args := slices.Clone(shell.Lead)
	if login {
		args = append(args, shell.Login...)
	}
	if p.req.skipsStartup() {
		args = append(args, shell.Clean...)
	}
	switch {
	case p.req.Mode == Version:
		return slices.Clone(shell.Version)
	case p.req.Mode == Pipe:
		return append(args, shell.Pipe...)
	case p.req.Mode == OneShot:
		return append(append(args, shell.Run...), script(shell.Dialect, p.req.Command))
	case p.custom.Args != nil && p.Dialect != presets.Container:
		return append(args, p.custom.Args...)
	}
	return append(args, shell.Open...)
}

// cshLiteral keeps tcsh from taking ! for history, as it does even in quotes
// and in scripts.
const cshLiteral = "set histchars = ''\n"

// script returns the argument that makes a dialect run a command.
func script(dialect presets.Dialect, command string) string {
	switch {
	case dialect == presets.PowerShell:
		return powerShellScript(command)
	case dialect == presets.CShell:
		return cshLiteral + command
	case dialect == presets.Cmd:
		return strings.TrimSpace(command)
	case dialect != presets.Python && strings.IndexAny(command, "-+") == 0:
		return " " + command // or it is read as an option
	case dialect != presets.Python && command == "":
		return " "
	}
	return command
}

// buildLocal completes the launch of a program that runs on the machine itself.
func (p *plan) buildLocal(l *Launch) error {
	shell, env, spec := p.shell(), p.m.environment(), &l.Spec
	if l.Dialect = shell.Dialect; p.req.Mode == Interactive {
		l.Hook = shell.Hook
	}
	if !p.m.windows() {
		env.set("PWD", spec.Dir)
	}
	if p.m.windows() && programName(spec.Executable) == "powershell" {
		p.m.dropPwshModules(env)
	}
	env.apply(p.Env)
	if p.req.skipsStartup() {
		env.apply(shell.CleanEnv)
	}
	prefix := p.pathPrefix()
	if p.Subsystems != nil {
		prefix = append(prefix, p.enterMSYS2(env, spec.Executable)...)
	}
	env.add(p.extraEnv())
	env.prepend("PATH", p.m.listSeparator(), prefix)
	if p.req.Login && l.Hook != "" && len(prefix) > 0 && !p.m.windows() { // Login files may reset PATH, so the hook puts it back.
		env.set("PTYCTL_PATH_PREFIX", strings.Join(prefix, ":"))
	}

	spec.Args = p.arguments(shell, p.req.Login)
	var err error
	switch last := len(spec.Args) - 1; {
	case p.Cygwin:
		err = p.buildCygwin(spec, env)
	case p.req.Mode != OneShot:
	case p.Dialect == presets.Cmd:
		// With /s, cmd removes the outer quotes and leaves the rest as it is.
		spec.RawArgs = strings.Join(spec.Args[:last], " ") + ` "` + spec.Args[last] + `"`
	case p.Dialect == presets.CScript:
		err = p.m.writeTemp(l, "ptyctl-*.js", asciiJScript(p.req.Command))
		spec.Args[last] = l.TempFile
	}
	spec.Env = env.entries
	return err
}

// asciiJScript escapes what is not ASCII, since cscript reads a file in the
// system's code page.
func asciiJScript(code string) (ascii []byte) {
	escaped := false // a backslash has just begun an escape
	for _, unit := range utf16.Encode([]rune(code)) {
		switch {
		case unit <= unicode.MaxASCII:
			ascii = append(ascii, byte(unit))
		case escaped:
			ascii = fmt.Appendf(ascii, "u%04x", unit)
		default:
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
		escaped = unit == '\\' && !escaped
	}
	return ascii
}
