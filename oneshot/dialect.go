package oneshot

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/shquote"
	"github.com/ptyctl/ptyctl/presets"
)

var (
	//go:embed scripts/serve.sh
	servePOSIX string
	//go:embed scripts/serve.ps1
	servePowerShell string
)

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// A delimiter ends a command's output on both streams, followed by a space, the
// status and a newline. A shell gets it in two halves, so that neither a trace of
// its commands nor a list of its variables prints it whole.
type delimiter [2]string

// A dialect is how one kind of shell is made to run commands from a pipe.
type dialect struct {
	startup func(delimiter) string                       // sent once, and answered with a delimiter
	request func(delim delimiter, command string) string // sent for each command

	// quote makes any text one shell word. chdir and setenv are formats for such words: chdir
	// takes a folder, and abandons the command if it fails; setenv takes a name and a value.
	quote         func(string) string
	chdir, setenv string
}

func findDialect(name presets.Dialect) (dialect, bool) {
	switch name {
	case presets.POSIX:
		return dialect{startupPOSIX, requestPOSIX, shquote.POSIX, "cd -- %s || exit", "export %s=%s"}, true
	case "fish":
		return dialect{emptyRequest(requestFish), requestFish, quoteFish, "cd %s; or exit", "set -gx -- %s %s"}, true
	case presets.CShell:
		return dialect{emptyRequest(requestCShell), requestCShell, quoteCShell, "cd %s", "setenv %s %s"}, true
	case presets.PowerShell:
		return dialect{
			startupPowerShell, requestPowerShell, quotePowerShell,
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

// emptyRequest returns a start-up script that only runs an empty command.
func emptyRequest(request func(delimiter, string) string) func(delimiter) string {
	return func(delim delimiter) string { return request(delim, "") }
}

func startupPOSIX(delim delimiter) string {
	return strings.ReplaceAll(servePOSIX, "@DELIMITER@", delim[0]+" "+delim[1])
}

func requestPOSIX(_ delimiter, command string) string {
	// The space keeps a leading dash from being read as an option of eval.
	return strings.ReplaceAll(shquote.POSIX(" "+command), "\n", `'"$__ptyctl_nl"'`) + "\n"
}

// requestFish runs the command with source, so that an exit or an error ends only
// that and not the shell, and the command's stdin is a pipe at EOF.
func requestFish(delim delimiter, command string) string {
	const say = `builtin printf '%%s%%s %%d\n' %[2]s %[3]s $__ptyctl_status`
	return fmt.Sprintf(`builtin printf %%s %[1]s | builtin source; set -l __ptyctl_status $status; `+say+`; `+say+" >&2\n", quoteFish(command), delim[0], delim[1])
}

// quoteFish keeps a text on one line.
func quoteFish(s string) string { return strings.ReplaceAll(shquote.Fish(s), "\n", `'\n'`) }

// requestCShell uses source for the same reasons, but tcsh needs a file for it.
// sh runs in the root folder, since it complains of one that was deleted.
func requestCShell(delim delimiter, command string) string {
	return fmt.Sprintf(`set __ptyctl_file = "`+"`chdir /; /bin/sh -c 'command -p mktemp'`"+`"
/bin/cat >! $__ptyctl_file:q << '%[2]s'
/bin/rm -f $__ptyctl_file:q
%[1]s
'%[2]s'
source $__ptyctl_file:q < /dev/null
set __ptyctl_status = $status
(chdir /; /bin/sh -c 'for fd in 1 2; do echo "$1$2 $3" >&$fd; done' sh %[2]s %[3]s $__ptyctl_status)
`, command, delim[0], delim[1])
}

func quoteCShell(s string) string { return strings.ReplaceAll(shquote.POSIX(s), "\n", "\\\n") }

// startupPowerShell is one line of ASCII, which is all that "-Command -" reads well.
func startupPowerShell(delim delimiter) string {
	script := strings.ReplaceAll(servePowerShell, "@DELIMITER@", "'"+delim[0]+"', '"+delim[1]+"'")
	return "Invoke-Expression " + strings.ReplaceAll("("+quotePowerShell(script)+" -replace '@NL@', \"`n\")", "\n", "@NL@") + "; exit 1\n"
}

func requestPowerShell(_ delimiter, command string) string {
	return base64.StdEncoding.EncodeToString([]byte(command)) + "\n"
}

// quotePowerShell doubles curly quotes too, which PowerShell takes for straight ones.
func quotePowerShell(s string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(s) + "'"
}
