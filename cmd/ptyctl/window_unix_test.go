//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestWindowInTmuxReachesTheCallersDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	dir, err := os.MkdirTemp("/tmp", "ptyctl-test-") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "tmux")
	server := user{t: t, program: testenv.Need(t, "tmux"), dir: dir, env: testEnv(dir)} // with another home
	tmux := func(args ...string) string {
		return server.run(append([]string{"-S", socket, "-f", os.DevNull}, args...)...)
	}
	tmux("new-session", "-d", "-x", "90", "-y", "20", "cat")
	t.Cleanup(func() { tmux("kill-server") })

	u.env = append(u.env, "TMUX="+socket+",0,0")
	id := u.shell().run("-c", `id=$(ptyctl open --window --owner agent -- sh) && echo "$id"`)
	pane := func() string { return tmux("capture-pane", "-p") }
	awaitText(t, "Ctrl-] detaches", pane)
	u.run("send", id, "--owner=agent", "stty size")
	awaitText(t, " 90\n", pane)
	tmux("send-keys", "echo 中文$((6*7))", "Enter")
	u.run("wait", id, "--owner=agent", "--until=中文42")

	tmux("send-keys", "C-]")
	awaitText(t, "[1]", func() string { return tmux("display-message", "-p", "[#{session_windows}]") })
	if u.daemon().Sessions != 1 {
		t.Error("the session went with its window")
	}
}

func TestWindowInXtermFromInsideASession(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "xterm")
	x := exec.Command(testenv.Need(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp")
	numbers, err := x.StdoutPipe()
	if err == nil {
		err = x.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = x.Process.Signal(syscall.SIGTERM)
		_ = x.Wait()
	})
	display, err := bufio.NewReader(numbers).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}

	u := newUser(t)
	u.env = append(u.env, "DISPLAY=:"+strings.TrimSpace(display))
	caller := u.run("open", "--", "sh", "-c", `id=$(ptyctl open --terminal xterm --name shown -- sh)`)
	u.run("wait", caller, "--exit")
	u.run("close", caller) // which must not take the window along
	awaitText(t, "80x24", func() string { return runJSON[api.Sessions](u, "list").Sessions[0].Size.String() })
	if got := u.run("send", "shown", "stty size"); !strings.Contains(got, "24 80") {
		t.Errorf("got %q", got)
	}
}

func TestAWindowReportsAHostThatItRecords(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	u.run("config", "set", "terminals.silent.executable", "true")
	if _, notes, status := u.try("open", "ssh:prod", "--terminal", "silent"); status != 0 || !strings.Contains(notes, "new host") {
		t.Errorf("status %d, and the notes %q", status, notes)
	}
}
