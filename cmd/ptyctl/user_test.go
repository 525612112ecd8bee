package main

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
)

// A user runs ptyctl, each time as a new process.
type user struct {
	t       testing.TB
	program string // empty means the ptyctl on PATH
	dir     string
	env     []string
}

// newUser returns a user with an empty home, whose daemon ends with the test.
func newUser(t testing.TB) user {
	t.Helper()
	dir := t.TempDir()
	u := user{t: t, dir: dir, env: testEnv(dir)}
	t.Cleanup(u.stopDaemon)
	return u
}

func (u user) command(args ...string) *exec.Cmd {
	program := u.program
	if program == "" {
		program = "ptyctl"
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

// try runs a command that may fail.
func (u user) try(args ...string) (stdout, stderr string, status int) {
	u.t.Helper()
	var out, notes strings.Builder
	cmd := u.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &notes
	status, err := exitStatus(cmd.Run())
	if err != nil {
		u.t.Fatal(err)
	}
	return out.String(), notes.String(), status
}

// run runs a command that must succeed, and returns its output, trimmed.
func (u user) run(args ...string) string {
	u.t.Helper()
	stdout, stderr, status := u.try(args...)
	if status != 0 {
		u.t.Fatalf("ptyctl %q: status %d\n%s%s", args, status, stdout, stderr)
	}
	return strings.TrimSpace(stdout)
}

// runJSON runs a command that must succeed, and returns its result.
func runJSON[Result any](u user, args ...string) (result Result) {
	u.t.Helper()
	if err := json.Unmarshal([]byte(u.run(append([]string{"--json"}, args...)...)), &result); err != nil {
		u.t.Fatal(err)
	}
	return result
}

func (u user) daemon() daemon.Status {
	u.t.Helper()
	return runJSON[daemon.Status](u, "daemon", "status")
}

func (u user) stopDaemon() {
	if output, err := u.command("daemon", "stop", "--force").CombinedOutput(); err != nil {
		u.t.Errorf("daemon stop: %v\n%s", err, output)
	}
}
