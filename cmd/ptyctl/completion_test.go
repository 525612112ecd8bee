//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// completingUser has a session, a folder, and a preset whose name a shell could
// trip over.
func completingUser(t *testing.T, shell string) user {
	t.Helper()
	testenv.Need(t, shell)
	u := newUser(t)
	u.run("open", "--name", "build-log", "--", "cat")
	u.run("config", "set", "presets.my 工作;x.base", "sh")
	if err := os.Mkdir(filepath.Join(u.dir, "folder"), 0o700); err != nil {
		t.Fatal(err)
	}
	return u
}

// completions maps what is typed after ptyctl to the words that Tab makes of it.
func completions() map[string]string {
	return map[string]string{
		"doc":                         "[doctor]",
		"send bui":                    "[send][build-log]",
		"open my":                     "[open][my 工作;x]",
		"screen --format s":           "[--format][svg]",
		"config set default_shell my": "[default_shell][my 工作;x]",
		"open --cle":                  "[open][--clean]",
		"doctor --tu":                 "[doctor][--turns]",
		"doctor --turns my":           "[doctor][--turns][my 工作;x]",
		"open --cwd fol":              "folder",
	}
}

func TestTabCompletesInRealShells(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	// The function shows what the finished line means. Completion goes past it.
	const show = `ptyctl() { printf '[%s]' "$@"; echo "<$((6*7))>"; }`
	for shell, setup := range map[string]string{
		"bash": `eval "$(ptyctl completion bash)"; ` + show,
		"zsh":  `autoload -U compinit; compinit -u -D; eval "$(ptyctl completion zsh)"; ` + show,
		"fish": `ptyctl completion fish | source; function ptyctl; printf '[%s]' $argv; echo "<"(math 6 x 7)">"; end`,
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			u := completingUser(t, shell)
			id := u.run("open", shell, "--clean")
			u.run("send", id, setup)
			for typed, want := range completions() {
				u.run("send", id, "ptyctl "+typed, "--no-enter", "--no-wait")
				u.try("keys", id, "Tab", "Enter", "--until", regexp.QuoteMeta(want)+".*<42>")
				if got := u.run("tail", id); !strings.Contains(got, want) {
					t.Errorf("%s: want %s in\n%s", typed, want, got)
				}
			}
		})
	}
}

func TestPowerShellCompletes(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	u := completingUser(t, "pwsh")
	u.program = "pwsh"
	got := u.run("-NoProfile", "-Command", `ptyctl completion powershell | Out-String | Invoke-Expression
foreach ($typed in 'doc', 'send b', 'open my', 'open --cle', 'config ', 'open --cwd fol') {
	$line = "ptyctl $typed"
	(TabExpansion2 $line $line.Length).CompletionMatches.CompletionText -join ','
}`)
	if want := "doctor\nbuild-log\n'my 工作;x'\n--clean\npath,show,set,unset\n./folder"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
