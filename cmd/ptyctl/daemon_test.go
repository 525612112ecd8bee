package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestRacingFirstCommandsStartOneDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var racers []*exec.Cmd
	for range 20 {
		cmd := u.command("list")
		cmd.Stderr = new(strings.Builder)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		racers = append(racers, cmd)
	}
	for _, cmd := range racers {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %v", err, cmd.Stderr)
		}
	}
	log, err := os.ReadFile(u.daemon().Log)
	if err != nil || strings.Count(string(log), "\n") != 1 || !strings.Contains(string(log), "started") {
		t.Errorf("want one start in the log, got %v:\n%s", err, log)
	}
}

func TestKilledDaemonIsReplacedAndItsIDsAreGone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	id := u.run("open", "--clean")
	old := u.daemon().PID
	process, err := os.FindProcess(old)
	if err != nil {
		t.Fatal(err)
	}
	if err := process.Kill(); err != nil {
		t.Fatal(err)
	}
	_, _ = process.Wait() // on Windows, Kill only begins the killing

	stdout, _, status := u.try("--json", "send", id, "echo hi")
	if status != statusFailed || !strings.Contains(stdout, `"NO_SESSION"`) {
		t.Errorf("send to the old id: status %d, %s", status, stdout)
	}
	if now := u.daemon(); !now.Running || now.PID == old {
		t.Errorf("daemon = %+v, want a new one", now)
	}
	if u.run("open", "--clean") == id {
		t.Errorf("id %s was used again", id)
	}
}

func TestEachHomeHasItsOwnDaemon(t *testing.T) {
	t.Parallel()
	one, other := newUser(t), newUser(t)
	one.run("open", "--clean")
	other.run("list")
	if a, b := one.daemon(), other.daemon(); a.PID == b.PID || a.Sessions != 1 || b.Sessions != 0 {
		t.Errorf("got %+v and %+v", a, b)
	}
}
