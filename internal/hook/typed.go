package hook

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/shquote"
	"github.com/ptyctl/ptyctl/presets"
)

// scriptLines is how many lines every typed script is padded to. The EOF key does not work
// on every kernel, and would end a shell that got it by mistake.
const scriptLines = 150

// A Typed is a hook for a shell that already runs, perhaps as another user or on another
// machine. It needs no file: a short command has the shell read it from the terminal.
type Typed struct{ Nonce string }

// NewTyped returns a hook with a new nonce.
func NewTyped() Typed { return Typed{newNonce()} }

// Loader returns a command that means the same to sh, bash, zsh and fish. It prints a mark
// with the shell's name, and only then must Script be typed. The quotes keep aliases out.
// It erases a blank too, since Windows 10 keeps a mark back until something is painted.
func (t Typed) Loader() string {
	return fmt.Sprintf(` 'eval' "$('stty' -echo && 'printf' '\33]133;L;ptyctl=%s;shell=%%s\7\33[X' "$0" >&2 && 'env' 'head' -n %d; 'stty' echo)"`,
		t.Nonce, scriptLines)
}

// Script returns the keys that give Loader the hook for the shell of that name. It passes
// on the settings for hooks in the session's environment, which su, sudo and ssh drop.
func (t Typed) Script(name string, sessionEnv []string) string {
	h := &Installed{kind: kindOf(name), nonce: t.Nonce, short: slices.Contains(sessionEnv, ShortMarks)}
	quote := shquote.POSIX
	switch {
	case name == "": // Only fish has no $0.
		h.kind, quote = presets.HookFish, shquote.Fish
	case h.kind == "":
		h.kind = presets.HookSh
	}
	script := withoutComments(h.script())
	switch h.kind {
	case presets.HookBash: // It takes Loader out of the history.
		script += `if [[ $(builtin history 1) =~ ([0-9]+).*` + t.Nonce + ` ]]; then builtin history -d "${BASH_REMATCH[1]}"; fi` + "\n"
	case presets.HookZsh: // The user's aliases and options must not change how it is parsed.
		script = "() { 'emulate' -L zsh -o no_aliases; 'eval' " + quote(script) + "; }\n__ptyctl_first\n"
	default:
	}
	for _, key := range []string{"PTYCTL_NO_HISTORY", "PTYCTL_NO_PAGER"} {
		if value, _ := getenv(sessionEnv, key); value != "" && !strings.ContainsFunc(value, unicode.IsControl) {
			script = "export " + quote(key+"="+value) + "\n" + script
		}
	}
	return script + strings.Repeat("\n", scriptLines-strings.Count(script, "\n"))
}

// ForProgram returns the kind of hook that can be typed into a program, given the name of
// its file and its whole command line. It is empty unless that is an interactive shell.
func ForProgram(name string, args []string) presets.Hook {
	if len(args) == 0 {
		return ""
	}
	if name == "busybox" {
		if path.Base(args[0]) == name && len(args) > 1 {
			args = args[1:]
		}
		name = args[0]
	}
	if !isInteractive(args[1:]) {
		return ""
	}
	return kindOf(name)
}

// kindOf returns the kind of a shell that has a name such as -bash or /bin/zsh-5.9.
func kindOf(name string) presets.Hook {
	name = strings.Trim(strings.TrimSuffix(path.Base(name), "-static"), "-.0123456789")
	switch kind := presets.Hook(name); {
	case kind == presets.HookBash, kind == presets.HookZsh, kind == presets.HookFish:
		return kind
	case slices.Contains([]string{"sh", "dash", "ash", "ksh", "mksh"}, name):
		return presets.HookSh
	}
	return ""
}
