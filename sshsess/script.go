package sshsess

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/shquote"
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

// sessionCommand returns the command that starts an interactive shell of the named kind,
// or else of any. If the hooks do not fit in limit, it carries the first few, and
// for a shell that needs another it only reports that.
func (s Shell) sessionCommand(nonce string, kind presets.Hook, limit int) string {
	kinds := []presets.Hook{presets.HookBash, presets.HookZsh, presets.HookFish}
	if i := slices.Index(kinds, cmp.Or(kind, presets.Hook(path.Base(s.Program)))); i >= 0 {
		kinds = kinds[i : i+1]
	}
	if len(kinds) == 1 {
		if command := s.hookedCommand(nonce, kinds, "", ""); len(command) <= limit {
			return command
		}
		return s.hookedCommand(nonce, nil, "", "echo ptyctl: this server takes too short a command for the hook, so this session reports no exit codes\n")
	}
	for carried := len(kinds); ; carried-- {
		var ask strings.Builder
		for _, kind := range kinds[carried:] {
			fmt.Fprintf(&ask, "case ${1##*/} in %s | %[1]s[-0-9]*) %s; exit 1 ;; esac\n", kind, printStartReport(nonce, "0", needsHook+string(kind)))
		}
		if command := s.hookedCommand(nonce, kinds[:carried], ask.String(), s.restoreWithoutHook()); len(command) <= limit {
			return command
		}
		if carried == 0 {
			return s.hookedCommand(nonce, nil, ask.String(), "")
		}
	}
}

// utf8Locale gives a shell with no locale a UTF-8 one. Otherwise bash and fish
// garble a folder's name, and bash's prompt can then move the cursor.
const utf8Locale = `[ "$LC_ALL$LC_CTYPE$LANG" ] || [ "$(LC_CTYPE=C.UTF-8 locale charmap 2>&1)" != UTF-8 ] || export LC_CTYPE=C.UTF-8` + "\n"

// hookedCommand runs check before the start report, and withoutHook if the shell takes none.
func (s Shell) hookedCommand(nonce string, kinds []presets.Hook, check, withoutHook string) string {
	remote := hook.Remote{Nonce: nonce, Kinds: kinds, Env: s.env(), Clean: s.Clean, AfterStartup: s.restoreInHooks()}
	hooked := s.encode(remote.Script()) + withoutHook
	if s.restores() {
		hooked += `echo "ptyctl: the start-up files of $1 can change the folder and variables that were asked for"` + "\n"
	}
	setup := s.encode(s.setupScript(nonce, check))
	if s.charset() == nil {
		setup += utf8Locale
	}
	if s.Clean {
		return "exec " + viaSh(setup+hooked+`case ${1##*/} in *csh) exec "$1" -f ;; esac; exec "$1"`)
	}
	// sshd keeps the login message from those who give it a command.
	const loginMessage = "[ -e ~/.hushlogin ] || cat /run/motd.dynamic /etc/motd 2>/dev/null\n"
	const unhooked = `case ${1##*/} in *sh | ksh* | nu) exec "$1" -l ;; esac; exec "$1"`
	return "exec " + viaSh(setup+s.save()+loginMessage+hooked+unhooked)
}

// commandFor returns what a server is sent to have it run a line.
func (s Shell) commandFor(conn *sshconn.Conn, line, nonce string) (command string, _ error) {
	switch noScript, err := s.sendsNoScript(conn); {
	case err != nil:
		return "", err
	case !noScript:
		command = s.command(line, nonce, commandLimit(conn))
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
// to the shell that the server starts anyway, as ssh does. That has read its start-up
// file by then, and no second shell reads it again.
func (s Shell) command(line, nonce string, limit int) string {
	second := s.encode(s.setupScript(nonce, "") + s.secondShell(line))
	if s.Program != "" || s.Login {
		return "exec " + viaSh(second)
	}
	var cd string
	if s.Dir != "" {
		cd = inAnyShell(func(d dialect) []string { return []string{"cd " + cdArgument(s.Dir, d.word)} },
			"sh -c "+shquote.POSIX(printStartReport(nonce, "0", noFolder)+"; exit 1")+" || "+abandon)
	}
	// Were sh the last command, it could take the shell's place, and name sshd as its parent.
	report := "sh -c " + shquote.POSIX(printStartReport(nonce, "$PPID", "")) + "; true; "
	if len(s.env()) == 0 && !strings.Contains(s.Dir, "\n") { // Even xonsh takes this much.
		return s.encode(cd + report + line)
	}
	prefix := cd + report
	if len(s.env()) > 0 {
		prefix += inAnyShell(s.setenv, abandon)
	}
	command := s.encode(evaluated(prefix) + line)
	if escape := inNoDialect(second); len(escape)+len(command) <= limit {
		return escape + command
	}
	return command
}

func (s Shell) setenv(d dialect) (steps []string) {
	for _, entry := range s.env() {
		name, value, _ := strings.Cut(entry, "=")
		steps = append(steps, fmt.Sprintf(d.setenv, name, d.word(value)))
	}
	return steps
}

// secondShell returns sh commands that hand a line to the shell whose path is in $1.
func (s Shell) secondShell(line string) string {
	script, flags := "__ptyctl_restore=\n", "-c"
	if s.Login {
		flags = "-l -c"
	}
	if s.restores() {
		for _, d := range dialects() {
			script += fmt.Sprintf("case ${1##*/} in %s) __ptyctl_restore=%s ;; esac\n", d.names, shquote.POSIX(s.restore(d)))
		}
		script += `[ -z "$__ptyctl_restore" ] || ` + s.save()
	}
	return script + `exec "$1" ` + flags + ` "$__ptyctl_restore"` + shquote.POSIX(line)
}

// setupScript returns sh commands that set the folder and variables, put the
// shell's path in $1, run check, and print the start report.
func (s Shell) setupScript(nonce, check string) string {
	script := `set -- "${SHELL:-/bin/sh}"` + "\n"
	if s.Program != "" {
		script = "set -- " + shquote.POSIX(s.Program) + "\n"
	}
	for _, entry := range s.env() {
		script += "export " + shquote.POSIX(entry) + "\n"
	}
	if s.Dir != "" {
		script += "cd " + cdArgument(s.Dir, shquote.POSIX) + " 2>/dev/null || { " + printStartReport(nonce, "0", noFolder) + "; exit 1; }\n"
	}
	return script + `command -v -- "$1" >/dev/null || { ` + printStartReport(nonce, "0", noProgram) + "; exit 1; }\n" +
		check + printStartReport(nonce, "$$", "") + "\n"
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

// viaSh returns a command with which any shell has sh run a script.
func viaSh(script string) string {
	return `sh -c 'eval "$(printf %b "$1")"' sh '` + escapeForPrintf(script) + "'"
}

// escapeForPrintf returns an argument for printf's %b that any shell leaves alone in single quotes.
func escapeForPrintf(script string) string {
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
	return escaped.String()
}
