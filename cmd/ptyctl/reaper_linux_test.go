package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// startWatched starts a client whose command prints, and returns the client and its reaper.
// Output is passed on only once the command is watched.
func (u user) startWatched(args ...string) (client *exec.Cmd, reaper int) {
	u.t.Helper()
	testenv.Need(u.t, "ps")
	client = u.command(args...)
	output, _ := client.StdoutPipe()
	if err := client.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _, _ = client.Process.Kill(), client.Wait() })
	if _, err := output.Read(make([]byte, 1)); err != nil {
		u.t.Fatal(err)
	}
	return client, reaperOf(u.t.(*testing.T), client.Process.Pid, 0)
}

// killAndReap kills a client, and returns when its reaper has done all that it will.
func killAndReap(t *testing.T, client *exec.Cmd, reaper int) {
	t.Helper()
	_, _ = client.Process.Kill(), client.Wait()
	eventually(t, "the reaper has ended", func() bool { return !isAlive(reaper) })
}

// withTemp gives a user a temporary folder with a long name, and returns a count of what is in it.
func (u *user) withTemp() (count func() int) {
	u.t.Helper()
	temp := filepath.Join(u.t.TempDir(), strings.Repeat("临 ", 60))
	if err := os.Mkdir(temp, 0o700); err != nil {
		u.t.Fatal(err)
	}
	u.env = append(u.env, "TMPDIR="+temp)
	return func() int {
		entries, _ := os.ReadDir(temp)
		return len(entries)
	}
}

