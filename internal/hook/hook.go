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
	"strings"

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
	dir   string // holds its files until the shell has read them
}

func newInstalled(kind presets.Hook) *Installed {
	const nonceLength = 10 // Short, because some editors count it into a prompt's width.
	return &Installed{kind: kind, nonce: rand.Text()[:nonceLength]}
}

// Install returns spec changed so that its shell loads the hook. If there is no
// such hook, or the shell is told to run a script rather than converse, it
// returns nil and spec as it is.
func Install(kind presets.Hook, spec spawn.Spec) (*Installed, spawn.Spec, error) {
	h := newInstalled(kind)
	hooked := spec
	hooked.Args, hooked.Env = slices.Clone(spec.Args), slices.Clone(spec.Env)
	var install func(*spawn.Spec) (bool, error)
	switch kind {
	case presets.HookBash:
		install = h.installBash
	case presets.HookZsh:
		install = h.installZsh
	case presets.HookSh:
		install = h.installSh
	case presets.HookFish:
		install = h.installFish
	case presets.HookNu:
		install = h.installNu
	case presets.HookPowerShell:
		install = h.installPowerShell
	case presets.HookCmd:
		install = h.installCmd
	default:
		return nil, spec, nil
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

// Reinstall returns a hook for a shell that already runs with these arguments,
// and the command that loads it. It returns nil for any other program.
func Reinstall(args []string) (*Installed, string) {
	kind := presets.Hook(strings.TrimPrefix(filepath.Base(args[0]), "-"))
	if !slices.Contains([]presets.Hook{presets.HookBash, presets.HookZsh, presets.HookFish}, kind) || !converses(args[1:]) {
		return nil, ""
	}
	h := newInstalled(kind)
	path, err := h.write("hook", h.script()+"\n__ptyctl_late\n")
	if err != nil {
		h.Remove()
		return nil, ""
	}
	if kind == presets.HookFish {
		return h, " source " + quoteFish(path)
	}
	return h, " . " + quotePOSIX(path)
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
	if h != nil && h.dir != "" {
		_ = os.RemoveAll(h.dir) // At worst a small file stays in the temporary folder.
		h.dir = ""
	}
}

// Knock returns keys at which the shell puts back a hook that has been unset.
// They do nothing if it has not.
func (h *Installed) Knock() string {
	if h == nil || h.kind != presets.HookBash {
		return ""
	}
	return "\x18\x1e"
}

// ClearLine returns keys that empty the shell's command line, if any are sure to.
func (h *Installed) ClearLine() string {
	if h == nil || h.kind == presets.HookPowerShell || h.kind == presets.HookCmd || h.kind == presets.HookNu {
		return ""
	}
	return "\x15"
}

// script returns the hook's source.
func (h *Installed) script() string { return h.source("hook." + string(h.kind)) }

func (h *Installed) source(name string) string {
	data, _ := scripts.ReadFile("scripts/" + name) // It is embedded.
	return strings.ReplaceAll(string(data), "@NONCE@", h.nonce)
}

// write puts a file into the hook's private folder, and returns its path with
// forward slashes, which shells on Windows take too.
func (h *Installed) write(name, content string) (path string, err error) {
	if h.dir == "" {
		if h.dir, err = os.MkdirTemp("", "ptyctl-hook-"); err != nil {
			return "", err
		}
	}
	path = filepath.Join(h.dir, name)
	return filepath.ToSlash(path), os.WriteFile(path, []byte(content), 0o600)
}
