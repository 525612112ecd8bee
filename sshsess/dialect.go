package sshsess

import (
	"fmt"
	"slices"
	"strings"
)

// abandon ends any shell at once. After exit, csh would still run the rest of the line.
const abandon = "exit 1 || exec /bin/sh -c 'exit 1'"

// A dialect is a family of login shells. Its commands can be parsed by the others too,
// so that one line can carry all three.
type dialect struct {
	names string // a pattern for sh, which the shells' names match

	// probe is two words that are equal only by this dialect's rules for quotes.
	// $SHELL would not do, since a start-up file may change it.
	probe [2]string

	newline string // inside single quotes

	// Formats: setenv takes a name and a word, and the others a name.
	setenv, unsetenv, variable string
}

func posix() dialect {
	return dialect{
		names: "sh | ash | dash | bash | bash[-0-9]* | zsh | zsh[-0-9]* | *ksh | ksh[0-9]* | yash", probe: [2]string{`'\!\\'`, `\\\!\\\\`},
		newline: `'"$__ptyctl_nl"'`, setenv: "export %s=%s", unsetenv: "unset %s", variable: `"$%s"`,
	}
}

func fish() dialect {
	return dialect{
		names: "fish | fish[-0-9]*", probe: [2]string{`'\!\\'`, `\\\!\\`},
		newline: `'\n'`, setenv: "set -gx %s %s", unsetenv: "set -e %s", variable: `"$%s"`,
	}
}

func csh() dialect {
	return dialect{
		names: "*csh", probe: [2]string{`'\!'`, `\!`},
		newline: "\\\n", setenv: "setenv %s %s", unsetenv: "unsetenv %s", variable: "$%s:q",
	}
}

// dialects has csh last, since it looks for test on a PATH that its commands may change.
func dialects() []dialect { return []dialect{posix(), fish(), csh()} }

// word makes any text one word.
func (d dialect) word(text string) string {
	return strings.ReplaceAll(anyShellWord(text), "\n", d.newline)
}

// inAnyShell returns a line that runs the steps of whichever dialect reads it, and
// orElse if one of them fails.
func inAnyShell(steps func(dialect) []string, orElse string) string {
	if same := steps(posix()); slices.Equal(same, steps(csh())) {
		return strings.Join(same, " && ") + " || " + orElse + "; "
	}
	var line strings.Builder
	for _, d := range dialects() {
		all := strings.Join(steps(d), " && ")
		if d == posix() && strings.Contains(all, d.newline) { // csh cannot parse a quoted newline as sh writes it.
			all = `eval '__ptyctl_nl=$(echo; echo .); __ptyctl_nl=${__ptyctl_nl%.}' && ` + all + " && unset __ptyctl_nl"
		}
		fmt.Fprintf(&line, "test %[1]s = %[2]s && %[3]s || test %[1]s != %[2]s || %[4]s; ", d.probe[0], d.probe[1], all, orElse)
	}
	return line.String()
}

// evaluated returns a command that runs a line from inAnyShell, and that nu and elvish can
// parse too. They run nothing unless they can parse all.
func evaluated(line string) string {
	// csh drops one backslash before a newline, and only its steps have those.
	return "eval '" + strings.NewReplacer("\\\n", "\\\\\n", `'`, `'"'"'`, `\`, `'\\'`, `!`, `'\!'`).Replace(line) + "'; "
}

// inNoDialect returns a command that replaces nu or elvish with sh running a script. A backslash
// escapes no quote for those two, so they see commands where every dialect sees one word.
func inNoDialect(script string) string {
	word := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(escapeForPrintf(script))
	return `test \''; exec sh -c "eval \"$(printf %b \"$1\")\"" sh "` + word + `" '\'; `
}

// anyShellWord makes a line of text one word for sh, fish and tcsh alike.
func anyShellWord(text string) string {
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`, `!`, `'\!'`).Replace(text) + "'"
}
