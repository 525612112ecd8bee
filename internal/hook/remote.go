package hook

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/shquote"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// remoteDir stands for the hook's folder until the far side has chosen one.
const remoteDir = "@DIR@"

// A Remote is a hook for a shell on another machine, of a kind not known yet.
type Remote struct {
	Nonce string
	Kinds []presets.Hook // those to carry, of bash, zsh and fish
	Env   []string       // what the shell's environment gains
	Clean bool           // skip the user's start-up files

	// AfterStartup has commands for each kind of shell to run after the user's start-up files.
	AfterStartup map[presets.Hook]string

	short  bool // see ShortMarks
	inside bool // see Inside
}

// Script returns sh commands that replace sh with the login shell whose path is
// in $1. A hook that needs a file deletes it as its first act. For any other shell,
// or with nowhere to write, they print the mark of Unhooked and fall through.
func (r Remote) Script() string {
	var cases strings.Builder
	for _, kind := range r.Kinds {
		args := []string{"-l"}
		if d, _ := presets.Lookup(string(kind)); r.Clean {
			args = append(args, d.Clean...)
		}
		start, _ := r.start(kind, args) // Each of them takes a hook as a login shell.
		fmt.Fprintf(&cases, "%s | %[1]s[-0-9]*) %s ;;\n", kind, start)
	}
	return "case ${1##*/} in\n" + cases.String() + "esac\n" + r.printUnhooked()
}

func (r Remote) printUnhooked() string { return "printf %s " + shquote.POSIX(Unhooked(r.Nonce)) + "\n" }

// Unhooked returns the mark which says that no other will follow.
func Unhooked(nonce string) string { return "\x1b]133;U;ptyctl=" + nonce + "\a" }

// start turns what installing the hook would do here into commands that do it there.
// It reports whether a shell of that kind, with those arguments, takes a hook.
func (r Remote) start(kind presets.Hook, args []string) (string, bool) {
	h, spec, ok := r.install(kind, args)
	if !ok {
		return "", false
	}
	launch := "exec env " + remoteWords(spec.Env[len(r.Env):]) + ` "$1" ` + remoteWords(spec.Args)
	if len(h.remote) == 0 {
		return launch, true
	}
	steps := []string{`mkdir -m 700 "$__ptyctl_dir"`}
	if h.kind == presets.HookZsh { // A system's zshenv can take ZDOTDIR away before the hook is read.
		steps = append(steps, `ZDOTDIR=$__ptyctl_dir "$1" -c '[[ $ZDOTDIR == "$__ptyctl_dir" ]]' >/dev/null </dev/null`)
	}
	for path, content := range h.remote {
		content = `command -p rm -rf -- "$__ptyctl_dir"; unset __ptyctl_dir` + "\n" + withoutComments(content)
		steps = append(steps, "printf %s "+shquote.POSIX(content)+" >"+remoteWords([]string{path}))
	}
	temp := "${TMPDIR:-/tmp}"
	if r.inside {
		temp = "$__ptyctl_temp"
	}
	return `export __ptyctl_dir="` + temp + "/ptyctl-hook-" + rand.Text() + `"` + "\n" +
		"{ " + strings.Join(steps, " && ") + "; } 2>/dev/null && " + launch + "\n" +
		`rm -rf -- "$__ptyctl_dir"; unset __ptyctl_dir`, true
}

// install installs the hook in a Spec, and collects its files.
func (r Remote) install(kind presets.Hook, args []string) (h *Installed, spec spawn.Spec, ok bool) {
	h = &Installed{kind: kind, nonce: r.Nonce, short: r.short, inside: r.inside, remote: map[string]string{}, preamble: r.afterStartup(kind)}
	spec = spawn.Spec{Args: slices.Clone(args), Env: slices.Clone(r.Env)}
	if install := h.installer(); install != nil {
		ok, _ = install(&spec) // It fails only at writing files.
	}
	return h, spec, ok
}

// afterStartup returns what goes before a hook's script. Only zsh reads that before the user's files.
func (r Remote) afterStartup(kind presets.Hook) string {
	switch commands := r.AfterStartup[kind]; {
	case commands == "":
		return ""
	case kind == presets.HookZsh:
		return "__ptyctl_after() { unfunction __ptyctl_after; " + commands + "}\nzmodload zsh/sched && sched +0 __ptyctl_after\n"
	default:
		return commands + "\n"
	}
}

func remoteWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = strings.ReplaceAll(shquote.POSIX(word), remoteDir, `'"$__ptyctl_dir"'`)
	}
	return strings.Join(quoted, " ")
}

// withoutComments shortens a script, since some servers take only short commands.
func withoutComments(script string) string {
	var short strings.Builder
	for line := range strings.Lines(script) {
		if line = strings.TrimLeft(line, "\t"); line != "\n" && !strings.HasPrefix(line, "#") {
			short.WriteString(line)
		}
	}
	return short.String()
}
