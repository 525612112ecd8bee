//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

func newSupervisor(t *testing.T) user {
	t.Helper()
	t.Parallel()
	testenv.Need(t, "bash")
	return newUser(t)
}

// wantWords checks that a command prints all the words, on either stream.
func (u user) wantWords(command string, words ...string) {
	u.t.Helper()
	stdout, stderr, _ := u.try(strings.Fields(command)...)
	for _, word := range words {
		if !strings.Contains(stdout+stderr, word) {
			u.t.Errorf("%s: %q is not in\n%s%s", command, word, stdout, stderr)
		}
	}
}

func TestNotifyCommandHearsOfAnAgentsQuestions(t *testing.T) {
	u := newSupervisor(t)
	a := u.agent()
	a.call("shell_open", `{"preset": "bash", "name": "$(touch pwned)"}`, "session")
	u.run("config", "set", "notify_command", `["sh", "-c", "cat >>heard"]`) // while the agent's session is open
	heard := func() (events []api.Event) {
		text, _ := os.ReadFile(filepath.Join(u.dir, "heard"))
		for line := range strings.Lines(string(text)) {
			var event api.Event
			if json.Unmarshal([]byte(line), &event) == nil {
				events = append(events, event)
			}
		}
		return events
	}
	send := func(data, want string) {
		a.call("pty_send", `{"id": "$(touch pwned)", "data": "`+data+`"}`, want)
	}
	send("echo plain", "plain")
	send("read -sp '密码: ' x; read -p 'Name? ' y", "hidden")
	eventually(t, "the first is heard", func() bool { return len(heard()) == 1 })
	u.run("daemon", "upgrade")
	u.run("list")
	send("hunter2", "input")
	eventually(t, "the second is heard", func() bool { return len(heard()) >= 2 })
	events := heard()
	if first := events[0]; len(events) != 2 || first.Name != "$(touch pwned)" || first.Status.Kind != ptycore.Secret ||
		!strings.Contains(first.Status.Prompt, "密码") || events[1].Status.Kind != ptycore.Input {
		t.Errorf("it heard %+v", events)
	}
}

func TestAFailingNotifyCommandIsReportedInTheList(t *testing.T) {
	u := newSupervisor(t)
	u.run("open", "bash", "--clean", "--name", "s")
	for command, words := range map[string]string{`["no-such-notifier"]`: "no-such-notifier", `["sh", "-c", "echo no display >&2; exit 3"]`: "no display"} {
		u.run("config", "set", "notify_command", command)
		u.run("send", "s", "read x")
		eventually(t, "the list says "+words, func() bool {
			_, notes, _ := u.try("list")
			return strings.Contains(notes, "notify_command") && strings.Contains(notes, words)
		})
		u.run("send", "s", "")
	}
}

func TestListSaysWhatHappensAndWhatItLeavesOut(t *testing.T) {
	u := newSupervisor(t)
	u.env = append(u.env, "USER=ann", "SSH_CLIENT=192.0.2.1 1234 22")
	for name, line := range map[string]string{"pin": "read -sp 'PIN: ' x", "tool": `printf '\e]7501;state=idle:app=tf\a'; read x`} {
		u.run("--owner", "bot", "open", "bash", "--clean", "--name", name)
		u.run("--owner", "bot", "send", name, line)
	}
	u.wantWords("list", "no sessions of your own", "other owners have 2", "1 waiting for a secret", "list --all")
	person := u.sit(80, 24, "attach", "pin").attached()
	u.wantWords("list --all", "read -sp 'PIN: ' x | asks: PIN:", "reports idle", "ann from 192.0.2.1")
	person.press("1\r\x1d")
	person.leaves(0)
	eventually(t, "the command and the person have gone", func() bool {
		list := u.run("list", "--all")
		return !strings.Contains(list, "PIN") && !strings.Contains(list, "ATTACHED")
	})
}

func TestARefusalGivesTheOwnerToUse(t *testing.T) {
	u := newSupervisor(t)
	id := u.run("--owner", "Ann's bot", "open", "bash", "--clean", "--name", "s")
	job := u.run("--owner", "bot", "exec", "--shell", "bash", "--background", "echo out")
	for _, command := range []string{"send " + id + " true", "tail s", "events " + id, "close " + id, "screen " + id[:9]} {
		u.wantWords(command, `add --owner 'Ann'\''s bot'`)
	}
	u.wantWords("jobs output "+job, "add --owner bot")
	u.wantWords("jobs --all", job, "OWNER", "bot")
	if text := u.agent().call("pty_send", `{"id": "`+id+`", "data": "true"}`, "another owner"); strings.Contains(text, "--owner") {
		t.Errorf("a model was told %q", text)
	}
}

