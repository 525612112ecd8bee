//go:build unix

package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// startLongCall returns in the middle of a call that lasts until the named FIFO is written to.
func startLongCall(u user, fifo string) (client *exec.Cmd, output io.Reader) {
	u.t.Helper()
	client = u.command("exec", "--shell=sh", "--promote", "mkfifo "+fifo+"; echo began; cat "+fifo)
	stdout, err := client.StdoutPipe()
	client.Stderr = client.Stdout
	if err := errors.Join(err, client.Start()); err != nil {
		u.t.Fatal(err)
	}
	reader := bufio.NewReader(stdout)
	if line, err := reader.ReadString('\n'); line != "began\n" {
		u.t.Fatalf("got %q, %v", line, err)
	}
	return client, reader
}

func TestOnlyAClientThatWasAwakeGivesUpOnASuspendedDaemon(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	u := newUser(t)
	sleeper, sleeperOutput := startLongCall(u, "first")
	awake, awakeOutput := startLongCall(u, "second")
	daemon := u.daemon().PID
	signal := func(pid int, sig syscall.Signal) {
		if err := syscall.Kill(pid, sig); err != nil {
			t.Error(err)
		}
	}
	signal(daemon, syscall.SIGSTOP)
	time.Sleep(3 * time.Second) // so that the sleeper's timeout is running; it must pass either way
	signal(sleeper.Process.Pid, syscall.SIGSTOP)

	output, _ := io.ReadAll(awakeOutput)
	if status, _ := exitStatus(awake.Wait()); status != statusFailed || !strings.Contains(string(output), "stopped answering") {
		t.Errorf("the client that was awake: status %d, %q", status, output)
	}
	signal(sleeper.Process.Pid, syscall.SIGCONT)
	signal(daemon, syscall.SIGCONT)
	u.shell().run("-c", "echo ended >first")
	output, _ = io.ReadAll(sleeperOutput)
	if err := sleeper.Wait(); err != nil || string(output) != "ended\n" {
		t.Errorf("the client that was suspended: %v, %q", err, output)
	}
}

func TestSuspendedStarterBlocksNobody(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	lock := flock.New(filepath.Join(u.dir, "daemon", "lock"))
	if err := errors.Join(os.Mkdir(filepath.Dir(lock.Path()), 0o700), lock.Lock()); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	u.shell().run("-c", "for i in 1 2 3 4 5 6; do ptyctl open -- cat & done; wait")
	status := u.daemon()
	if log, err := os.ReadFile(status.Log); err != nil || status.Sessions != 6 || strings.Count(string(log), "\n") != 1 {
		t.Errorf("%d sessions, want 6 in one daemon; %v:\n%s", status.Sessions, err, log)
	}
}
