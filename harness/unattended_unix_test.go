//go:build unix

package harness_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// remembers reports whether a file in the agent's home holds some text.
func (a agent) remembers(text string) (found bool) {
	a.t.Helper()
	err := filepath.WalkDir(a.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			found = found || bytes.Contains(content, []byte(text))
		}
		return err
	})
	if err != nil {
		a.t.Fatal(err)
	}
	return found
}

func TestToolSessionsHaveNoHistoryAndNoPagerWhateverTheRCFileSays(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	const posixRC, posixEcho = "HISTFILE=~/kept; HISTSIZE=100; export GIT_PAGER=less\n", "echo $GIT_PAGER"
	for _, test := range []struct{ program, rcFile, rc, echo, leave string }{
		{"bash", ".bashrc", posixRC + "PROMPT_COMMAND='history -a'", ". ~/.bashrc; GIT_PAGER=$MANPAGER\n" + posixEcho, "exit"},
		{"bash", ".bashrc", posixRC, posixEcho, "exit"},
		{"zsh", ".zshrc", posixRC + "SAVEHIST=100; setopt share_history", posixEcho, "exit"},
		{"mksh", ".mkshrc", posixRC, posixEcho, "exit"},
		{"ksh", ".kshrc", posixRC, posixEcho, "exit"},
		{"fish", ".config/fish/config.fish", "set -g fish_history mine; set -gx GIT_PAGER less", posixEcho, "exit"},
		{"nu", ".config/nushell/config.nu", "$env.GIT_PAGER = 'less'", "$env.GIT_PAGER", "exit"},
		{"pwsh", ".config/powershell/profile.ps1", "$env:GIT_PAGER = 'less'", "$env:GIT_PAGER", "exit"},
		{"python3", "startup.py", "from os import environ", "print(environ['GIT_PAGER'])", "exit()"},
		{"node", "none", "", "console.log(process.env.GIT_PAGER)", ".exit"},
		{"sqlite3", "none", "", ".shell printenv GIT_PAGER", ".quit"},
	} {
		t.Run(test.program, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, test.program)
			a := newAgent(t)
			a.Env = append(a.Env, "SHELL=/bin/sh", "PYTHONSTARTUP="+filepath.Join(a.Dir, "startup.py"),
				"SQLITE_HISTORY="+filepath.Join(a.Dir, "kept")) // sqlite3 ignores HOME
			if err := os.MkdirAll(filepath.Dir(filepath.Join(a.Dir, test.rcFile)), 0o700); err != nil {
				t.Fatal(err)
			}
			a.write(test.rcFile, test.rc+"\n")
			runSession := func(open, input, comment string) (output string) {
				a.call(open, input)
				a.call("pty_wait", `{"id": "s"}`)
				for line := range strings.Lines(test.echo) {
					output = a.call("pty_send", fmt.Sprintf(`{"id": "s", "data": %q}`, strings.TrimSpace(line)))
				}
				a.call("pty_send", fmt.Sprintf(`{"id": "s", "data": %q}`, strings.ReplaceAll(lastLine(test.echo), "GIT_PAGER", comment)))
				a.call("pty_send", fmt.Sprintf(`{"id": "s", "data": %q}`, test.leave))
				a.call("wait", `{"id": "s", "exit": true}`)
				a.call("pty_close", `{"id": "s"}`)
				return output
			}

			output := runSession("pty_open", fmt.Sprintf(`{"name": "s", "command": %q}`, test.program), "BY_MODEL")
			if !strings.HasPrefix(output, "cat\n") || a.remembers("BY_MODEL") {
				t.Errorf("pager = %q, in history = %v", output, a.remembers("BY_MODEL"))
			}
			runSession("open", fmt.Sprintf(`{"name": "s", "program": [%q]}`, test.program), "BY_PERSON")
			if !a.remembers("BY_PERSON") {
				t.Error("a person's session kept no history either, so this shows nothing")
			}
		})
	}
}

func lastLine(text string) string { return text[strings.LastIndex(text, "\n")+1:] }

func TestModelCanChooseAPager(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	a := newAgent(t)
	a.call("shell_open", `{"preset": "bash", "name": "sh", "env": {"PAGER": "more"}}`)
	a.want("pty_send", `{"id": "sh", "data": "echo $PAGER $GIT_PAGER"}`, "more cat\n[exit code: 0]")
}

func TestWhatAToolStartsIsToldOfTheAgent(t *testing.T) {
	a, _ := withHost(t)
	const echo = `"echo [$AI_AGENT] [$AGENT]"`
	a.Env = append(a.Env, "AGENT=amp")
	for i, shell := range []string{"sh", "ssh:prod"} {
		for _, mode := range []string{``, `, "session": "k"`, `, "send": ["y"]`} {
			if got := a.call("shell", `{"shell": "`+shell+`", "command": `+echo+mode+`}`); !strings.HasPrefix(got, "[ptyctl] [amp]\n") {
				t.Errorf("%s%s: got %q", shell, mode, got)
			}
		}
		a.call("shell_open", fmt.Sprintf(`{"preset": %q, "name": "s%d", "env": {"AGENT": "own"}}`, shell, i))
		a.want("pty_send", fmt.Sprintf(`{"id": "s%d", "data": %s}`, i, echo), "[ptyctl] [own]\n[exit code: 0]")
	}
	if ran := a.exec(`{"shell": "sh", "command": ` + echo + `}`); ran.Stdout != "[] [amp]\n" {
		t.Errorf("a person's command printed %q", ran.Stdout)
	}

	a.write("config.toml", "[presets.router]\nhost = 'prod'\nexecutable = 'none'\n")
	if got := a.call("shell", `{"shell": "router", "command": "echo up"}`); !strings.HasPrefix(got, "up\n") {
		t.Errorf("on a server that takes no variables, got %q", got)
	}
}

func TestPagersStayOffInGDBAndWhereTheEnvironmentIsDropped(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows a nested shell")
	}
	testenv.Need(t, "gdb")
	a, _ := withHost(t)
	a.call("shell_open", `{"preset": "bash", "name": "near"}`)
	a.call("pty_send", `{"id": "near", "data": "gdb -q -nx"}`)
	a.want("pty_send", `{"id": "near", "data": "show height"}`, "Number of lines gdb thinks are in a page is unlimited.\n(gdb) \n[waiting for input]")
	a.call("pty_send", `{"id": "near", "data": "quit"}`)

	a.call("shell_open", `{"preset": "ssh:prod", "name": "far"}`)
	for id, hint := range map[string]string{"near": "[exit code: 0]", "far": "hook=true"} {
		if got := a.call("pty_send", `{"id": "`+id+`", "data": "env -i HOME=$HOME bash --norc"}`); !strings.Contains(got, hint) {
			t.Errorf("%s: got %q, want %q", id, got, hint)
		}
		a.want("pty_send", `{"id": "`+id+`", "hook": true, "data": "echo $PAGER [$HISTFILE]; false"}`, "cat []\n[exit code: 1]")
	}
}