func TestAUniquePrefixOfAnIDIsEnough(t *testing.T) {
	u := newSupervisor(t)
	u.run("config", "set", "keep_transcripts", "1h")
	u.run("config", "set", "max_sessions", "17")
	var id, twin string
	for byDigit := map[string]string{}; twin == ""; byDigit[id[:5]] = id {
		id = u.run("open", "bash", "--clean")
		twin = byDigit[id[:5]]
	}
	u.wantWords("close "+id[:5], "2 ids start with", id, twin)
	short := id[:len(id)-1]
	if got := u.run("send", short, "echo $PTYCTL_SESSION"); got != id {
		t.Errorf("%s is %s", short, got)
	}
	u.wantWords("close "+id[4:], "there was no session") // It could be a name.
	u.run("send", short, "echo news", "--no-wait")
	u.wantWords("wait "+twin[:12]+" "+short+" --until news", "news")
	u.run("close", short)
	u.wantWords("history "+short, "echo news")
	job := u.run("exec", "--shell", "bash", "--background", "echo out")
	u.wantWords("jobs wait "+job[:6], "out")
}

func TestReuseOpensOnlyWhatIsNotOpen(t *testing.T) {
	u := newSupervisor(t)
	ids := make([]string, 4)
	var racers sync.WaitGroup
	for i := range ids {
		racers.Go(func() { ids[i], _, _ = u.try("open", "bash", "--clean", "--name", "s", "--reuse") })
	}
	racers.Wait()
	id := strings.TrimSpace(ids[0])
	if strings.Join(ids, "") != strings.Repeat(id+"\n", len(ids)) {
		t.Fatalf("the racers got %q", ids)
	}
	u.run("send", "s", "echo unread", "--no-wait")
	if opened := runJSON[api.Opened](u, "open", "sh", "--name", "s", "--reuse"); !opened.Reused || opened.SessionID != id || len(opened.Notes) != 1 {
		t.Errorf("%+v", opened)
	}
	u.wantWords("wait s", "unread")
	u.wantWords("open --name s --reuse --sandbox read-only", "not known to have the sandbox")
	u.wantWords("open --reuse", "--name")
	u.try("send", "s", "exit 3")
	if stdout, notes, _ := u.try("open", "bash", "--name", "s", "--reuse"); !strings.HasPrefix(stdout, "pty-") || stdout == ids[0] || !strings.Contains(notes, "had ended") {
		t.Errorf("after its exit: %q, %q", stdout, notes)
	}
}

func TestAGroupOpensItsMissingSessions(t *testing.T) {
	u := newSupervisor(t)
	_ = os.Mkdir(filepath.Join(u.dir, "商店"), 0o700)
	config := "\ufeff[groups.shop]\r\nserver = { preset = \"bash\", cwd = \"~/商店\", run = \"echo $((6*7)) >>runs; read x\" }\r\n" +
		"tests = { preset = \"bash\" }\r\n[groups.half]\r\nlost = { cwd = \"/no/such\" }\r\nfine.preset = \"sh\"\r\n"
	_ = os.WriteFile(filepath.Join(u.dir, "config.toml"), []byte(config), 0o600)
	u.wantWords("open --group shop", "server  opened", "tests   opened")
	u.run("wait", "server")
	u.run("close", "tests")
	u.wantWords("open --group shop", "server  was open", "tests   opened")
	if runs, _ := os.ReadFile(filepath.Join(u.dir, "商店", "runs")); string(runs) != "42\n" {
		t.Errorf("the command wrote %q", runs)
	}
	u.wantWords("open --group half", "lost: ", "/no/such", "the other 1 are open")
	u.wantWords("open --group shoq", "half, shop")
	u.wantWords("open --group shop --clean", "goes alone")
	u.wantWords("config set groups.shop.db.preset bsah", `"bsah"`, "bash")
	u.wantWords("config set groups.shop.db.rnu x", "run")

	_ = os.WriteFile(filepath.Join(u.dir, ".bashrc"), []byte("read -p 'Update? ' x\n"), 0o600)
	u.run("close", "server")
	u.wantWords("open --group shop", "Update?", "its command was not run")
}

func TestAStoppedEngineFailsDoctorOnlyWhenNamed(t *testing.T) {
	u := newSupervisor(t)
	u.shell().run("-ec", `mkdir bin; ln -s "$(command -v bash)" bin; printf '#!/bin/sh\n[ "$1" = --version ] || { echo not running >&2; exit 1; }\n' >bin/docker; chmod +x bin/docker`)
	u.env = append(u.env, "PATH="+filepath.Join(u.dir, "bin"))
	for command, want := range map[string]int{"doctor": 0, "doctor docker": statusFailed} {
		if stdout, stderr, status := u.try(strings.Fields(command)...); status != want || !strings.Contains(stdout+stderr, "not running") {
			t.Errorf("%s: status %d\n%s%s", command, status, stdout, stderr)
		}
	}
}
