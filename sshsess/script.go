package sshsess

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/sshsess/internal/sshconn"
)

const (
	// maxCommand is the longest argument that Linux passes to a shell.
	maxCommand = 128<<10 - 1

	// maxDropbearCommand is where that server would hang up instead.
	maxDropbearCommand = 9000
)

// A server hands its one command to the user's login shell, which may be fish or
// tcsh. So all that is written here for that shell means the same to each, and
// the rest is a script for sh.

// sessionCommand returns the command that starts an interactive shell, with as many
// hooks as fit in a limit.
func (s Shell) sessionCommand(nonce string, limit int) string {
	kinds := []presets.Hook{presets.HookBash, presets.HookZsh, presets.HookFish}
	if i := slices.Index(kinds, presets.Hook(path.Base(s.Program))); i >= 0 {
		kinds = kinds[i : i+1]
	}
	for ; ; kinds = kinds[:len(kinds)-1] {
		if command := s.hookedCommand(nonce, kinds); len(command) <= limit || len(kinds) == 0 {
			return command
		}
	}
}

// utf8Locale gives a shell with no locale a UTF-8 one. Otherwise bash and fish
// garble a folder's name, and bash's prompt can then move the cursor.
const utf8Locale = `[ "$LC_ALL$LC_CTYPE$LANG" ] || [ "$(LC_CTYPE=C.UTF-8 locale charmap 2>&1)" != UTF-8 ] || export LC_CTYPE=C.UTF-8` + "\n"

func (s Shell) hookedCommand(nonce string, kinds []presets.Hook) string {
	hooked := s.encode(hook.Remote{Nonce: nonce, Kinds: kinds, Env: s.env(), Clean: s.Clean}.Script())
	setup := s.encode(s.setupScript(nonce))
	if s.charset() == nil {
		setup += utf8Locale
	}
	if s.Clean {
		return viaSh(setup + hooked + `case ${1##*/} in *csh) exec "$1" -f ;; esac; exec "$1"`)
	}
	// sshd keeps the login message from those who give it a command.
	const loginMessage = "[ -e ~/.hushlogin ] || cat /run/motd.dynamic /etc/motd 2>/dev/null\n"
	const unhooked = `case ${1##*/} in *sh | ksh* | nu) exec "$1" -l ;; esac; exec "$1"`
	return viaSh(setup + loginMessage + hooked + unhooked)
}

// commandFor returns what a server is sent to have it run a line.
func (s Shell) commandFor(conn *sshconn.Conn, line, nonce string) (command string, _ error) {
	switch noScript, err := s.sendsNoScript(conn); {
	case err != nil:
		return "", err
	case !noScript:
		command = s.command(line, nonce)
	case s.Program != "" && s.Program != NoShell:
		return "", sshconfig.Invalid("%s runs Windows, where commands go to its default shell; name another in the command", conn.Settings.Alias)
	case conn.ServerIs("Windows"):
		command = cmp.Or(line, " ") // None at all would ask for a shell.
	default:
		command = cmp.Or(s.encode(line), " ")
	}
	return command, checkLength(command, commandLimit(conn))
}

func commandLimit(conn *sshconn.Conn) int {
	if conn.ServerIs("dropbear") {
		return maxDropbearCommand
	}
	return maxCommand
}

func checkLength(command string, limit int) error {
	if len(command) > limit {
		return sshconfig.Invalid("the command and its variables come to %d bytes, and the far side takes %d; "+
			"pass the bulk on stdin", len(command), limit)
	}
	return nil
}

// command returns the command that runs a line. Where it can, it leaves the line
// to the shell that the server starts anyway, as ssh does.
func (s Shell) command(line, nonce string) string {
	if s.Program != "" || len(s.env()) > 0 || s.Login || strings.Contains(s.Dir, "\n") {
		flags := " -c "
		if s.Login {
			flags = " -l -c "
		}
		return viaSh(s.encode(s.setupScript(nonce) + `exec "$1"` + flags + quote(line)))
	}
	// Were sh the last command, it could take the shell's place, and name sshd as its parent.
	command := "sh -c " + quote(printStartReport(nonce, "$PPID", "")) + "; true; " + line
	if s.Dir != "" {
		command = "cd " + cdArgument(s.Dir, anyShellWord) + " || sh -c " + quote(printStartReport(nonce, "0", noFolder)+"; exit 1") + " || exit 1; " + command
	}
	return s.encode(command)
}

// setupScript returns sh commands that set the folder and variables, put the
// shell's path in $1, and print the start report.
func (s Shell) setupScript(nonce string) string {
	script := `set -- "${SHELL:-/bin/sh}"` + "\n"
	if s.Program != "" {
		script = "set -- " + quote(s.Program) + "\n"
	}
	for _, entry := range s.env() {
		script += "export " + quote(entry) + "\n"
	}
	if s.Dir != "" {
		script += "cd " + cdArgument(s.Dir, quote) + " 2>/dev/null || { " + printStartReport(nonce, "0", noFolder) + "; exit 1; }\n"
	}
	return script + `command -v -- "$1" >/dev/null || { ` + printStartReport(nonce, "0", noProgram) + "; exit 1; }\n" + printStartReport(nonce, "$$", "") + "\n"
}

// cdArgument returns a word for cd, whose meaning neither CDPATH nor a leading
// dash can change.
func cdArgument(dir string, quote func(string) string) string {
	switch {
	case dir == "~" || dir == "~/":
		return "~"
	case strings.HasPrefix(dir, "~/"):
		return "~/" + quote(dir[2:])
	case !strings.HasPrefix(dir, "/"):
		dir = "./" + dir
	}
	return quote(dir)
}

// viaSh returns a command that replaces any shell with sh running a script.
func viaSh(script string) string {
	var escaped strings.Builder
	isUTF8 := utf8.ValidString(script) // In GBK, an escape's backslash could read as the end of a character.
	for _, b := range []byte(script) {
		special := b < ' ' || strings.IndexByte(`'\!`, b) >= 0 // to some shell, even in quotes
		if special || b >= utf8.RuneSelf && !isUTF8 {
			fmt.Fprintf(&escaped, `\0%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return `exec sh -c 'eval "$(printf %b "$1")"' sh '` + escaped.String() + "'"
}

// quote makes text one word for sh.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// anyShellWord makes a line of text one word for sh, fish and tcsh alike.
func anyShellWord(text string) string {
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`, `!`, `'\!'`).Replace(text) + "'"
}
