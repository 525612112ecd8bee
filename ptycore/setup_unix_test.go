//go:build unix

package ptycore

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// A setup is a shell as a user has configured it.
type setup struct {
	name, shell, rc string
	needs           []string // programs, or files by their paths
}

const (
	zshHighlighting = "/usr/share/zsh-syntax-highlighting/zsh-syntax-highlighting.zsh"
	zshSuggestions  = "/usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh"
)

// installedSetups use programs from Debian and conda-forge.
var installedSetups = []setup{
	{"starship", "bash", `eval "$(starship init bash)"`, []string{"starship"}},
	{"starship", "zsh", `eval "$(starship init zsh)"`, []string{"starship"}},
	{"starship", "fish4", `starship init fish | source`, []string{"starship"}},
	{"oh-my-posh", "bash", `eval "$(oh-my-posh init bash --config ~/posh.json)"`, []string{"oh-my-posh"}},
	{"oh-my-posh", "zsh", `eval "$(oh-my-posh init zsh --config ~/posh.json)"`, []string{"oh-my-posh"}},
	{"oh-my-posh", "fish4", `oh-my-posh init fish --config ~/posh.json | source`, []string{"oh-my-posh"}},
	{"direnv", "bash", `eval "$(direnv hook bash)"`, []string{"direnv"}},
	{"direnv", "zsh", `eval "$(direnv hook zsh)"`, []string{"direnv"}},
	{"direnv", "fish", `direnv hook fish | source`, []string{"direnv"}},
	{"highlighting and suggestions", "zsh", "source " + zshSuggestions + "\nsource " + zshHighlighting, []string{zshSuggestions, zshHighlighting}},
	{"vi", "bash", "set -o vi", nil},
	{"vi", "zsh", "bindkey -v", nil},
	{"vi", "fish", "fish_vi_key_bindings", nil},
	{"vi", "fish4", "fish_vi_key_bindings", nil},
}

// poshTheme has two lines, a right prompt and a transient one, and checks for no upgrade.
const poshTheme = `{"version": 3, "final_space": true, "upgrade": {"notice": false, "auto": false},
	"transient_prompt": {"template": "> "},
	"blocks": [
		{"type": "prompt", "alignment": "left", "segments": [{"type": "path", "style": "plain", "foreground": "blue"}]},
		{"type": "rprompt", "segments": [{"type": "status", "style": "plain", "template": "{{ .Code }}"}]},
		{"type": "prompt", "alignment": "left", "newline": true, "segments": [{"type": "text", "style": "plain", "template": "❯"}]}]}`

var rcFiles = map[string]string{"bash": ".bashrc", "zsh": ".zshrc", "fish": fishConfig, "fish4": fishConfig}

func (s setup) stage(t *testing.T) stage {
	t.Helper()
	for _, need := range s.needs {
		if _, err := os.Stat(need); err != nil {
			testenv.Need(t, need)
		}
	}
	return stage{shell: s.shell, files: map[string]string{rcFiles[s.shell]: s.rc, "posh.json": poshTheme}}
}

func playSetups(t *testing.T, setups []setup) {
	t.Helper()
	for _, s := range setups {
		t.Run(strings.ReplaceAll(s.name, " ", "-")+"/"+s.shell, func(t *testing.T) {
			play(t, s.stage(t), shellScenarios(t, runtime.GOOS != "linux"))
		})
	}
}

func TestTurnsUnderWhatUsersInstall(t *testing.T) {
	t.Parallel()
	playSetups(t, installedSetups)
}
