//go:build unix

package ptycore

import (
	"errors"
	"os"
	"runtime"
	"slices"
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

var rcFiles = map[string]string{"bash": ".bashrc", "zsh": ".zshrc", "fish": fishConfig, "fish4": fishConfig, "pwsh": pwshConfig}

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
			scenarios := shellScenarios(t, runtime.GOOS != "linux")
			if i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.Name == "new-prompt" }); strings.Contains(s.rc, "readonly") {
				scenarios[i].Skip = map[string]string{"bash3": "the prompt at which the hook is repaired shows in the reply"}
			}
			play(t, s.stage(t), scenarios)
		})
	}
}

func TestTurnsUnderWhatUsersInstall(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	playSetups(t, installedSetups)
}

// smallSetups each do one thing that a widespread start-up file does.
var smallSetups = []setup{
	{name: "stays first and last, as bash-preexec", shell: "bash", rc: `
		first() { PROMPT_COMMAND=first$'\n'${PROMPT_COMMAND//first$'\n'/}; [[ ${PROMPT_COMMAND[*]: -1} == last ]] || PROMPT_COMMAND+=(last); }
		last() { trap 'trap - DEBUG' DEBUG; }
		PROMPT_COMMAND=first$'\n:'`},
	{name: "read-only, as audited servers", shell: "bash", rc: "PROMPT_COMMAND='history -a'; readonly PROMPT_COMMAND HISTFILE"},
	{name: "emulate sh", shell: "zsh", rc: "emulate sh"},
	{name: "history expansion, as prezto", shell: "zsh", rc: "setopt bang_hist; precmd() { setopt bang_hist }"},
	{name: "title and keypad, as oh-my-zsh", shell: "zsh", rc: `
		autoload -Uz bracketed-paste-magic url-quote-magic
		zle -N bracketed-paste bracketed-paste-magic; zle -N self-insert url-quote-magic
		zle-line-init() { echoti smkx; return 1 }; zle-line-finish() { echoti rmkx }; zle -N zle-line-init; zle -N zle-line-finish
		preexec() { print -Pn '\e]2;%~\a' }`},
	{name: "wraps widgets late, as powerlevel10k", shell: "zsh", rc: `
		wrapper() { zle inner }
		precmd() { ((once++)) || { zle -A zle-line-init inner; zle -N zle-line-init wrapper } 2>/dev/null; PS1=$'%~\n❯ ' }
		zle-line-init() {}; zle -N zle-line-init
		zle-line-finish() { PS1='❯ '; zle reset-prompt }; zle -N zle-line-finish`},
}

func TestTurnsUnderSmallStartupFiles(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	playSetups(t, smallSetups)
}

func withRC(t *testing.T, shell, rc string) *driver {
	t.Helper()
	return setup{shell: shell, rc: rc}.stage(t).open(t)
}

func TestTextArrivesWholeAfterEscapeInViMode(t *testing.T) {
	t.Parallel()
	for shell, rc := range map[string]string{
		"bash": "set -o vi", "zsh": "bindkey -v", "fish": "fish_vi_key_bindings", "pwsh": "Set-PSReadLineOption -EditMode Vi",
	} {
		t.Run(shell, func(t *testing.T) {
			d := withRC(t, shell, rc)
			d.keys("Escape")
			d.run("echo one", "one\n", 0)
		})
	}
	d := withRC(t, "bash", "set -o vi")
	d.keys("Escape", "h")
	d.run("echo two", "two\n", 0)
}

func TestTheStatusIsTheCommandsWhateverIsPutFirst(t *testing.T) {
	t.Parallel()
	for _, rc := range []string{"", "__ptyctl_version=404", asOldBash} {
		if strings.HasSuffix(rc, "404") && testenv.OldBash() {
			continue // It cannot play a later one.
		}
		d := withRC(t, "bash", rc)
		d.run(`PROMPT_COMMAND="false;$PROMPT_COMMAND"`, "", 0)
		d.run(`PROMPT_COMMAND="true;$PROMPT_COMMAND"; (exit 3)`, "", 3)
		d.run(`grep -c __ptyctl_done <<<"${PROMPT_COMMAND[*]}"`, "1\n", 0)
	}
}

