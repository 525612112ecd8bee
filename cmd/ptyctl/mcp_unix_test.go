//go:build unix

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// nodeAgent returns the command that has testdata/agent.cjs carry out a task.
func (u user) nodeAgent(task string) *exec.Cmd {
	u.t.Helper()
	node := testenv.Need(u.t, "node")
	testenv.Need(u.t, "bash")
	modules := os.Getenv("NODE_PATH")
	if _, err := os.Stat(filepath.Join(modules, "@modelcontextprotocol", "sdk")); err != nil {
		testenv.Missing(u.t, "the npm package @modelcontextprotocol/sdk is not in the folder that NODE_PATH names")
	}
	script, err := filepath.Abs("testdata/agent.cjs")
	if err != nil {
		u.t.Fatal(err)
	}
	cmd := exec.Command(node, script, task)
	cmd.Dir, cmd.Env = u.dir, append([]string{"NODE_PATH=" + modules}, u.env...)
	return cmd
}

func TestThirdPartyClientDoesRealWork(t *testing.T) {
	testenv.Large(t)
	for task, program := range map[string]string{
		"list": "sh", "debug": "python3", "password": "python3", "server": "python3", "vim": "vim", "approval": "sh",
	} {
		t.Run(task, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, program)
			if output, err := newUser(t).nodeAgent(task).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

// awaitEnd fails unless the processes are gone within the promised five seconds.
func awaitEnd(t *testing.T, pids ...int) {
	t.Helper()
	deadline := time.Now().Add(5 * time.Second)
	for _, pid := range pids {
		for syscall.Kill(pid, 0) == nil { // they are not this process's children, so there is no event
			if time.Now().After(deadline) {
				t.Fatalf("process %d of %v still runs", pid, pids)
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func TestKilledClientLeavesNoProcess(t *testing.T) {
	t.Parallel()
	client := newUser(t).nodeAgent("linger")
	client.Stderr = os.Stderr
	stdout, err := client.StdoutPipe()
	if err == nil {
		err = client.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var session, job, kept int
	_, err = fmt.Fscan(stdout, &session, &job, &kept)
	_ = client.Process.Kill()
	_ = client.Wait()
	if err != nil {
		t.Fatal(err)
	}
	awaitEnd(t, session, job, kept)
}

// openShell opens a session named sh, and returns its id and its process's.
func (a agent) openShell() (id string, pid int) {
	a.t.Helper()
	id = regexp.MustCompile(`pty-\w+`).FindString(a.call("shell_open", `{"preset": "sh", "name": "sh"}`, "[session pty-"))
	if _, err := fmt.Sscan(a.call("pty_send", `{"id": "sh", "data": "echo $$"}`, "[exit code: 0]"), &pid); err != nil {
		a.t.Fatal(err)
	}
	return id, pid
}

func TestKilledServerLeavesNoProcessUnlessItHasAnOwner(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	named, nameless := u.agent("--owner", "ann"), u.agent()
	_, kept := named.openShell()
	_, closed := nameless.openShell()
	for _, a := range []agent{named, nameless} {
		if err := a.server.Process.Kill(); err != nil {
			t.Fatal(err)
		}
	}
	awaitEnd(t, closed)
	u.agent("--owner", "ann").call("pty_send", `{"id": "sh", "data": "echo $$"}`, strconv.Itoa(kept))
}

func TestSignalledServerEndsItsCallsAndRemovesItsFiles(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			if signal.Ignored(sig) {
				t.Skip("the server would inherit that the signal is ignored")
			}
			a := newUser(t).agentNamed("claude-code", "--owner", "ann")
			long := a.call("pty_list", `{"`+strings.Repeat("x", 20_000)+`": 1}`, "the whole result in ")
			saved := regexp.MustCompile(`the whole result in (.*)\]`).FindStringSubmatch(long)[1]
			if _, err := os.Stat(saved); err != nil {
				t.Fatal(err)
			}
			a.openShell()
			// The command sends the signal, so that a call is in flight.
			send := fmt.Sprintf(`{"id": "sh", "data": "kill -%d %d; sleep 3000", "timeoutMs": 3000000}`, sig, a.server.Process.Pid)
			_, _ = a.try(t.Context(), "pty_send", send)
			_ = a.Wait()
			if _, err := os.Stat(saved); err == nil {
				t.Errorf("%s outlived the server", saved)
			}
		})
	}
}

func TestAgentsCannotListReadOrTouchEachOthersWork(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	ann, bob := u.agent(), u.agent()
	session, _ := ann.openShell()
	job := regexp.MustCompile(`job-\w+`).FindString(ann.call("shell", `{"command": "exec sleep 300", "run_in_background": true}`, "job-"))
	ann.call("shell", `{"command": "mine=ann", "shell": "sh", "session": "kept"}`, "[exit code: 0]")

	bob.call("pty_list", `{}`, "[no sessions]")
	bob.call("pty_tail", `{"id": "sh"}`, `NO_SESSION: no session "sh", and none is open`)
	for _, tool := range []string{"pty_send", "pty_wait", "pty_tail", "pty_screen", "pty_resize", "pty_signal", "pty_close"} {
		bob.call(tool, `{"id": "`+session+`"}`, "SESSION_OWNED")
	}
	for _, tool := range []string{"job_output", "job_kill"} {
		bob.call(tool, `{"id": "`+job+`"}`, "NO_JOB")
	}
	bob.call("shell", `{"command": "echo \"<$mine>\"", "shell": "sh", "session": "kept"}`, "<>")
	for _, operation := range []string{"list_all", "close_all", "type", "exec", "hold"} {
		if text, err := bob.try(t.Context(), operation, `{}`); err == nil {
			t.Errorf("a model could call %s: %s", operation, text)
		}
	}

	bob.Close()
	ann.call("pty_send", `{"id": "sh", "data": "true"}`, "[exit code: 0]")
	ann.call("job_output", `{"id": "`+job+`"}`, "[still running]")
}

func TestAgentRecoversFromTheDaemonsEnd(t *testing.T) {
	for name, end := range map[string]func(user){
		"stopped": user.stopDaemon,
		"killed":  func(u user) { _ = syscall.Kill(u.daemon().PID, syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.env = append(u.env, "TMPDIR="+t.TempDir()) // a killed daemon cannot tidy up
			a := u.agent()
			a.openShell()
			end(u)
			a.call("pty_send", `{"id": "sh", "data": "true"}`, "daemon")
			a.call("pty_send", `{"id": "sh", "data": "true"}`, "daemon was restarted")

			_, pid := a.openShell()
			if err := a.server.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			awaitEnd(t, pid)
		})
	}
}

func TestCallsCancelledAtAnyMomentLoseNoOutput(t *testing.T) {
	t.Parallel()
	const lines = 300
	u := newUser(t)
	a := u.agent()
	a.openShell()
	var seen strings.Builder
	seen.WriteString(a.call("pty_send", fmt.Sprintf(`{"id": "sh", "data": "for i in $(seq %d); do echo line-$i.; sleep 0.002; done", "until": "line-1"}`, lines), ""))
	random := rand.New(rand.NewPCG(1, 2))
	for range lines {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(4000))*time.Microsecond)
		text, _ := a.try(ctx, "pty_wait", `{"id": "sh", "timeoutMs": 1}`)
		cancel()
		seen.WriteString(text)
	}
	seen.WriteString(a.call("pty_wait", `{"id": "sh"}`, "[exit code: 0]"))
	seen.WriteString(a.call("pty_send", `{"id": "sh", "data": "sleep 0.1"}`, "[exit code: 0]")) // this client sends its cancellations late
	for i := range lines {
		if n := strings.Count(seen.String(), fmt.Sprintf("line-%d.", i+1)); n != 1 {
			t.Errorf("line %d came %d times", i+1, n)
		}
	}
}
