package harness_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// withWSL returns an agent whose wsl preset runs testdata/wsl.py, for a user of that shell.
func withWSL(t *testing.T, shell string) agent {
	t.Helper()
	a := newAgent(t)
	standIn, err := filepath.Abs("testdata/wsl.py")
	if err != nil {
		t.Fatal(err)
	}
	a.Env = append(a.Env, "WSL_HOME="+a.Dir, "WSL_SHELL="+testenv.Need(t, shell))
	a.write("wsl.exe", "#!/bin/sh\nexec '"+testenv.Need(t, "python3")+"' '"+standIn+"' \"$@\"\n")
	a.write("config.toml", "[presets.wsl]\nexecutable = '~/wsl.exe'\ncwd = '~'\n")
	if err := os.MkdirAll(filepath.Join(a.Dir, ".config", "fish"), 0o700); err != nil {
		t.Fatal(err)
	}
	for file, word := range map[string]string{".bash_profile": "login", ".zprofile": "login", ".profile": "login", ".bashrc": "rc", ".zshrc": "rc"} {
		a.write(file, "READ=${READ}"+word+"\n")
	}
	a.write(".config/fish/config.fish", "status is-login; and set -g READ login; or set -g READ rc\n")
	return a
}

// sendInWSL opens a session, and returns the reply to one command.
func (a agent) sendInWSL(open, command string) ptycore.Reply {
	a.t.Helper()
	opened, err := a.try("open", open)
	if err != nil {
		a.t.Fatal(err)
	}
	data, _ := json.Marshal(command)
	sent, err := a.try("pty_send", `{"id": "`+opened.Value.(harness.Opened).SessionID+`", "data": `+string(data)+`}`)
	if err != nil {
		a.t.Fatal(err)
	}
	return sent.Value.(ptycore.Reply)
}

func TestWSLShellsReportExitCodes(t *testing.T) {
	for _, test := range []struct{ shell, open, read string }{
		{"bash", `"wsl"`, "login"},
		{"zsh", `"wsl:Debian", "user": "me"`, "loginrc"},
		{"fish", `"wsl"`, "login"},
		{"bash", `"wsl", "clean": true`, ""},
		{"bash", `"wsl:Debian/bash"`, "rc"},
		{"bash", `"wsl:Debian/bash", "login": true`, "login"},
		{"zsh", `"wsl:Debian/zsh"`, "rc"},
		{"zsh", `"wsl:Debian/zsh", "clean": true`, ""},
		{"fish", `"wsl:Debian/fish"`, "rc"},
		{"dash", `"wsl:Debian/dash"`, ""},
		{"ksh", `"wsl:Debian/ksh"`, ""},
		{"mksh", `"wsl:Debian/mksh"`, ""},
		{"busybox", `"wsl:Debian/busybox"`, ""},
	} {
		t.Run(test.shell+" "+test.open, func(t *testing.T) {
			a, temp := withWSL(t, test.shell), t.TempDir()
			reply := a.sendInWSL(`{"preset": `+test.open+`, "env": {"WORD": "it's 中文", "TMPDIR": "`+temp+`"}}`, `echo "$READ,$WORD"; sh -c 'exit 3'`)
			if code, _ := reply.Status.Code(); code != 3 || !reply.Status.Certain || reply.Output != test.read+",it's 中文\n" {
				t.Errorf("got %+v", reply)
			}
			if left, _ := filepath.Glob(filepath.Join(temp, "ptyctl-hook-*")); len(left) > 0 {
				t.Errorf("the hook left %q", left)
			}
		})
	}
}

func TestWSLShellsOfOtherDialectsReportExitCodes(t *testing.T) {
	for _, shell := range []string{"nu", "pwsh"} {
		t.Run(shell, func(t *testing.T) {
			reply := withWSL(t, shell).sendInWSL(`{"preset": "wsl:Debian/`+shell+`", "clean": true, "env": {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}}`, "sh -c 'exit 3'")
			if code, _ := reply.Status.Code(); code != 3 || !reply.Status.Certain {
				t.Errorf("got %+v", reply)
			}
		})
	}
}

