//go:build unix

package harness_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

func withShell(t *testing.T) agent {
	t.Helper()
	t.Parallel()
	testenv.Need(t, "bash")
	a := newAgent(t)
	a.call("shell_open", `{"preset": "bash", "name": "sh", "cwd": " ", "env": {"GREETING": "你好"}}`)
	return a
}

func (a agent) want(operation, input, text string) {
	a.t.Helper()
	if got := a.call(operation, input); got != text {
		a.t.Errorf("%s %s = %q, want %q", operation, input, got, text)
	}
}

func TestTextForAModelEndsWithWhoseTurnItIs(t *testing.T) {
	a := withShell(t)
	a.want("pty_send", `{"id": "sh", "data": "echo $GREETING; false", "until": " "}`, "你好\n[exit code: 1]")
	a.want("pty_send", `{"id": "sh", "data": "read -p 'Name: ' n"}`, "Name: \n[waiting for input]")
	a.want("pty_send", `{"id": "sh", "data": "Ann", "keys": ["Enter"]}`, "[exit code: 0]")
	a.want("pty_send", `{"id": "sh", "data": "echo $n"}`, "Ann\n[exit code: 0]")
	a.want("pty_send", `{"id": "sh", "data": "exec sleep 300", "timeoutMs": 500}`, "[timed out after 500ms]\n[still running]")
	a.call("pty_signal", `{"id": "sh", "signal": "KILL"}`)
	a.want("pty_wait", `{"id": "sh"}`, "[session ended: exit]\n[killed by signal: SIGKILL]\n[exit code: 137]")
	a.wantRefusal("pty_send", `{"id": "sh", "data": "ls"}`, "SESSION_EXITED", "")
	a.want("pty_close", `{"id": "sh"}`, "[closed]")
	a.want("pty_close", `{"id": "sh"}`, "[no such session]")
}

func TestPasswordPromptIsWaitingForInputToo(t *testing.T) {
	withShell(t).want("pty_send", `{"id": "sh", "data": "read -sp 'PIN: '"}`,
		"PIN: \n[what is typed will be hidden, as for a password]\n[waiting for input]")
}

func TestCommandThatEndsBeforeItsMatchSaysSo(t *testing.T) {
	withShell(t).want("pty_send", `{"id": "sh", "data": "echo bye", "until": "listening"}`, "bye\n[until did not match]\n[exit code: 0]")
}

func TestSendWithABadKeyTypesNothing(t *testing.T) {
	a := withShell(t)
	a.wantRefusal("pty_send", `{"id": "sh", "data": "echo one", "keys": ["Carriage"]}`, "INVALID_ARGS", "Enter")
	a.want("pty_send", `{"id": "sh", "data": "echo two", "keys": [""]}`, "two\n[exit code: 0]")
}

func TestReadingAgainSaysFromWhereToGoOn(t *testing.T) {
	a := withShell(t)
	a.call("pty_send", `{"id": "sh", "data": "seq 4"}`)
	for _, filter := range []string{`"since": 0`, `"grep": "[0-9]"`} {
		first, rest, _ := strings.Cut(a.call("pty_tail", `{"id": "sh", "lines": 2, `+filter+`}`), "[more follows; call pty_tail again with since=")
		since, _, _ := strings.Cut(rest, "]")
		if got := first + a.call("pty_tail", `{"id": "sh", "since": `+since+`}`); got != "1\n2\n3\n4\n[exit code: 0]" {
			t.Errorf("with %s, the pages are %q", filter, got)
		}
	}
}

func TestShellThatIsOpenedByItsPathReportsExitCodes(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	if text := a.call("pty_open", `{"command": "`+testenv.Need(t, "bash")+`", "name": "sh"}`); !strings.HasSuffix(text, "]\n[at the prompt]") {
		t.Errorf("pty_open = %q", text)
	}
	a.want("pty_send", `{"id": "sh", "data": "false"}`, "[exit code: 1]")

	a.write("bash", "#!/bin/sh\necho another program")
	if text := a.call("pty_open", `{"command": "`+a.Dir+`/bash"}`); !strings.HasPrefix(text, "another program") {
		t.Errorf("pty_open = %q", text)
	}
}

