package oneshot

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/presets"
)

var (
	//go:embed scripts/serve.sh
	servePOSIX string
	//go:embed scripts/serve.ps1
	servePowerShell string
)

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// A mark ends a command's output on both streams, followed by a space, the
// status and a newline. A shell gets it in halves, so that no trace of its
// commands and no list of its variables has it whole.
type mark [2]string

// A dialect is how one kind of shell is made to run commands from a pipe.
type dialect struct {
	greeting func(mark) string                   // sent once, and answered with a mark
	request  func(m mark, command string) string // sent for each command

	// quote makes a word of any text. Such words complete chdir, which gives up
	// the command if it fails, and setenv, which takes a name first.
	quote         func(string) string
	chdir, setenv string
}

func findDialect(name presets.Dialect) (dialect, bool) {
	switch name {
	case presets.POSIX:
		return dialect{greetPOSIX, requestPOSIX, quotePOSIX, "cd -- %s || exit", "export %s=%s"}, true
	case "fish":
		return dialect{greetWith(requestFish), requestFish, quoteFish, "cd %s; or exit", "set -gx -- %s %s"}, true
	case presets.CShell:
		return dialect{greetWith(requestCShell), requestCShell, quoteCShell, "cd %s", "setenv %s %s"}, true
	case presets.PowerShell:
		return dialect{
			greetPowerShell, requestPowerShell, quotePowerShell,
			"Set-Location -LiteralPath %s -ErrorAction Stop", "[Environment]::SetEnvironmentVariable('%s', %s)",
		}, true
	}
	return dialect{}, false
}

// script returns a line's command, after what sets its folder and variables.
func (d dialect) script(line Line) (string, error) {
	var script strings.Builder
	if line.Dir != "" {
		fmt.Fprintf(&script, d.chdir+"\n", d.quote(line.Dir))
	}
	for _, entry := range line.Env {
		key, value, _ := strings.Cut(entry, "=")
		if key == "" || strings.Trim(key, nameCharacters) != "" {
			return "", fault.Errorf(ErrInvalid, "%q cannot be set in a kept shell: a variable's name takes letters, digits and _", key)
		}
		fmt.Fprintf(&script, d.setenv+"\n", key, d.quote(value))
	}
	return script.String() + line.Text, nil
}

// greetWith greets with an empty command.
func greetWith(request func(mark, string) string) func(mark) string {
	return func(m mark) string { return request(m, "") }
}

func greetPOSIX(m mark) string { return strings.ReplaceAll(servePOSIX, "@MARK@", m[0]+" "+m[1]) }

func requestPOSIX(_ mark, command string) string {
	// The space keeps a leading dash from being read as an option of eval.
	return strings.ReplaceAll(quotePOSIX(" "+command), "\n", `'"$__ptyctl_nl"'`) + "\n"
}

func quotePOSIX(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// requestFish uses source, which an exit or an error ends in place of the shell,
// and which leaves the command a pipe at its end for input.
func requestFish(m mark, command string) string {
	const say = `builtin printf '%%s%%s %%d\n' %[2]s %[3]s $__ptyctl_status`
	return fmt.Sprintf(`builtin printf %%s %[1]s | builtin source; set -l __ptyctl_status $status; `+say+`; `+say+" >&2\n", quoteFish(command), m[0], m[1])
}

func quoteFish(s string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `'\n'`).Replace(s) + "'"
}

// requestCShell uses source for the same reasons, but tcsh needs a file for it.
// sh runs in the root folder, since it complains of one that was deleted.
func requestCShell(m mark, command string) string {
	return fmt.Sprintf(`set __ptyctl_file = "`+"`chdir /; /bin/sh -c 'command -p mktemp'`"+`"
/bin/cat >! $__ptyctl_file:q << '%[2]s'
/bin/rm -f $__ptyctl_file:q
%[1]s
'%[2]s'
source $__ptyctl_file:q < /dev/null
set __ptyctl_status = $status
(chdir /; /bin/sh -c 'for fd in 1 2; do echo "$1$2 $3" >&$fd; done' sh %[2]s %[3]s $__ptyctl_status)
`, command, m[0], m[1])
}

func quoteCShell(s string) string { return strings.ReplaceAll(quotePOSIX(s), "\n", "\\\n") }

// greetPowerShell is one line of ASCII, which is all that "-Command -" reads well.
func greetPowerShell(m mark) string {
	script := strings.ReplaceAll(servePowerShell, "@MARK@", "'"+m[0]+"', '"+m[1]+"'")
	return "Invoke-Expression " + strings.ReplaceAll("("+quotePowerShell(script)+" -replace '@NL@', \"`n\")", "\n", "@NL@") + "; exit 1\n"
}

func requestPowerShell(_ mark, command string) string {
	return base64.StdEncoding.EncodeToString([]byte(command)) + "\n"
}

// quotePowerShell doubles curly quotes too, which PowerShell takes for straight ones.
func quotePowerShell(s string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(s) + "'"
}