func TestWSLHookGivesBackASharedZDOTDIR(t *testing.T) {
	a := withWSL(t, "zsh")
	a.write(".config/.zshrc", "READ=elsewhere\n")
	reply := a.sendInWSL(`{"preset": "wsl", "env": {"ZDOTDIR": "`+a.Dir+`/.config"}}`, "echo $READ")
	if reply.Output != "elsewhere\n" || reply.Status.ExitCode == nil {
		t.Errorf("got %+v", reply)
	}
}

func TestWSLShellOpensWithoutAHookThatCannotLoad(t *testing.T) {
	for _, test := range []struct{ shell, open, read string }{
		{"dash", `"wsl"`, "login"},
		{"tcsh", `"wsl:Debian/tcsh", "env": {"READ": "set"}`, "set"},
		{"bash", `"wsl", "env": {"TMPDIR": "/nowhere"}`, "login"},
		{"bash", `"wsl:Debian/bash", "env": {"TMPDIR": "/nowhere"}`, "rc"},
	} {
		t.Run(test.shell+" "+test.open, func(t *testing.T) {
			reply := withWSL(t, test.shell).sendInWSL(`{"preset": `+test.open+`}`, "echo $READ")
			if status := reply.Status; status.Kind != ptycore.Prompt || status.Certain || status.ExitCode != nil || !strings.HasPrefix(reply.Output, test.read+"\n") {
				t.Errorf("got %+v", reply)
			}
		})
	}
}

func TestCommandEndedInWSLIsNotClaimedToBeGone(t *testing.T) {
	a := withWSL(t, "bash")
	warns := func(ran harness.Ran) bool {
		return slices.ContainsFunc(ran.Notes, func(note string) bool { return strings.Contains(note, "may still be running") })
	}
	for input, want := range map[string]bool{
		`"shell": "wsl", "command": "sleep 30", "timeoutMs": 300`:                 true,
		`"shell": "wsl", "command": "sleep 30", "timeoutMs": 300, "session": "k"`: true,
		`"shell": "wsl", "command": "exit 3"`:                                     false,
		`"shell": "bash", "command": "sleep 30", "timeoutMs": 300`:                false,
	} {
		if ran := a.exec("{" + input + "}"); warns(ran) != want {
			t.Errorf("%s: got %+v", input, ran)
		}
	}
	a.exec(`{"shell": "wsl", "command": "true", "session": "k"}`)
	if ran := a.exec(`{"shell": "wsl", "session": "k", "session_reset": true}`); !warns(ran) {
		t.Errorf("a reset: got %+v", ran)
	}
	job := a.exec(`{"shell": "wsl", "command": "sleep 30", "run_in_background": true}`).JobID
	if text := a.call("job_kill", `{"id": "`+job+`"}`); !strings.Contains(text, "may still be running") {
		t.Errorf("job_kill: got %q", text)
	}
}

func TestShellIsKeptInWSL(t *testing.T) {
	a := withWSL(t, "bash")
	a.exec(`{"shell": "wsl", "command": "x=7; cd /", "session": "k"}`)
	if ran := a.exec(`{"shell": "wsl", "command": "echo $x $PWD", "session": "k"}`); ran.Stdout != "7 /\n" || ran.Shell.Fresh {
		t.Errorf("got %+v", ran)
	}
}

func TestCommandInWSLTakesAUserAndNeitherAnswersNorASandbox(t *testing.T) {
	a := withWSL(t, "bash")
	a.write("wsl.exe", "#!/bin/sh\necho \"$@\"\n")
	if ran := a.exec(`{"shell": "wsl", "distro": "Debian", "user": "me", "command": "true"}`); !strings.HasPrefix(ran.Stdout, "-d Debian -u me ") {
		t.Errorf("got %+v", ran)
	}
	a.wantRefusal("shell", `{"shell": "wsl", "command": "true", "send": ["y"]}`, "INVALID_ARGS", "open a session")
	a.wantRefusal("shell", `{"shell": "wsl", "command": "true", "sandbox_permissions": "read-only"}`, "SANDBOX_UNAVAILABLE", "reach")
}
