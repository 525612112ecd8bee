//go:build unix

package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/spawn"
)

func TestAnEndedShellDoesNotGoOnToItsNextCommand(t *testing.T) {
	for range 30 {
		shell := exec.Command(testenv.Need(t, "sh"), "-c", `sh -c 'echo; exec sleep 300'; echo went on`)
		shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		output, _ := shell.StdoutPipe()
		shell.Stderr = shell.Stdout
		if err := Start(shell); err != nil {
			t.Fatal(err)
		}
		_, _ = output.Read(make([]byte, 1))
		if err := FindTree(shell.Process.Pid).End(syscall.SIGTERM, time.Minute); err != nil {
			t.Error(err)
		}
		rest, _ := io.ReadAll(output)
		if _ = shell.Wait(); len(rest) > 0 {
			t.Fatalf("it printed %q", rest)
		}
	}
}

// startLeader starts a line of sh in a session of its own, and returns once that has printed.
func startLeader(t *testing.T, line string) *exec.Cmd {
	t.Helper()
	shell := exec.Command(testenv.Need(t, "sh"), "-c", line)
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, _ := shell.StdoutPipe()
	if err := Start(shell); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = shell.Process.Kill(), output.Close() })
	_, _ = output.Read(make([]byte, 1))
	return shell
}

func TestTheTableShowsAChildAndWhetherItWorks(t *testing.T) {
	for line, busy := range map[string]bool{"while :; do :; done": true, "exec sleep 300": false} {
		shell := startLeader(t, "trap '' HUP; echo; "+line)
		pid := shell.Process.Pid
		for deadline := time.Now().Add(time.Minute); Working(pid) != busy; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s: Working is never %t", line, busy)
			}
		}
		tree := FindTree(pid)
		if p := tree.members[pid]; p.parent != os.Getpid() || p.session != pid || p.started == "" || !p.ignoresHUP {
			t.Errorf("%s: got %+v", line, tree.members)
		}
		if err := tree.End(syscall.SIGKILL, 0); err != nil {
			t.Error(err)
		}
		if exit := Wait(shell.Process); exit.Signal != "SIGKILL" || exit.Code != 137 {
			t.Errorf("%s ended with %+v", line, exit)
		}
	}
}

func TestWithNoTableTheGroupIsEndedAndTheErrorTold(t *testing.T) {
	shell := startLeader(t, "trap '' TERM; echo; exec sleep 300")
	ended := make(chan spawn.Exit, 1)
	go func() { ended <- Wait(shell.Process) }()
	tree := findTree(shell.Process.Pid, func(int, map[int]process) ([]process, error) { return nil, syscall.EPERM })
	if tree.Empty() {
		t.Error("a tree that cannot be seen is empty")
	}
	if err := tree.End(syscall.SIGTERM, 0); !errors.Is(err, syscall.EPERM) {
		t.Errorf("error = %v", err)
	}
	if exit := <-ended; exit.Signal != "SIGKILL" {
		t.Errorf("it ended with %+v", exit)
	}
}