func TestToolRepliesAreBoundedAndSayWhereTheRestIs(t *testing.T) {
	a := withShell(t)
	text := a.call("pty_send", `{"id": "sh", "data": "seq 100000"}`)
	if len(text) > 65<<10 || !strings.HasPrefix(text, "1\n2\n") || !strings.Contains(text, "100000\n[output truncated") {
		t.Errorf("got %d bytes, ending %q", len(text), text[len(text)-200:])
	}
	result, err := a.try("pty_tail", `{"id": "sh", "since": 0}`)
	if err != nil {
		t.Fatal(err)
	}
	if reply := result.Value.(ptycore.Reply); !reply.More || strings.Count(reply.Output, "\n") != 200 {
		t.Errorf("pty_tail gave %d lines, more = %v", strings.Count(reply.Output, "\n"), reply.More)
	}
	a.want("pty_tail", `{"id": "sh"}`, "[exit code: 0]")
}

func TestPtyOpenTakesACommandLineOrArguments(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.Env = append(a.Env, "SHELL=/bin/sh")
	for input, want := range map[string]string{
		`{"command": "test -t 0 && echo 'a  b' | tr a-z A-Z"}`: "A  B\n",
		`{"command": "echo", "args": ["$HOME", "|"]}`:          "$HOME |\n",
		`{"command": "tty"}`:                                   "/dev/",
	} {
		if got := a.call("pty_open", input); !strings.HasPrefix(got, want) {
			t.Errorf("pty_open %s = %q, want %q first", input, got, want)
		}
	}
}

func TestWhatPtyOpenShowsDoesNotComeAgain(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.Env = append(a.Env, "SHELL="+testenv.Need(t, "bash"))
	if text := a.call("pty_open", `{"name": "s", "command": "echo banner; read -p 'Name: ' n; echo hello $n"}`); !strings.HasPrefix(text, "banner\nName: \n") {
		t.Errorf("pty_open = %q", text)
	}
	a.want("pty_send", `{"id": "s", "data": "Ann"}`, "hello Ann\n[session ended: exit]\n[exit code: 0]")
	if text := a.call("pty_tail", `{"id": "s", "since": 0}`); !strings.HasPrefix(text, "banner\n") {
		t.Errorf("reading again gave %q", text)
	}
}

func TestOwnersCannotTouchEachOthersSessions(t *testing.T) {
	a := withShell(t)
	id, _, _ := strings.Cut(a.call("pty_list", ""), " ")
	b := a
	b.Owner = "other"
	b.want("pty_list", "", "[no sessions]")
	for _, operation := range []string{"pty_send", "pty_wait", "pty_tail", "pty_screen", "pty_resize", "pty_signal", "pty_close"} {
		b.wantRefusal(operation, `{"id": "`+id+`"}`, "SESSION_OWNED", id)
	}
	if err := a.host.CloseOwner(b.Owner); err != nil {
		t.Fatal(err)
	}
	a.want("pty_send", `{"id": "sh", "data": "true"}`, "[exit code: 0]")
}

func TestMountingAgainKeepsTheCap(t *testing.T) {
	a := withShell(t)
	a.write("config.toml", "max_sessions = 1\n")
	for _, tool := range a.mount(nil, harness.PTY, harness.Terminal) {
		if tool.Name != "pty_open" && tool.Name != "shell_open" {
			continue
		}
		if _, err := tool.Call(t.Context(), a.Caller, json.RawMessage(`{}`)); !errors.Is(err, ptycore.ErrLimit) {
			t.Errorf("%s: %v", tool.Name, err)
		}
	}
}

func TestBrokenConfigStopsOnlyOpens(t *testing.T) {
	a := withShell(t)
	a.write("config.toml", "tail_lines = [\n")
	a.wantRefusal("shell_open", `{}`, "INVALID_CONFIG", "config.toml")
	a.want("pty_send", `{"id": "sh", "data": "echo hi"}`, "hi\n[exit code: 0]")
	a.call("pty_tail", `{"id": "sh"}`)
	a.call("pty_list", "")
	a.want("pty_close", `{"id": "sh"}`, "[closed]")
}

func TestContainerIsRemovedBeforeCloseReturns(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.write("podman", "#!/bin/sh\n[ $1 = run ] && exec cat\necho $1 >> \"$HOME/engine.log\"\n")
	a.Env = append(a.Env, "PATH="+a.Dir+":"+os.Getenv("PATH"))
	a.call("shell_open", `{"preset": "podman:alpine", "name": "box"}`)
	a.call("pty_close", `{"id": "box"}`)
	if log, err := os.ReadFile(filepath.Join(a.Dir, "engine.log")); string(log) != "rm\n" {
		t.Errorf("the engine was asked for %q, %v", log, err)
	}
}
