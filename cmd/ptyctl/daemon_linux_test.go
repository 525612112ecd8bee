package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNextDaemonRemovesAKilledOnesFolders(t *testing.T) {
	u, home := confinedUser(t)
	temp := t.TempDir()
	u.env = append(u.env, "TMPDIR="+temp)
	u.run("open", "--sandbox=read-only", "--", "cat")
	u.run("exec", "--sandbox=read-only", "--keep=k", "mkdir -p $TMPDIR/a/b && chmod 500 $TMPDIR/a")
	// A hook's folder goes at the first prompt, which this shell never reaches.
	pid := u.daemon().PID
	ended, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(ended)
	u.shell().run("-c", `echo "kill -9 $0; exit" >~/.bashrc; ! ptyctl open bash`, strconv.Itoa(pid))
	for n := 0; n <= 0; {
		n, _ = unix.Poll([]unix.PollFd{{Fd: int32(ended), Events: unix.POLLIN}}, -1)
	}
	sandboxes, _ := filepath.Glob(filepath.Join(temp, "ptyctl-tmp-*"))
	hooks, _ := filepath.Glob(filepath.Join(home, "daemon", "tmp", "*", "ptyctl-hook-*"))
	if len(sandboxes) != 2 || len(hooks) != 1 {
		t.Fatalf("the killed daemon left %q and %q", sandboxes, hooks)
	}

	u.run("list")
	u.stopDaemon()
	for _, dir := range []string{temp, filepath.Join(home, "daemon", "tmp")} {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left in %s: %v, %v", dir, left, err)
		}
	}
}

func TestConfinedCommandInheritsNoDescriptorAndGetsItsCallersUmask(t *testing.T) {
	u, home := confinedUser(t)
	u.shell().run("-c", "umask 022; ptyctl config set sandbox read-only; ptyctl list")
	u.env = append(u.env, `COMMAND=(echo leaked >&5 || echo leaked >>~/outside) 2>/dev/null || umask`)
	for name, launch := range everyLaunch {
		if got := u.shell().run("-c", "exec 5>>~/outside; umask 0137; "+launch); got != "0137" {
			t.Errorf("%s: got %q", name, got)
		}
	}
	if leaked, err := os.ReadFile(filepath.Join(home, "outside")); err != nil || len(leaked) > 0 {
		t.Errorf("the file has %q: %v", leaked, err)
	}
}

func TestDaemonKeepsNeitherItsStartersFolderNorItsTerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("list")
	pid := u.daemon().PID
	dir, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd")
	if session, _ := unix.Getsid(pid); dir != "/" || session != pid {
		t.Errorf("daemon %d is in %q, and in session %d", pid, dir, session)
	}
}

func TestOlderOutputGoesUnderTheDaemonsFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	elsewhere := t.TempDir()
	u.env = append(u.env, "TMPDIR="+elsewhere)
	u.run("wait", u.run("open", "--", "seq", "500000"), "--exit", "--max-bytes=100")
	files := u.shell().run("-c", `ls -l /proc/$0/fd/ 2>&1 || true`, strconv.Itoa(u.daemon().PID)) // They have no names.
	if !regexp.MustCompile(`/daemon/tmp/\w+/`).MatchString(files) || strings.Contains(files, elsewhere) {
		t.Errorf("the daemon has open:\n%s", files)
	}
}
