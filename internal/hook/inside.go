package hook

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/shquote"
	"github.com/ptyctl/ptyctl/presets"
)

// pipePath is where a shell in a container reads a hook that is in no file.
const pipePath = "/dev/fd/7"

// Inside returns a nonce, and sh commands that run the shell in "$@" with its hook, in a
// container. shells has the arguments of each kind that it may be; of two, one is bash.
// localEnv is the session's own. Only zsh needs a folder to write to.
func Inside(shells map[presets.Hook][]string, localEnv []string) (nonce, script string) {
	r := Remote{Nonce: newNonce(), short: slices.Contains(localEnv, ShortMarks), inside: true}
	for _, kind := range slices.Sorted(maps.Keys(shells)) {
		start := r.startInside(kind, shells[kind])
		if len(shells) > 1 && kind == presets.HookBash {
			start = "case $1 in */bash)\n" + start + "esac\n"
		}
		script += start
	}
	return r.Nonce, script
}

// startInside returns commands that never fall through.
func (r Remote) startInside(kind presets.Hook, args []string) string {
	// With escapes, since the script stays in a process's environment, which somebody may print.
	unhooked := "printf '" + strings.NewReplacer("\x1b", `\033`, "\a", `\007`).Replace(Unhooked(r.Nonce)) + "'\nexec \"$@\"\n"
	h, spec, ok := r.install(kind, args)
	switch {
	case !ok:
		return unhooked
	case len(h.remote) == 0:
		return `exec "$1" ` + remoteWords(spec.Args) + "\n"
	case kind == presets.HookZsh:
		start, _ := r.start(kind, args)
		return "export __ptyctl_own=\"$ZDOTDIR\"\n" + `for __ptyctl_temp in "${TMPDIR:-/tmp}" /dev/shm; do` + "\n" + start + "\ndone\nunset __ptyctl_own\n" + unhooked
	}
	var exports string
	if kind == presets.HookSh {
		exports = `export __ptyctl_own="$ENV"; `
	}
	if len(spec.Env) > 0 {
		exports += "export " + remoteWords(spec.Env) + "; "
	}
	// The trap keeps this sh there to reap the other, which a container's first process may never do.
	return fmt.Sprintf("if [ -d /dev/fd/ ]; then\ntrap : HUP INT QUIT TERM\n{ printf %%s %s | { %sexec \"$1\" %s 7<&0 <&8 8<&- 2>&9 9>&-; }; } 8<&0 9>&2 2>/dev/null\nexit\nfi\n",
		shquote.POSIX("exec 7<&-\n"+withoutComments(h.remote[pipePath])), exports, remoteWords(spec.Args)) + unhooked
}

// giveBack returns commands that restore a variable which the hook has borrowed in a
// container, where its value was not known beforehand.
func giveBack(name string) string {
	return fmt.Sprintf(`if [ -n "$__ptyctl_own" ]; then %s=$__ptyctl_own; else unset %[1]s; fi; unset __ptyctl_own`+"\n", name)
}
