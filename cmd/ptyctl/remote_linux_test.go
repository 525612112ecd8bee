package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// newRemoteUser returns a user whose server has the tests' ptyctl on its PATH, and a start-up file that talks.
func newRemoteUser(t *testing.T) sshUser {
	t.Helper()
	u := newSSHUser(t, sshtest.Options{})
	own, _ := exec.LookPath("ptyctl")
	u.startUp("PATH="+filepath.Dir(own)+":$PATH", "export GORACE='atexit_sleep_ms=0 halt_on_error=1'", `case $- in *i*) ;; *) printf 'welcome\n\377half a line';; esac`)
	u.endFarDaemonsLast()
	return u
}

func (u sshUser) startUp(lines ...string) {
	sshtest.Append(u.t, filepath.Join(u.server.Home, ".bashrc"), lines...)
}

// farDaemons returns the process ids of those that run on the server.
func (u sshUser) farDaemons() (pids []int) {
	logs, _ := filepath.Glob(u.server.Home + "/.local/state/ptyctl/far-*/log")
	for _, log := range logs {
		text, _ := os.ReadFile(log)
		if strings.Contains(string(text), "DATA RACE") || strings.Contains(string(text), "panic") {
			u.t.Errorf("%s", text)
		}
		if match := regexp.MustCompile(`started: pid (\d+)`).FindSubmatch(text); match != nil {
			if pid, _ := strconv.Atoi(string(match[1])); isAlive(pid) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func (u sshUser) endFarDaemonsLast() {
	u.t.Cleanup(func() {
		u.stopDaemon()
		pids := u.farDaemons()
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
		u.await("the far daemons have left", func() bool { return !slices.ContainsFunc(pids, isAlive) })
	})
}

func (u sshUser) openFar(name string, flags ...string) string {
	u.t.Helper()
	return u.run(append([]string{"open", "ssh:prod", "--remote-daemon", "--clean", "--name", name}, flags...)...)
}

func (u sshUser) configure(lines ...string) {
	sshtest.Append(u.t, filepath.Join(u.dir, "config.toml"), lines...)
}

func TestEveryOperationWorksThroughARemoteDaemon(t *testing.T) {
	u := newRemoteUser(t)
	_, events := u.watch("--json")
	id := u.openFar("p", "--cwd", "/usr", "--env", "A=你好", "--size", "100x30")
	u.expect([]string{"send", "p", "echo $A $PWD $PTYCTL_SESSION; stty size; (exit 3)"}, 3, "你好 /usr "+id+"\n30 100\n")
	u.run("resize", "p", "90x20")
	u.expect([]string{"send", id, "stty size"}, 0, "20 90\n")
	for line, want := range map[string]ptycore.Kind{"read -s -p 'Word: ' x": ptycore.Secret, "head -n1 >/dev/null": ptycore.Input} {
		if status := runJSON[ptycore.Reply](u.user, "send", "p", line).Status; status.Kind != want || !status.Certain {
			t.Errorf("%s: %+v, want %s for certain", line, status, want)
		}
		u.run("send", "p", "answer")
	}
	u.run("send", "p", "echo go$((1+1)); sleep 60", "--until", "go2")
	u.run("signal", "p", "INT")
	if _, _, status := u.try("wait", "p"); status != 130 {
		t.Errorf("after the signal the status is %d", status)
	}
	u.expect([]string{"tail", "p", "--command", "2"}, 0, "20 90\n")
	for command, want := range map[string]string{"history p": "stty size", "screen p": "20 90", "list": "ssh:prod", "tail p --grep 你好.*usr": id} {
		if got := u.run(strings.Fields(command)...); !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", command, got, want)
		}
	}

	person := u.sit(80, 24, "attach", "p").attached()
	person.press("echo typed$((6*7))\r")
	person.sees("typed42")
	person.press("\x1d")
	person.leaves(0)

	u.expectError("SESSION_OWNED", "another owner", "--owner", "other", "send", id, "true")
	u.expectError("NO_SESSION", id+" (p)", "send", "q", "true")
	u.expectError("INVALID_ARGS", "is taken", "open", "bash", "--name", "p")
	u.expectError("INVALID_ARGS", "--record", "open", "ssh:prod", "--remote-daemon", "--record", "r.cast")
	u.run("close", "p")
	u.await("the far daemon has left, with its folder", func() bool {
		left, _ := filepath.Glob(u.server.Home + "/.local/state/ptyctl/*")
		return len(left) == 0
	})
	if status := u.daemon(); status.RemoteDaemons != 0 {
		t.Errorf("a record is left: %+v", status)
	}

	var seen []string
	for !slices.Contains(seen, "closed") && events.Scan() {
		var event api.Event
		if _ = json.Unmarshal(events.Bytes(), &event); event.SessionID != id || event.Name != "p" {
			t.Errorf("event %s", events.Text())
		}
		seen = append(seen, string(event.Type), string(event.Status.Kind))
	}
	if seen[0] != "opened" || !slices.Contains(seen, "secret") {
		t.Errorf("the events are %q", seen)
	}
}

func TestOneWaitCoversNearAndFarSessions(t *testing.T) {
	u := newRemoteUser(t)
	far, near := u.openFar("far"), u.run("open", "bash", "--clean")
	for _, ids := range [][2]string{{far, near}, {near, far}} {
		ends, goesOn := ids[0], ids[1]
		u.run("send", goesOn, "echo kept; until [ -e "+u.dir+"/"+goesOn+" ]; do sleep 0.05; done", "--no-wait")
		u.run("send", ends, "echo first", "--no-wait")
		if reply := runJSON[ptycore.Reply](u.user, "wait", far, near); reply.SessionID != ends || reply.Output != "first\n" {
			t.Errorf("got %+v, want the reply of %s", reply, ends)
		}
		sshtest.Append(t, filepath.Join(u.dir, goesOn))
		u.expect([]string{"wait", goesOn}, 0, "kept\n")
	}
	if _, _, status := u.try("wait", far, near, "--timeout", "100ms"); status != statusTimedOut {
		t.Errorf("with no news the status is %d", status)
	}
}

func TestAModelUsesARemoteDaemonThroughAPreset(t *testing.T) {
	u := newRemoteUser(t)
	u.configure("[presets.far]", `base = "ssh:prod"`, "remote_daemon = true")
	a := u.agent()
	a.call("shell_open", `{"preset": "far", "name": "f"}`, "session pty-")
	a.call("pty_send", `{"id": "f", "data": "echo $PAGER; false"}`, "cat\n[exit code: 1]")
	a.call("pty_send", `{"id": "f", "data": "read -p 'Name? ' x"}`, "input")
	a.call("pty_list", `{}`, `"Name?`)
	a.Close()
	u.await("the agent's far session has ended with it", func() bool { return len(u.farDaemons()) == 0 })
}

func TestAFarSessionOutlivesTheNearDaemon(t *testing.T) {
	u := newRemoteUser(t)
	u.configure(`keep_transcripts = "1h"`)
	id := u.openFar("p")
	for i, end := range []func(){
		func() { u.expect([]string{"daemon", "stop"}, 0, "", "go on") },
		func() {
			pid := u.daemon().PID
			u.signalDaemon(pid, syscall.SIGKILL)
			u.await("it is dead", func() bool { return !isAlive(pid) })
		},
		func() { u.run("daemon", "upgrade") },
	} {
		u.run("send", "p", "n=$((n+1)); echo unread $n", "--no-wait")
		end()
		u.expect([]string{"wait", "p"}, 0, fmt.Sprintln("unread", i+1))
	}
	u.run("close", "p")
	if text := u.run("tail", id); !strings.Contains(text, "unread 3") || !strings.Contains(u.run("list", "--closed"), id) {
		t.Errorf("the kept transcript is %q", text)
	}
}

func TestAFarSessionWithNoLinkIsUnreachableAndNotOver(t *testing.T) {
	u := newRemoteUser(t)
	u.openFar("p")
	_, events := u.watch("p")
	hear := func(word string) {
		t.Helper()
		for !strings.Contains(events.Text(), word) {
			if !events.Scan() {
				t.Fatalf("no event says %s", word)
			}
		}
	}
	u.away(func() {
		u.server.Drop()
		if hear("unreachable"); !strings.Contains(u.run("list"), "unreachable") {
			t.Error("the list does not say so")
		}
		u.expectError("REMOTE_UNREACHABLE", "Nothing was sent", "send", "p", "echo never", "--timeout", "300ms")
	})
	hear("prompt")
	u.expect([]string{"send", "p", "echo back"}, 0, "back\n")
	if history := u.run("history", "p"); strings.Contains(history, "never") {
		t.Errorf("a call that had failed ran later:\n%s", history)
	}
}

func TestReconnectingChecksTheHostKey(t *testing.T) {
	u := newRemoteUser(t)
	u.openFar("p")
	known, _ := os.ReadFile(u.client.KnownHosts)
	os.Remove(u.client.KnownHosts)
	sshtest.Append(t, u.client.KnownHosts, u.server.Name()+" "+sshtest.NewKey(t, "ed25519", "").Public)
	u.server.Drop()
	u.expectError("SSH_HOST_KEY", "may well be alive", "send", "p", "echo secret")
	_ = os.WriteFile(u.client.KnownHosts, known, 0o600)
	u.expect([]string{"send", "p", "echo back"}, 0, "back\n")
}

func TestASandboxRefusesARemoteDaemon(t *testing.T) {
	u := newRemoteUser(t)
	u.expectError("SANDBOX_UNAVAILABLE", "", "open", "ssh:prod", "--remote-daemon", "--sandbox", "read-only")
	if accepted, _ := u.server.Connections(); accepted != 0 {
		t.Errorf("%d connections were made", accepted)
	}
}

func TestAFarSessionWhoseOwnerIsGoneEnds(t *testing.T) {
	u := newRemoteUser(t)
	u.configure(`remote_daemon_keep = "200ms"`)
	u.openFar("p")
	shell, _ := strconv.Atoi(u.run("send", "p", "echo $$"))
	u.run("daemon", "stop")
	u.await("the shell and its daemon have ended", func() bool { return !isAlive(shell) && len(u.farDaemons()) == 0 })
	u.wantLost("p", "no longer running")
}

func TestAKilledFarDaemonHarmsNothingElse(t *testing.T) {
	u := newRemoteUser(t)
	u.openFar("p")
	near := u.run("open", "bash", "--clean")
	shell, _ := strconv.Atoi(u.run("send", "p", "echo $$"))
	_, events := u.watch("--json", "p")
	u.signalDaemon(u.farDaemons()[0], syscall.SIGKILL)
	u.wantLost("p", "no longer running")
	for events.Scan() {
		if strings.Contains(events.Text(), `"opened"`) {
			t.Errorf("a lost session was opened again: %s", events.Text())
		}
	}
	u.await("its shell has ended", func() bool { return !isAlive(shell) })
	u.expect([]string{"send", near, "echo fine"}, 0, "fine\n")
	u.openFar("p")
	u.expect([]string{"send", "p", "echo again"}, 0, "again\n")
}

// impostor puts a script on the far PATH that passes for ptyctl until the link begins.
func (u sshUser) impostor(then string) {
	path := filepath.Join(u.server.Home, "bin", "ptyctl")
	sshtest.Append(u.t, path, "#!/bin/sh", `[ $# = 2 ] && exec echo '{"protocol":1}'`, "echo 'ptyctl-link: ready'", then)
	_ = os.Chmod(path, 0o700)
	u.startUp("PATH=~/bin:$PATH")
}

func TestGarbageFromTheFarSideIsAClearError(t *testing.T) {
	for name, script := range map[string]string{
		"text": "yes", "a huge frame": `printf '\340%016d\177\377\377\377' 0; cat >/dev/null`, "a wrong sum": `printf '\340%016d\0\0\0\1x1234' 0; cat >/dev/null`,
	} {
		t.Run(name, func(t *testing.T) {
			u := newRemoteUser(t)
			near := u.run("open", "bash", "--clean")
			u.openFar("p")
			u.impostor(script)
			u.server.Drop()
			u.expectError("REMOTE_UNREACHABLE", "not ptyctl's protocol", "send", "p", "true")
			u.expectError("REMOTE_UNREACHABLE", "No session was opened", "open", "ssh:prod", "--remote-daemon", "-o", "ConnectTimeout=9")
			u.expect([]string{"send", near, "echo fine"}, 0, "fine\n")
		})
	}
}

var buildStatic = sync.OnceValues(func() (string, error) { return buildIn("../..", "static") })

// staticBuild returns a ptyctl as it is released. The tests' own is a test binary.
func staticBuild(t testing.TB) string {
	t.Helper()
	program, err := buildStatic()
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// withBuild returns a user who has a ptyctl that can be copied.
func (u user) withBuild(program string) user {
	u.env = append(slices.Clone(u.env), "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
	return u
}

func TestTheBinaryIsCopiedOnceAndOnlyWhenAsked(t *testing.T) {
	testenv.Large(t)
	u := newSSHUser(t, sshtest.Options{})
	u.user = u.withBuild(staticBuild(t))
	u.endFarDaemonsLast()
	copies := func() []string {
		found, _ := filepath.Glob(u.server.Home + "/.cache/ptyctl/*")
		return found
	}
	copied := func() bool {
		opened := runJSON[api.Opened](u.user, "open", "ssh:prod", "--remote-daemon", "--clean")
		u.expect([]string{"send", opened.SessionID, "echo hi"}, 0, "hi\n")
		u.run("close", opened.SessionID)
		u.await("the daemon has left", func() bool { return len(u.farDaemons()) == 0 })
		return strings.Contains(fmt.Sprint(opened.Notes), "copied ptyctl")
	}
	if u.run("open", "ssh:prod"); len(copies()) != 0 {
		t.Fatal("it was copied unasked")
	}
	if !copied() || copied() || len(copies()) != 1 {
		t.Fatalf("it was not copied exactly once: %q", copies())
	}
	damaged := copies()[0]
	os.Remove(damaged)
	_ = os.WriteFile(damaged, []byte("#!/bin/sh\ntouch ~/ran\n"), 0o700)
	if !copied() {
		t.Error("a damaged copy was not replaced")
	}
	if _, err := os.Stat(u.server.Home + "/ran"); err == nil {
		t.Error("a damaged copy was run")
	}
}

func TestAnotherProcessorIsNamed(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	path := filepath.Join(u.server.Home, "bin", "uname")
	sshtest.Append(t, path, "#!/bin/sh", `[ $1 = -s ] && echo Linux || echo riscv64`)
	_ = os.Chmod(path, 0o700)
	u.startUp("PATH=~/bin:$PATH")
	u.expectError("FAILED", "processor riscv64", "open", "ssh:prod", "--remote-daemon")
	u.expect([]string{"list"}, 0, "", "no sessions")
}
