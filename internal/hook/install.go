package hook

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/ptyctl/ptyctl/internal/shquote"
	"github.com/ptyctl/ptyctl/spawn"
)

// installBash has bash read the hook as its rc file. That flag replaces the
// user's files, and a login shell ignores it, so the hook reads them itself.
func (h *Installed) installBash(spec *spawn.Spec) (bool, error) {
	if !isInteractive(spec.Args) || slices.Contains(spec.Args, "--posix") {
		return false, nil
	}
	login := takeFlag(spec, "--login", 'l')
	noProfile, noRC := takeFlag(spec, "--noprofile", 0), takeFlag(spec, "--norc", 0)
	rc := "~/.bashrc"
	if i := slices.IndexFunc(spec.Args, isRCFlag); i >= 0 && i+1 < len(spec.Args) {
		rc, spec.Args = shquote.POSIX(spec.Args[i+1]), slices.Delete(spec.Args, i, i+2)
	}

	var startup string
	if login && !noProfile {
		startup = "if [ -r /etc/profile ]; then . /etc/profile; fi\n"
	}
	switch {
	case noRC:
		// With --rcfile bash would read the system's rc file, so this runs as the
		// first prompt command. Left unconfigured, bash would also cut the user's
		// history down to 500 lines.
		file, err := h.write("bashrc", "unset PROMPT_COMMAND\n"+startup+h.script()+"__ptyctl_prompt\n")
		spec.Args = append([]string{"--noprofile", "--norc"}, spec.Args...)
		spec.Env = append(spec.Env, "PROMPT_COMMAND=. "+shquote.POSIX(file), "HISTFILE=")
		return true, err
	case !login:
		startup = "if [ -r " + rc + " ]; then . " + rc + "; fi\n"
	case !noProfile:
		startup += "if [ -r ~/.bash_profile ]; then . ~/.bash_profile\n" +
			"elif [ -r ~/.bash_login ]; then . ~/.bash_login\n" +
			"elif [ -r ~/.profile ]; then . ~/.profile; fi\n"
	}
	file, err := h.write("bashrc", startup+h.script())
	spec.Args = append([]string{"--rcfile", file}, spec.Args...)
	return true, err
}

// installZsh borrows ZDOTDIR for the first file that zsh reads, which gives it back.
func (h *Installed) installZsh(spec *spawn.Spec) (bool, error) {
	if !isInteractive(spec.Args) {
		return false, nil
	}
	startup := "unset ZDOTDIR\n"
	if own, ok := getenv(spec.Env, "ZDOTDIR"); ok {
		startup = "ZDOTDIR=" + shquote.POSIX(own) + "\n"
	} else if h.inside {
		startup = giveBack("ZDOTDIR")
	}
	// The hook comes first so that the user's aliases and options do not change
	// how it is parsed. It takes effect just before the first prompt.
	startup += h.script() + "zmodload zsh/sched && sched +0 __ptyctl_first\n"
	if takeFlag(spec, "--no-rcs", 'f') {
		startup += "unsetopt rcs\n"
	} else {
		startup += `if [[ -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then source "${ZDOTDIR:-$HOME}/.zshenv"; fi` + "\n"
	}
	file, err := h.write(".zshenv", startup)
	spec.Env = append(spec.Env, "ZDOTDIR="+path.Dir(file))
	return true, err
}

// installSh borrows ENV, which every interactive POSIX shell reads.
func (h *Installed) installSh(spec *spawn.Spec) (bool, error) {
	args := spec.Args
	if len(args) > 0 && (args[0] == "sh" || args[0] == "ash") { // busybox
		args = args[1:]
	}
	if !isInteractive(args) {
		return false, nil
	}
	startup := "unset ENV\n" + h.source("startup.sh")
	if own, ok := getenv(spec.Env, "ENV"); ok {
		startup = "ENV=" + shquote.POSIX(own) + "\n" + `if [ -r "$ENV" ]; then . "$ENV"; fi` + "\n"
	} else if h.inside {
		startup = giveBack("ENV") + `if [ -r "${ENV-}" ]; then . "$ENV"; else` + "\n" + h.source("startup.sh") + "fi\n"
	}
	file, err := h.write("env", startup+h.script())
	spec.Env = append(spec.Env, "ENV="+file)
	return true, err
}

func (h *Installed) installFish(spec *spawn.Spec) (bool, error) {
	if !isInteractive(spec.Args) {
		return false, nil
	}
	spec.Args = append(spec.Args, "--init-command", h.script())
	return true, nil
}

func (h *Installed) installNu(spec *spawn.Spec) (bool, error) {
	if !isInteractive(spec.Args) {
		return false, nil
	}
	if off, _ := getenv(spec.Env, "PTYCTL_NO_HISTORY"); off != "" { // The other hooks see to this themselves.
		spec.Args = append(spec.Args, "--no-history")
	}
	spec.Args = append(spec.Args, "--execute", h.script())
	return true, nil
}

// installPowerShell passes the hook as a command, which no execution policy forbids.
func (h *Installed) installPowerShell(spec *spawn.Spec) (bool, error) {
	runsSomething := slices.ContainsFunc(spec.Args, func(arg string) bool {
		arg = strings.ToLower(arg)
		return len(arg) > 1 && slices.ContainsFunc([]string{"-command", "-file", "-encodedcommand"},
			func(flag string) bool { return strings.HasPrefix(flag, arg) }) || strings.HasSuffix(arg, ".ps1")
	})
	if runsSomething {
		return false, nil
	}
	script, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(h.script())
	spec.Args = append(spec.Args, "-NoExit", "-EncodedCommand", base64.StdEncoding.EncodeToString([]byte(script)))
	return true, err
}

// installCmd wraps the PROMPT variable, in which cmd offers no exit code.
func (h *Installed) installCmd(spec *spawn.Spec) (bool, error) {
	prompt, ok := getenv(spec.Env, "PROMPT")
	if !ok {
		prompt = "$P$G"
	}
	spec.Env = append(spec.Env, "PROMPT=$E]133;D;ptyctl="+h.nonce+`;cwd=$P$E\`+prompt+"$E]133;B;ptyctl="+h.nonce+`$E\`)
	return true, nil
}

// isInteractive reports whether a Unix shell with these arguments reads commands
// from its terminal, rather than from a script or a -c.
func isInteractive(args []string) bool {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case isRCFlag(arg) || slices.Contains([]string{"-o", "+o", "-O", "+O", "-C", "--init-command", "--config", "--env-config"}, arg):
			i++
		case strings.HasPrefix(arg, "--command"), !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"),
			isCluster(arg) && strings.Contains(arg, "c"):
			return false
		}
	}
	return true
}

func isRCFlag(arg string) bool { return arg == "--rcfile" || arg == "--init-file" }

func isCluster(arg string) bool { return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' }

// takeFlag removes a flag, in its long form or as a letter of a cluster such as
// -il, and reports whether it was there.
func takeFlag(spec *spawn.Spec, long string, short rune) (found bool) {
	var rest []string
	for _, arg := range spec.Args {
		if isCluster(arg) && strings.ContainsRune(arg, short) {
			arg, found = strings.ReplaceAll(arg, string(short), ""), true
		}
		if found = found || arg == long; arg != long && arg != "-" {
			rest = append(rest, arg)
		}
	}
	spec.Args = rest
	return found
}

func getenv(env []string, key string) (string, bool) {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value, true
		}
	}
	return "", false
}
