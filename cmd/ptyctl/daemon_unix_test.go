//go:build unix

package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

func (u user) shell() user {
	u.program = "sh"
	return u
}

func TestDaemonHoldsNoneOfItsCallersDescriptors(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	cmd := u.shell().command("-c", `id=$(ptyctl open -- cat 4>&1) && echo "$id"`)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = w, w, []*os.File{w}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	w.Close()
	if err := r.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	output, err := io.ReadAll(r)
	if err != nil || !strings.Contains(string(output), "pty-") {
		t.Fatalf("got %q, %v; want an id and the end of the pipe", output, err)
	}
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestSignalsThatTheFirstCallerIgnoredWorkInSessions(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.shell().run("-c", "trap '' INT QUIT HUP PIPE TERM; ptyctl list")
	for _, name := range []string{"INT", "QUIT", "HUP", "PIPE", "TERM"} {
		id := u.run("open", "--", "sh", "-c", "ulimit -c 0; kill -"+name+" $$")
		if stdout, _, _ := u.try("--json", "wait", id, "--exit"); !strings.Contains(stdout, `"SIG`+name+`"`) {
			t.Errorf("a program that sent itself %s: %s", name, stdout)
		}
	}
}

func TestTerminatedDaemonClosesItsSessions(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	if err := os.WriteFile(filepath.Join(u.dir, "config.toml"), []byte(`grace = "100ms"`), 0o600); err != nil {
		t.Fatal(err)
	}
	opened := runJSON[api.Opened](u, "open", "--", "sh", "-c", "trap '' HUP TERM; echo ready; read x; exec sleep 300")
	follower := u.command("tail", "-f", opened.SessionID)
	output, err := follower.StdoutPipe()
	if err := errors.Join(err, follower.Start()); err != nil {
		t.Fatal(err)
	}
	if _, err := output.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(u.daemon().PID, syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, output)
	_ = follower.Wait() // it ends with the session
	if err := syscall.Kill(opened.PID, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the session's process is still there: %v", err)
	}
}

func TestAnotherUserCannotReachTheDaemon(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	// The stranger must be able to get as far as the daemon's own folder.
	dir, err := os.MkdirTemp("/tmp", "ptyctl-test-") //nolint:usetesting // t.TempDir is private
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	u := user{t: t, program: filepath.Join(dir, "ptyctl"), dir: dir, env: testEnv(dir)}
	if err := errors.Join(os.Chmod(dir, 0o755), exec.Command("cp", testenv.Need(t, "ptyctl"), u.program).Run()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(u.stopDaemon)
	id := u.run("open", "--", "cat")
	socket := u.daemon().Socket

	refused := func(why string) {
		t.Helper()
		cmd := u.command("close", id)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		output, err := cmd.CombinedOutput()
		if status, _ := exitStatus(err); status != statusFailed || !strings.Contains(string(output), why) {
			t.Errorf("got %v, %q; want %q", err, output, why)
		}
	}
	refused("permission denied")
	if err := errors.Join(os.Chmod(filepath.Dir(socket), 0o755), os.Chmod(socket, 0o777)); err != nil {
		t.Fatal(err)
	}
	refused("another user")
	if u.daemon().Sessions != 1 {
		t.Error("the stranger closed the session")
	}
}

func TestBytesThatAreNotUTF8ArriveExactly(t *testing.T) {
	t.Parallel()
	const gbk = "\xd6\xd0\xce\xc4"
	u := newUser(t)
	u.env = append(u.env, "INHERITED="+gbk)
	id := u.run("open", "--env", "SET="+gbk, "--", "sh", "-c", `printf '<%s|%s|%s>' "$INHERITED" "$SET" "$1"; cat`, "sh", gbk)
	u.run("send", id, gbk)
	u.run("keys", id, "C-d", "--exit")
	want := "<" + gbk + "|" + gbk + "|" + gbk + ">" + gbk + "\r\n" + gbk
	if got := u.run("tail", id, "--raw"); !strings.HasPrefix(got, want) {
		t.Errorf("transcript = %q, want %q", got, want)
	}
	if reply := runJSON[struct{ Output []byte }](u, "tail", id, "--raw", "--since=0"); !strings.HasPrefix(string(reply.Output), want) {
		t.Errorf("transcript in JSON = %q, want %q", reply.Output, want)
	}
	if _, stderr, status := u.try("open", "--name", gbk); status != statusFailed || !strings.Contains(stderr, "not valid UTF-8") {
		t.Errorf("a name that JSON would alter: status %d, %s", status, stderr)
	}
}

func TestKilledClientLosesNoOutput(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	id := u.run("open", "--", "cat")
	sender := u.command("send", id, "kept", "--until", "never", "--timeout", "10m")
	if err := sender.Start(); err != nil {
		t.Fatal(err)
	}
	for strings.Count(u.run("tail", id, "--since=0"), "kept") < 2 { // the echo, and cat's copy
		continue
	}
	_ = sender.Process.Kill()
	_ = sender.Wait()
	if reply := runJSON[ptycore.Reply](u, "wait", id); reply.Output != "kept\n" {
		t.Errorf("the next wait got %q", reply.Output)
	}
}

func TestTheResultOfAnOpenReadsAsAReply(t *testing.T) {
	t.Parallel()
	if reply := runJSON[ptycore.Reply](newUser(t), "open", "sh"); reply.Status.Kind != ptycore.Prompt || reply.Command != 0 {
		t.Errorf("got %+v", reply)
	}
}
