package hook

import (
	"path"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// installWSL has wsl.exe run sh, which starts the shell with its hook as over ssh. What
// follows -e is split by Windows' rules alone, and no shell of the distribution parses it.
func (h *Installed) installWSL(spec *spawn.Spec) (bool, error) {
	options, command, ok := splitWSLArgs(spec.Args)
	env, known := sharedWithWSL(spec.Env)
	if !ok || !known {
		return false, nil
	}
	r := Remote{Nonce: h.nonce, Env: env, short: h.short, Kinds: []presets.Hook{presets.HookBash, presets.HookZsh, presets.HookFish}}
	var script string
	if len(command) == 0 { // WSL sets SHELL to the user's own, which it would start as a login shell.
		script = `set -- "${SHELL:-/bin/sh}"` + "\n" + r.Script() + `case ${1##*/} in *sh | ksh* | nu) exec "$1" -l ;; esac; exec "$1"`
	} else {
		shell, _ := presets.Lookup(path.Base(command[0]))
		start, ok := r.start(shell.Hook, command[1:])
		if !ok {
			return false, nil
		}
		script = start + "\n" + r.printUnhooked() + `exec "$@"`
	}
	spec.Args = slices.Concat(options, []string{"-e", "/bin/sh", "-c", script, "sh"}, command)
	return true, nil
}

// splitWSLArgs parts the options of wsl.exe from the command after its -e. It reports
// false for arguments of any other form.
func splitWSLArgs(args []string) (options, command []string, ok bool) {
	for i := 0; i < len(args); i += 2 {
		switch {
		case i+1 == len(args):
			return nil, nil, false
		case args[i] == "-e" || args[i] == "--exec":
			return args[:i], args[i+1:], true
		case !slices.Contains([]string{"-d", "--distribution", "-u", "--user", "--cd"}, args[i]):
			return nil, nil, false
		}
	}
	return args, nil, true
}

// sharedWithWSL returns the variables that WSLENV passes in. It reports false if WSL will
// translate one that a hook borrows, since the hook could not give that back.
func sharedWithWSL(env []string) (shared []string, known bool) {
	list, _ := getenv(env, "WSLENV")
	for item := range strings.SplitSeq(list, ":") {
		key, flags, _ := strings.Cut(item, "/")
		switch value, set := getenv(env, key); {
		case !set || key == "" || strings.Contains(flags, "w") && !strings.Contains(flags, "u"): // only from WSL to Windows
		case !strings.ContainsAny(flags, "pl"):
			shared = append(shared, key+"="+value)
		case key == "ZDOTDIR" || key == "ENV":
			return nil, false
		}
	}
	return shared, true
}
