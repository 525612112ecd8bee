//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// stubborn is a command for bash that leaves, in a process group of its own, a process
// that only SIGKILL ends. That writes its id to a file.
func stubborn(file string) string {
	return `set -m; sh -c 'trap "" HUP TERM; echo $$ >` + file + `; exec sleep 300' &`
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

func isAlive(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

// pidIn waits for a process to write its id to a file.
func (u user) pidIn(file string) (pid int) {
	u.t.Helper()
	eventually(u.t.(*testing.T), file+" has started", func() bool {
		text, _ := os.ReadFile(filepath.Join(u.dir, file))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	process, _ := os.FindProcess(pid)
	u.t.Cleanup(func() { _ = process.Kill() })
	return pid
}

// reaperOf waits for a process to have a reaper other than an old one.
func reaperOf(t *testing.T, parent, old int) (pid int) {
	t.Helper()
	eventually(t, "there is a reaper", func() bool {
		table, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "args=").Output()
		for row := range strings.Lines(string(table)) {
			if f := strings.Fields(row); len(f) > 2 && f[1] == strconv.Itoa(parent) && f[2] == "ptyctl-reaper" {
				pid, _ = strconv.Atoi(f[0])
			}
		}
		return pid != 0 && pid != old
	})
	return pid
}

func TestNoProcessOutlastsAKilledDaemon(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	testenv.Need(t, "ps")
	u := newUser(t)
	u.run("exec", "--shell", "bash", "--background", stubborn("job")+" wait")
	u.run("exec", "--shell", "bash", "--keep", "k", stubborn("kept"))
	u.run("send", u.run("open", "bash", "--clean"), stubborn("session"))
	foreground := u.command("exec", "--shell", "bash", "--promote", stubborn("command")+" wait")
	if err := foreground.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = foreground.Process.Kill(), foreground.Wait() }()
	pids := map[string]int{}
	for _, name := range []string{"job", "kept", "session", "command"} {
		pids[name] = u.pidIn(name)
	}

	daemon := u.daemon().PID
	first := reaperOf(t, daemon, 0)
	if err := syscall.Kill(first, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	pids["the second reaper"] = reaperOf(t, daemon, first)
	u.signalDaemon(daemon, syscall.SIGKILL)
	for name, pid := range pids {
		eventually(t, name+" has ended", func() bool { return !isAlive(pid) })
	}
}

func TestNoProcessOutlastsAKilledExec(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	testenv.Need(t, "ps")
	u := newUser(t)
	client := u.command("exec", "--shell", "bash", stubborn("command")+" echo; wait")
	output, _ := client.StdoutPipe()
	client.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = output.Read(make([]byte, 1)) // Output is passed on only once the command is watched.
	pid := u.pidIn("command")
	_, _ = syscall.Kill(-client.Process.Pid, syscall.SIGKILL), client.Wait() // as a supervisor does at its deadline
	eventually(t, "the command has ended", func() bool { return !isAlive(pid) })
}

func TestAStoppedDaemonLeavesNoReaper(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "ps")
	u := newUser(t)
	u.run("jobs")
	reaper := reaperOf(t, u.daemon().PID, 0)
	u.run("daemon", "stop")
	eventually(t, "the reaper has ended", func() bool { return !isAlive(reaper) })
}