func TestAppendingToNoHistoryFileIsNoError(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.run(`PROMPT_COMMAND="history -a;$PROMPT_COMMAND"`, "", 0)
	d.run("history -w file; history 1 | grep -c file; grep -c . file", "1\n2\n", 0)
}

func TestReadOnlySettingsCostNoHook(t *testing.T) {
	t.Parallel()
	const rc = "HISTFILE=~/kept PAGER=less; readonly HISTFILE PAGER"
	for shell, file := range map[string]string{"bash": ".bashrc", "zsh": ".zshrc", "mksh": ".mkshrc"} {
		opts := configured(t, shell, map[string]string{file: rc})
		opts.Spec.Env = append(opts.Spec.Env, "PTYCTL_NO_HISTORY=1", "PTYCTL_NO_PAGER=PAGER GIT_PAGER")
		d := drive(t, opts)
		d.run("echo $GIT_PAGER; (exit 3)", "cat\n", 3)
	}
}

func TestAQuestionFromAPromptCommandIsAQuestion(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		shell, ask, shown string
		kind              Kind
	}{
		{"bash", `read -sp "Vault password: " a`, "Vault password: ", Secret},
		{"bash", `echo "Type a word."; read a`, "Type a word.\n", Input},
		{"bash", `read -ep "Word? " a`, "Word? ", Input},
		{"zsh", `read -k4 "a?Press four keys"`, "Press four keys", Input},
		{"zsh", `a=$(sh -c 'printf "Word: " >&2; read a; echo $a')`, "Word: ", Input},
	} {
		t.Run(test.shell, func(t *testing.T) {
			needProbe(t)
			d := withRC(t, test.shell, "precmd() { if [ -e locked ]; then rm locked; "+test.ask+"; fi; }; PROMPT_COMMAND=precmd")
			if reply := d.send("touch locked; (exit 3)"); reply.Status.Kind != test.kind || reply.Output != test.shown {
				t.Fatalf("got %+v with output %s", reply.Status, brief(reply.Output))
			}
			if reply := d.send("word"); reply.Status.Kind != Prompt || *reply.Status.ExitCode != 3 {
				t.Fatalf("got %+v", reply.Status)
			}
			d.run("echo $a", "word\n", 0)
		})
	}
}

func TestABusyLineEditorIsNoTurn(t *testing.T) {
	needProbe(t)
	t.Parallel()
	withRC(t, "zsh", "zle-line-finish() { sleep 2.5 }; zle -N zle-line-finish").run("cat <<E\nbody\nE", "body\n", 0)
}

// ble.sh runs the prompt commands several times as it starts.
func TestPromptCommandsThatRunAgainEndNoCommand(t *testing.T) {
	needNewBash(t, "only bracketed paste tells that the editor still has the line")
	t.Parallel()
	d := withRC(t, "bash", `again() { __ptyctl_say 0 ''; }; bind -x '"\C-t": again'; bind '"\C-m": "\C-t\C-j"'`)
	d.run("sleep 0.1; (exit 3)", "", 3)
}

func TestTextIsNotTypedIntoATmuxThatAStartupFileAttaches(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "tmux")
	for _, config := range []string{"", "set -g terminal-overrides '*:smcup@:rmcup@'"} {
		d := drive(t, configured(t, "bash", map[string]string{
			"tmux.conf": config + "\nset -g destroy-unattached on\nset -g status-left 'ready>'\nset -g status-right ''",
			".bashrc":   `cd; exec tmux -S sock -f tmux.conf new 'printf "Name: "; cat >typed'`,
		}))
		if _, err := d.Send(t.Context(), "echo mine", SendOptions{}); !errors.Is(err, ErrNotAShell) {
			t.Errorf("with %q: error = %v", config, err)
		}
	}
}

func TestATabIsRefusedWhereItCouldComplete(t *testing.T) {
	needProbe(t)
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.run("mkfifo gate", "", 0)
	d.sendUntil("echo started; cat gate", "started\n")
	if _, err := d.Send(t.Context(), "rm g\t", SendOptions{}); !errors.Is(err, ErrInvalid) {
		t.Errorf("error = %v", err)
	}
	d.release()
	d.finished(d.wait(WaitOptions{}), "", 0)
	d.run("ls", "gate\n", 0)
}
