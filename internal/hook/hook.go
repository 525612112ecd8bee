// Package hook makes shells mark where each command ends, with its exit code
// and folder. It edits none of the user's files: a script of its own loads after
// theirs. The marks are described in package turn.
package hook

import (
	"crypto/rand"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ptyctl/ptyctl/internal/shquote"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

//go:embed scripts
var scripts embed.FS

// An Installed is a hook in one shell. A nil Installed is no hook, and its
// methods do nothing.
type Installed struct {
	kind  presets.Hook
	nonce string
	short bool   // see ShortMarks
	dir   string // holds its files until the shell has read them

	remote   map[string]string // if set, collects its files for another machine
	inside   bool              // see Inside
	preamble string            // commands that go before its script
}

// ShortMarks in a shell's environment has its hook leave a long folder or command out of a
// mark. The console of Windows 10 shows the end of one over 256 characters as text.
const ShortMarks = "PTYCTL_SHORT_MARKS=1"

// The most characters of either in a mark, as a rule and with ShortMarks.
const longestOption, shortOption = 15_000, 180

func newNonce() string {
	const length = 10 // Short, because some editors count it into a prompt's width.
	return rand.Text()[:length]
}

// Install returns spec changed so that its shell loads the hook. If there is no
// such hook, or the shell is told to run a script rather than read commands, it
// returns nil and spec as it is.
func Install(kind presets.Hook, spec spawn.Spec) (*Installed, spawn.Spec, error) {
	h := &Installed{kind: kind, nonce: newNonce(), short: slices.Contains(spec.Env, ShortMarks)}
	hooked := spec
	hooked.Args, hooked.Env = slices.Clone(spec.Args), slices.Clone(spec.Env)
	install := h.installer()
	if install == nil {
		return nil, spec, nil
	}
	if _, ok := getenv(spec.Env, "PTYCTL_PATH_PREFIX"); ok {
		h.preamble = restorePathPrefix(kind)
	}
	ok, err := install(&hooked)
	if err != nil {
		h.Remove()
		return nil, spec, fmt.Errorf("write the %s hook: %w", kind, err)
	}
	if !ok {
		return nil, spec, nil
	}
	return h, hooked, nil
}

// restorePathPrefix returns commands that put PTYCTL_PATH_PREFIX at the front of PATH again
// once the user's login files have run.
func restorePathPrefix(kind presets.Hook) string {
	const posix = `case $PATH: in "$PTYCTL_PATH_PREFIX":*) ;; *) PATH=$PTYCTL_PATH_PREFIX:$PATH ;; esac; unset PTYCTL_PATH_PREFIX`
	return map[presets.Hook]string{
		presets.HookBash: posix + "\n",
		presets.HookSh:   posix + "\n",
		presets.HookZsh:  "zmodload zsh/sched && sched +0 " + shquote.POSIX(posix) + "\n", // Its hook loads before them.
		presets.HookFish: "set -gx PATH (string split : -- $PTYCTL_PATH_PREFIX) $PATH; set -e PTYCTL_PATH_PREFIX\n",
	}[kind]
}

// installer returns what changes a Spec for this kind of shell, or nil.
func (h *Installed) installer() func(*spawn.Spec) (bool, error) {
	switch h.kind {
	case presets.HookBash:
		return h.installBash
	case presets.HookZsh:
		return h.installZsh
	case presets.HookSh:
		return h.installSh
	case presets.HookFish:
		return h.installFish
	case presets.HookNu:
		return h.installNu
	case presets.HookPowerShell:
		return h.installPowerShell
	case presets.HookCmd:
		return h.installCmd
	case presets.HookWSL:
		return h.installWSL
	}
	return nil
}

// Nonce returns what tells the hook's marks from any other output.
func (h *Installed) Nonce() string {
	if h == nil {
		return ""
	}
	return h.nonce
}

// Remove deletes the hook's files, which the shell needs only to start.
func (h *Installed) Remove() {
	// Windows refuses while the shell has one open, and a later call tries again.
	if h != nil && h.dir != "" && os.RemoveAll(h.dir) == nil {
		h.dir = ""
	}
}

// script returns the hook's source.
func (h *Installed) script() string { return h.preamble + h.source("hook."+string(h.kind)) }

func (h *Installed) source(name string) string {
	data, _ := scripts.ReadFile("scripts/" + name) // It is embedded.
	longest, tooLong := longestOption, ""
	if h.short {
		longest, tooLong = shortOption, strings.Repeat("?", shortOption)+"*"
	}
	return strings.NewReplacer("@NONCE@", h.nonce, "@LONGEST@", strconv.Itoa(longest), "@TOO_LONG@", tooLong).Replace(string(data))
}

// write puts a file into the hook's private folder, and returns its path with
// forward slashes, which shells on Windows take too.
func (h *Installed) write(name, content string) (path string, err error) {
	if h.remote != nil {
		if path = remoteDir + "/" + name; h.inside && h.kind != presets.HookZsh {
			path = pipePath
		}
		h.remote[path] = content
		return path, nil
	}
	if h.dir == "" {
		if h.dir, err = os.MkdirTemp("", "ptyctl-hook-"); err != nil {
			return "", err
		}
	}
	path = filepath.Join(h.dir, name)
	return filepath.ToSlash(path), os.WriteFile(path, []byte(content), 0o600)
}