func (u user) writeProgram(name, script string) {
	u.t.Helper()
	u.shell().run("-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0"`, name, script)
}

func TestKilledExecLeavesNoTemporaryFolder(t *testing.T) {
	u, _ := confinedUser(t)
	count := u.withTemp()
	// What the command makes as it is being ended must go too.
	client, reaper := u.startWatched("exec", "--sandbox=read-only",
		`exec 2>&-; trap 'mkdir -p "$TMPDIR/a/b"; chmod 500 "$TMPDIR/a"; exit' TERM; sleep 300 & echo; wait`)
	before := count()
	if killAndReap(t, client, reaper); before != 1 || count() != 0 {
		t.Errorf("%d folders before the kill, and %d after", before, count())
	}
}

func TestKilledDoctorLeavesNoTemporaryFolder(t *testing.T) {
	u, _ := confinedUser(t)
	u.writeProgram("slow", "echo $$ >probe; exec sleep 300")
	u.run("config", "set", "presets.bash.executable", filepath.Join(u.dir, "slow"))
	u.run("config", "set", "sandbox", "workspace-write")
	count := u.withTemp()
	client := u.command("doctor", "bash")
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}
	u.pidIn("probe")
	before := count()
	if killAndReap(t, client, reaperOf(t, client.Process.Pid, 0)); before != 1 || count() != 0 {
		t.Errorf("%d folders before the kill, and %d after", before, count())
	}
}

func TestKilledExecRemovesAContainersVariablesAndNotTheContainer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeProgram("podman", `echo $1 >>calls; echo $$ >engine; echo; exec sleep 300`)
	u.env = append(u.env, "PATH="+u.dir+":"+os.Getenv("PATH"))
	count := u.withTemp()
	client, reaper := u.startWatched("exec", "--shell=podman:alpine", "--env=SECRET=1", "true")
	before, engine := count(), u.pidIn("engine")
	killAndReap(t, client, reaper)
	if calls := u.shell().run("-c", "cat calls"); before != 1 || count() != 0 || isAlive(engine) || calls != "run" {
		t.Errorf("%d files before and %d after; the engine's client lives: %v; it was told %q", before, count(), isAlive(engine), calls)
	}
}

func TestReaperWaitsTwoSecondsBeforeItKills(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	client, reaper := u.startWatched("exec", "--shell=sh", `trap '' TERM; echo $$ >command; echo; exec sleep 300`)
	pid, began := u.pidIn("command"), time.Now()
	if killAndReap(t, client, reaper); isAlive(pid) || time.Since(began) < 2*time.Second {
		t.Errorf("after %v it lives: %v", time.Since(began), isAlive(pid))
	}
}

// If one of these comes to be ended, docs/exec.md can promise more.
func TestWhatTheManualSaysAKilledExecLeaves(t *testing.T) {
	t.Parallel()
	const waits = `sh -c 'echo $$ >left; echo; exec sleep 300'`
	for name, test := range map[string]struct {
		script     string
		killReaper bool
		left       bool
	}{
		"nothing as a rule":      {script: `exec ptyctl exec --shell sh "setsid $0 & wait"`},
		"an orphan under setsid": {script: `exec ptyctl exec --shell sh "(setsid $0 >&- &); echo; exec sleep 300"`, left: true},
		"no room for the list":   {script: `ulimit -S -f 0; exec ptyctl exec --shell sh "ulimit -S -f 1; $0"`, left: true},
		"the reaper is killed":   {script: `exec ptyctl exec --shell sh "$0"`, killReaper: true, left: true},
		"another user's process": {script: `exec setpriv --bounding-set=-kill ptyctl exec --shell sh "exec setpriv --reuid=65534 sh -c 'echo \$\$ >&3; echo; exec sleep 300' 3>left"`, left: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, "setsid")
			if strings.Contains(test.script, "setpriv") {
				needUnkillable(t)
			}
			u := newUser(t)
			client, reaper := u.shell().startWatched("-c", test.script, waits)
			pid := u.pidIn("left")
			if test.killReaper {
				_, _ = client.Process.Signal(syscall.SIGSTOP), syscall.Kill(reaper, syscall.SIGKILL) // so that it starts no other
			}
			if killAndReap(t, client, reaper); isAlive(pid) != test.left {
				t.Errorf("the process is left: %v", !test.left)
			}
		})
	}
}

func TestKeptShellThatEndsBeforeTheReaperLooksLeavesItsSetsidChild(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "setsid")
	testenv.Need(t, "ps")
	u := newUser(t)
	u.run("exec", "--shell=sh", "--keep=k", `echo $$ >shell; sleep 300 & echo $! >plain; setsid sh -c 'echo $$ >detached; exec sleep 300' &`)
	shell, plain, detached, daemon := u.pidIn("shell"), u.pidIn("plain"), u.pidIn("detached"), u.daemon().PID
	reaper := reaperOf(t, daemon, 0)
	_ = syscall.Kill(reaper, syscall.SIGSTOP) // It would otherwise race the shell.
	resume := func() { _ = syscall.Kill(reaper, syscall.SIGCONT) }
	defer resume()
	u.signalDaemon(daemon, syscall.SIGKILL)
	eventually(t, "the shell has ended", func() bool { return !isAlive(shell) })
	resume()
	eventually(t, "the reaper has ended", func() bool { return !isAlive(reaper) })
	if isAlive(plain) || !isAlive(detached) {
		t.Errorf("left: the plain child %v, the detached one %v", isAlive(plain), isAlive(detached))
	}
}

func TestKilledDaemonThatMayWriteNoFileLeavesItsProcesses(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "ps")
	u := newUser(t)
	u.shell().run("-c", `pid=$(ulimit -f 0; ptyctl exec --shell=sh --keep=k 'sleep 300 & echo $!') && echo $pid >left`)
	pid, daemon := u.pidIn("left"), u.daemon().PID
	reaper := reaperOf(t, daemon, 0)
	u.signalDaemon(daemon, syscall.SIGKILL)
	if eventually(t, "the reaper has ended", func() bool { return !isAlive(reaper) }); !isAlive(pid) {
		t.Error("it was ended")
	}
}

func TestKilledExecLeavesARemoteCommand(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	client, reaper := u.startWatched(onProd("--cwd", u.dir, `echo $$ >left; echo; exec sleep 300`)...)
	pid := u.pidIn("left")
	if killAndReap(t, client, reaper); !isAlive(pid) {
		t.Error("it was ended")
	}
}
