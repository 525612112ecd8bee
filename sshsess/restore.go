package sshsess

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/internal/shquote"
	"github.com/ptyctl/ptyctl/presets"
)

// A shell that ptyctl starts reads start-up files, which may change the folder and
// variables that the user asked for. So sh saves those in the environment, where they
// need no quoting, and the shell restores them afterwards.

const savedDir = "__ptyctl_saved_dir"

func savedValue(i int) string { return fmt.Sprint("__ptyctl_saved_", i) }

// restores reports whether there is anything to restore.
func (s Shell) restores() bool { return !s.Clean && (s.Dir != "" || len(s.Env) > 0) }

// save returns sh commands, for after setupScript.
func (s Shell) save() string {
	if !s.restores() {
		return ""
	}
	words := []string{"export"}
	if s.Dir != "" {
		words = append(words, savedDir+`="$PWD"`)
	}
	for i, entry := range s.Env {
		name, _, _ := strings.Cut(entry, "=")
		words = append(words, fmt.Sprintf(`%s="$%s"`, savedValue(i), name))
	}
	return strings.Join(words, " ") + "\n"
}

// restore returns commands that put back what save has saved, each ended by a semicolon.
func (s Shell) restore(d dialect) string {
	if !s.restores() {
		return ""
	}
	var script strings.Builder
	if s.Dir != "" {
		fmt.Fprintf(&script, "cd "+d.variable+" || "+abandon+"; "+d.unsetenv+"; ", savedDir, savedDir)
	}
	for i, entry := range s.Env {
		name, _, _ := strings.Cut(entry, "=")
		fmt.Fprintf(&script, d.setenv+"; "+d.unsetenv+"; ", name, fmt.Sprintf(d.variable, savedValue(i)), savedValue(i))
	}
	return script.String()
}

// restoreInHooks returns the value for [hook.Remote.AfterStartup].
func (s Shell) restoreInHooks() map[presets.Hook]string {
	return map[presets.Hook]string{presets.HookBash: s.restore(posix()), presets.HookZsh: s.restore(posix()), presets.HookFish: s.restore(fish())}
}

// restoreWithoutHook returns sh commands that replace sh with an interactive sh, ksh or csh,
// whose path is in $1. None of them reads a file of ours after the user's, so it gets ours
// in their place, which reads those as a login would. Any other shell falls through.
func (s Shell) restoreWithoutHook() string {
	if !s.restores() {
		return ""
	}
	const remove = `/bin/rm -rf "$__ptyctl_dir"` + "\n"
	forSh := remove + `ENV=$__ptyctl_was; [ "$ENV" ] || unset ENV; unset __ptyctl_dir __ptyctl_was
[ ! -r /etc/profile ] || . /etc/profile
[ ! -r ~/.profile ] || . ~/.profile
case $0 in *ksh) __ptyctl_rc=${ENV:-~/.${0##*/}rc} ;; *) __ptyctl_rc=$ENV ;; esac
[ ! -r "$__ptyctl_rc" ] || . "$__ptyctl_rc"
unset __ptyctl_rc; ` + s.restore(posix())
	forCsh := remove + `setenv HOME "$__ptyctl_was"; set home = "$HOME" loginsh; unsetenv __ptyctl_dir; unsetenv __ptyctl_was
if (-r /etc/csh.login) source /etc/csh.login
if ($?tcsh && -r ~/.tcshrc) then
source ~/.tcshrc
else if (-r ~/.cshrc) then
source ~/.cshrc
endif
if (-r ~/.login) source ~/.login
unset loginsh; ` + s.restore(csh())
	return `__ptyctl_start() {
mkdir -m 700 "$3" 2>/dev/null && printf '%s\n' "$2" >"$3/.cshrc" && exec env __ptyctl_dir="$3" __ptyctl_was="$4" "$5" "$1"
}
__ptyctl_dir=${TMPDIR:-/tmp}/ptyctl-hook-` + rand.Text() + `
case ${1##*/} in
sh | ash | dash | *ksh) __ptyctl_start "$1" ` + shquote.POSIX(forSh) + ` "$__ptyctl_dir" "$ENV" "ENV=$__ptyctl_dir/.cshrc" ;;
*csh) __ptyctl_start "$1" ` + shquote.POSIX(forCsh) + ` "$__ptyctl_dir" "$HOME" "HOME=$__ptyctl_dir" ;;
esac
`
}
