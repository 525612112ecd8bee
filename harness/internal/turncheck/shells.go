package turncheck

import (
	"slices"

	"github.com/ptyctl/ptyctl/presets"
)

// Each shell goes by the name of its hook.
const (
	bash = presets.HookBash
	zsh  = presets.HookZsh
	sh   = presets.HookSh
	fish = presets.HookFish
	pwsh = presets.HookPowerShell
	cmd  = presets.HookCmd
	nu   = presets.HookNu

	others presets.Hook = "" // in a byShell, those that it does not name
)

// A shell is one that has steps.
type shell struct {
	hook presets.Hook

	// At askName, which is harmless in any shell, only this one prints a line that matches name.
	askName, name string

	// noHistory turns its history file off, where no hook has.
	noHistory string
}

// shells are in the order in which they are tried. fish comes before the commands that it
// cannot parse, since without a hook it keeps those in its editor.
var shells = []shell{
	{bash, `echo "bash $BASH_VERSION"`, `bash \d.*`, ` unset HISTFILE`},
	{zsh, `echo "zsh $ZSH_VERSION"`, `zsh \d.*`, ` unset HISTFILE`},
	{fish, `echo "fish $FISH_VERSION"`, `fish \d.*`, ` set -g fish_history ''`},
	{sh, `echo "${PWD:+POSIX} sh ${KSH_VERSION-}${BASH_VERSION-}"`, `POSIX sh.*`, ` unset HISTFILE`},
	{pwsh, `echo "PowerShell $($PSVersionTable.PSVersion)"`, `PowerShell \d.*`, `Set-PSReadLineOption -HistorySaveStyle SaveNothing`},
	{cmd, `ver`, `Microsoft Windows .*`, ``},
	{nu, `$"nushell ((version).version)"`, `nushell \d.*`, ``},
}

// Knows reports whether there are steps for the shell that takes a hook.
func Knows(hook presets.Hook) bool { return shellFor(hook).hook != "" }

// shellFor returns the zero shell for a hook that has none.
func shellFor(hook presets.Hook) shell {
	if i := slices.IndexFunc(shells, func(s shell) bool { return s.hook == hook }); i >= 0 {
		return shells[i]
	}
	return shell{}
}

// A byShell is a text that differs between shells.
type byShell map[presets.Hook]string

// in returns the text for a shell. bash and zsh take sh's, unless they have their own.
func (b byShell) in(hook presets.Hook) string {
	if text, ok := b[hook]; ok {
		return text
	}
	if text, ok := b[sh]; ok && (hook == bash || hook == zsh) {
		return text
	}
	return b[others]
}
