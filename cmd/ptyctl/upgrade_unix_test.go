//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

func TestWhatIsUnderWayGoesOnThroughAnUpgrade(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	u.run("open", "bash", "--clean", "--name", "s")
	person := u.sit(80, 24, "attach", "s").attached()
	_, events := u.watch("--json")
	const gate = "until [ -e go ]; do sleep 0.02; done; "
	job := runJSON[api.Ran](u, "exec", "--shell", "bash", "--background", gate+"echo job").JobID
	u.run("exec", "--shell", "bash", "--keep", "k", "x=kept")
	a := u.agent()
	agents := strings.Fields(strings.SplitAfter(a.call("shell_open", `{"preset": "bash"}`, "session "), "session ")[1])[0]
	agents = strings.TrimSuffix(agents, ":")

	sent := make(chan string)
	go func() {
		stdout, _, _ := u.try("send", "s", "touch began; "+gate+"echo sent")
		sent <- stdout
	}()
	eventually(t, "the command runs", func() bool { _, err := os.Stat(filepath.Join(u.dir, "began")); return err == nil })
	u.run("daemon", "upgrade")
	if !strings.Contains(u.run("jobs"), job) {
		t.Error("the job is not listed")
	}
	_ = os.WriteFile(filepath.Join(u.dir, "go"), nil, 0o600)
	if got := <-sent; got != "sent\n" {
		t.Errorf("the send gave %q", got)
	}
	if got := u.run("jobs", "wait", job); got != "job" {
		t.Errorf("the job gave %q", got)
	}
	for name, want := range map[string]string{"k": "[kept]", "new": "[]"} {
		if got := u.run("exec", "--shell", "bash", "--keep", name, `echo "[$x]"`); got != want {
			t.Errorf("the kept shell %s gave %q", name, got)
		}
	}

	person.press("read -s -p Word: x\r")
	person.sees("\nWord:")
	for event := (api.Event{}); event.Status.Kind != ptycore.Secret; {
		if !events.Scan() || json.Unmarshal(events.Bytes(), &event) != nil {
			t.Fatalf("the events ended with %q", events.Text())
		}
	}
	a.call("pty_send", `{"id": "`+agents+`", "data": "echo $((6*7))"}`, "42")
	a.Close()
	eventually(t, "the agent's session has ended with it", func() bool { return !strings.Contains(u.run("list", "--all"), agents) })
	u.run("close", "--all")
	person.leaves(0)
	eventually(t, "the old daemon has left", func() bool { return len(u.daemon().Earlier) == 0 })
}

func TestNoCallFailsDuringUpgrades(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	u.run("open", "bash", "--clean", "--name", "s")
	upgraded := make(chan struct{})
	var callers sync.WaitGroup
	for _, step := range []func(n int){
		func(n int) {
			if stdout, notes, _ := u.try("send", "s", fmt.Sprint("echo ", n)); stdout != fmt.Sprintln(n) {
				t.Errorf("send %d gave %q, %q", n, stdout, notes)
			}
		},
		func(int) {
			id, notes, _ := u.try("open", "bash", "--clean")
			id = strings.TrimSpace(id)
			list, _, _ := u.try("list")
			if closed, _, _ := u.try("close", id, "--json"); id == "" || !strings.Contains(list, id) || !strings.Contains(closed, "true") {
				t.Errorf("opened %q (%s), listed %q, and closed %q", id, notes, list, closed)
			}
		},
	} {
		callers.Go(func() {
			for n := 0; !t.Failed(); n++ {
				select {
				case <-upgraded:
					return
				default:
					step(n)
				}
			}
		})
	}
	for range 15 {
		u.run("daemon", "upgrade")
		u.run("screen", "s")
	}
	close(upgraded)
	callers.Wait()
}

func TestOutputThatWasNotPrintedIsUnreadAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	u.run("open", "bash", "--clean", "--name", "s")
	u.run("daemon", "upgrade")
	// This is more than a pipe holds, and less than the socket does besides.
	u.run("send", "s", "seq 15000; echo last$((1+1))", "--no-wait")
	eventually(t, "the command has ended", func() bool { return strings.Contains(u.run("screen", "s"), "last2") })
	blocked := u.command("wait", "s")
	stdout, _ := blocked.StdoutPipe()
	if err := blocked.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = stdout.Read(make([]byte, 1))
	u.run("daemon", "upgrade")
	_, _ = blocked.Process.Kill(), blocked.Wait()
	eventually(t, "the rest is read", func() bool { return strings.Contains(u.run("wait", "s"), "last2") })
}

func TestAKilledPredecessorGivesAClearEnding(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	u.run("open", "bash", "--clean", "--name", "s")
	pid := u.daemon().PID
	u.run("daemon", "upgrade")
	u.run("list")
	u.signalDaemon(pid, syscall.SIGKILL)
	u.wantLost("s", "no longer running")
}

// wantLost checks that a session has ended with its daemon, and says why.
func (u user) wantLost(id, words string) {
	u.t.Helper()
	stdout, _, _ := u.try("--json", "wait", id)
	var reply ptycore.Reply
	_ = json.Unmarshal([]byte(stdout), &reply)
	if s := reply.Status; s.Kind != ptycore.Exited || s.Reason != "daemon-lost" || s.ExitCode != nil || !strings.Contains(reply.Output, words) {
		u.t.Errorf("got %s, want an end with %q", stdout, words)
	}
	u.run("close", id)
}
