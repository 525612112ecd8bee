//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func needStartTimes(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells when a process started")
	}
}

// wantRunning checks a process of the far side, which is this machine.
func (u sshUser) wantRunning(pid string, want bool) {
	u.t.Helper()
	state, _ := exec.Command(testenv.Need(u.t, "ps"), "-o", "stat=", "-p", pid).Output()
	if running := len(state) > 0 && state[0] != 'Z'; running != want {
		u.t.Errorf("process %q runs: %v", pid, running)
	}
}

// await waits for what only another process knows.
func (u sshUser) await(what string, happened func() bool) {
	u.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.t.Fatalf("waited in vain until %s", what)
		}
	}
}

// linger is a command that outlasts its connection, for a minute at most. lingering returns its process id.
const linger = `trap '' HUP; echo before; echo $$ >~/pid; exec sleep 60`

func (u sshUser) lingering() (pid string) {
	u.t.Helper()
	u.await("the command runs", func() bool {
		data, _ := os.ReadFile(u.server.Home + "/pid")
		pid = strings.TrimSpace(string(data))
		return pid != ""
	})
	os.Remove(u.server.Home + "/pid")
	return pid
}

// away runs a function while no new connection can be made.
func (u sshUser) away(during func()) {
	u.t.Helper()
	config, err := os.ReadFile(u.client.Config)
	if err != nil {
		u.t.Fatal(err)
	}
	sshtest.Append(u.t, u.client.Config, "ProxyCommand true")
	during()
	if err := os.WriteFile(u.client.Config, config, 0o600); err != nil {
		u.t.Fatal(err)
	}
}

func TestACloseThatFailsOnAStalledLinkCanBeRetried(t *testing.T) {
	needStartTimes(t)
	u := newSSHUser(t, sshtest.Options{})
	sshtest.Append(t, u.dir+"/config.toml", `grace = "200ms"`)
	link := sshtest.NewLink(t, u.server.Port)
	u.run("open", "ssh:prod", "--name", "p", "--port", fmt.Sprint(link.Port))
	u.try("send", "p", "--timeout", "1ms", linger)
	pid := u.lingering()
	link.Stalled(func() { u.expectError("SSH_CONNECTION_LOST", "again when the host can be reached", "close", "p") })
	u.wantRunning(pid, true)
	if !runJSON[api.Closed](u.user, "close", "p").Closed || runJSON[api.Closed](u.user, "close", "p").Closed {
		t.Error("the second close did not find the session, or the third did")
	}
	u.wantRunning(pid, false)
}

// loseJob returns the process id of a job that was lost with its connection.
func (u sshUser) loseJob() (pid string) {
	u.t.Helper()
	job := u.run(onProd("--background", linger)...)
	pid = u.lingering()
	u.await("its output is here", func() bool { return u.run("jobs", "output", job, "--since", "0") == "before" })
	u.server.Drop()
	u.expectError("SSH_CONNECTION_LOST", "before", "jobs", "wait", job)
	return pid
}

func TestClosingAnOwnerEndsALostJobOrSaysThatItCannot(t *testing.T) {
	needStartTimes(t)
	u := newSSHUser(t, sshtest.Options{})
	pid := u.loseJob()
	u.run("--owner", "another", "close", "--all")
	u.wantRunning(pid, true)
	u.run("close", "--all")
	u.wantRunning(pid, false)

	pid = u.loseJob()
	u.away(func() { u.expectError("SSH_CONNECTION_LOST", "the job \"trap", "close", "--all") })
	u.wantRunning(pid, true)
	u.run(onProd("kill " + pid)...)
	if runJSON[api.Closed](u.user, "close", "--all").Closed {
		t.Error("the job was not forgotten")
	}
}

func TestStoppingTheDaemonEndsALostJobOrSaysThatItCannot(t *testing.T) {
	needStartTimes(t)
	u := newSSHUser(t, sshtest.Options{})
	pid := u.loseJob()
	u.run("daemon", "stop")
	u.wantRunning(pid, false)

	pid = u.loseJob()
	u.away(func() { u.expectError("SSH_CONNECTION_LOST", "the daemon has stopped, but", "daemon", "stop") })
	u.wantRunning(pid, true)
	u.run(onProd("kill " + pid)...)
}

// loseKeptShell returns the process id of a kept shell that was lost in the middle of a command.
func (u sshUser) loseKeptShell() (pid string) {
	u.t.Helper()
	busy := u.command(onProd("--keep", "k", linger)...)
	if err := busy.Start(); err != nil {
		u.t.Fatal(err)
	}
	pid = u.lingering()
	u.server.Drop()
	if _ = busy.Wait(); busy.ProcessState.ExitCode() != 125 {
		u.t.Fatalf("the lost command gave %v", busy.ProcessState)
	}
	return pid
}

func TestAResetEndsALostKeptShellAndCanBeRetried(t *testing.T) {
	needStartTimes(t)
	u := newSSHUser(t, sshtest.Options{})
	reset := onProd("--keep", "k", "--reset")
	pid := u.loseKeptShell()
	u.run(onProd("--keep", "other", "--reset")...)
	u.away(func() { u.expectError("SSH_CONNECTION_LOST", "may still be running", reset...) })
	u.wantRunning(pid, true)
	u.run(reset...)
	u.wantRunning(pid, false)

	pid = u.loseKeptShell()
	u.expect(append(reset, "echo new"), 0, "new\n")
	u.wantRunning(pid, false)

	pid = u.loseKeptShell()
	u.run("close", "--all")
	u.wantRunning(pid, false)
}

func TestAResetNamesWhatALostKeptShellLeftOnce(t *testing.T) {
	needStartTimes(t)
	u := newSSHUser(t, sshtest.Options{})
	pids := strings.Fields(u.run(onProd("--keep", "k", "sleep 60 & echo $$ $!")...))
	u.server.Drop()
	u.await("the shell is reaped", func() bool { _, err := os.Stat("/proc/" + pids[0]); return err != nil })
	u.expect(onProd("--keep", "k", "--reset", "echo new"), 0, "new\n", "may still be running", pids[1])
	u.run(onProd("--keep", "k", "--reset")...)
	u.run(onProd("kill " + pids[1])...)
}

func TestAResetAndACloseOfAnOwnerFailOnAStalledLink(t *testing.T) {
	t.Parallel()
	needStartTimes(t)
	for name, args := range map[string][]string{"reset": onProd("--keep", "k", "--reset"), "close": {"close", "--all"}} {
		t.Run(name, func(t *testing.T) {
			u := newSSHUser(t, sshtest.Options{})
			link := sshtest.NewLink(t, u.server.Port)
			u.run(onProd("--port", fmt.Sprint(link.Port), "--keep", "k", "true")...)
			link.Stalled(func() { u.expectError("SSH_CONNECTION_LOST", "may still be running", args...) })
			u.run(args...)
		})
	}
}
