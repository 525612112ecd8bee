package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// plainShell is not the default one, since Wine garbles what PowerShell draws.
func plainShell() string {
	if runtime.GOOS == "windows" {
		return "cmd"
	}
	return "bash"
}

// wantEcho checks that a session's shell, whichever that is, runs a command.
func (u user) wantEcho(id, word string) {
	u.t.Helper()
	u.try("send", id, "echo "+word+">"+word+".txt", "--no-wait")
	u.awaitStatus("the command has run", func() bool {
		text, _ := os.ReadFile(filepath.Join(u.dir, word+".txt"))
		return len(text) > 0
	})
	if u.try("wait", id); !strings.Contains(u.run("screen", id), word+".txt") {
		u.t.Errorf("the screen of %s lacks %s", id, word)
	}
}

func (u user) awaitStatus(what string, holds func() bool) {
	u.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.t.Fatalf("never: %s; the daemon is %+v", what, u.daemon())
		}
	}
}

func TestUpgradesEndNoSession(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	if _, notes, _ := u.try("daemon", "upgrade"); !strings.Contains(notes, "no daemon was running") || u.daemon().Running {
		t.Errorf("with no daemon it said %q", notes)
	}
	var pids []int
	names := []string{"one", "two"}
	for _, name := range names {
		u.run("open", plainShell(), "--clean", "--name", name)
		pids = append(pids, u.daemon().PID)
		u.run("daemon", "upgrade")
	}
	status := u.daemon()
	if len(status.Earlier) != 2 || status.Sessions != 2 || status.PID == pids[0] || status.PID == pids[1] {
		t.Fatalf("after two upgrades from %v: %+v", pids, status)
	}
	for _, args := range [][]string{{"daemon", "stop"}, {"open", "--name", "one"}} {
		if _, _, code := u.try(args...); code != statusFailed {
			t.Errorf("%q gave %d", args, code)
		}
	}
	if list := runJSON[api.Sessions](u, "list").Sessions; len(list) != 2 || list[0].Name != "one" {
		t.Errorf("the list is %+v", list)
	}
	for i, name := range names {
		u.wantEcho(name, name)
		u.run("close", name)
		u.awaitStatus("a daemon has left with its last session", func() bool { return len(u.daemon().Earlier) == 1-i })
	}
}

func TestAForcedStopEndsTheEarlierDaemonsToo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("open", "--clean")
	u.run("daemon", "upgrade")
	u.run("daemon", "stop", "--force")
	if status := u.daemon(); status.Running || len(status.Earlier) > 0 {
		t.Errorf("%+v", status)
	}
}

func TestTheFirstReleasesSessionsOutliveAnUpgrade(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	u := newUser(t)
	old := u
	old.program = firstReleaseBuild(t)
	old.run("open", plainShell(), "--clean", "--name", "before")
	pid := u.daemon().PID
	if _, notes, _ := u.try("history", "before"); !strings.Contains(notes, "run: ptyctl daemon upgrade") || strings.Contains(notes, "daemon stop") {
		t.Errorf("a call that the daemon lacks gave %q", notes)
	}

	u.run("daemon", "upgrade")
	u.run("open", plainShell(), "--clean", "--name", "after")
	old.run("open", plainShell(), "--clean", "--name", "late")
	if status := u.daemon(); len(status.Earlier) != 1 || status.Earlier[0].PID != pid || status.Sessions != 3 {
		t.Errorf("%+v", status)
	}
	u.run("daemon", "upgrade")
	for _, name := range []string{"before", "after", "late"} {
		u.wantEcho(name, name)
	}
	u.run("history", "after")
	for _, command := range []string{"history", "events"} {
		if _, notes, _ := u.try(command, "before"); !strings.Contains(notes, "too old") {
			t.Errorf("%s, which the holder lacks, gave %q", command, notes)
		}
	}

	u.run("close", "before")
	u.run("close", "late")
	old.run("daemon", "stop")
	u.awaitStatus("older clients find the new daemon", func() bool { return old.daemon().PID == u.daemon().PID })
	old.wantEcho("after", "again")
}
