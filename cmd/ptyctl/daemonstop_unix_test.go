//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// wantFailure runs a command that ptyctl must fail with these words.
func (u user) wantFailure(words string, args ...string) {
	u.t.Helper()
	if stdout, stderr, status := u.try(args...); status != statusFailed || !strings.Contains(stdout+stderr, words) {
		u.t.Errorf("%q: status %d, %q and %q; want %q", args, status, stdout, stderr, words)
	}
}

func TestStopSparesEachKindOfWorkUnlessForced(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"session": {"open", "--", "sh", "-c", "echo $$ >pid; exec sleep 300"},
		"job":     {"exec", "--shell=sh", "--background", "echo $$ >pid; exec sleep 300"},
		"kept":    {"exec", "--shell=sh", "--keep=k", "echo $$ >pid"},
	} {
		u := newUser(t)
		u.run("config", "set", "grace", "100ms")
		u.run(args...)
		pid := u.pidIn("pid")
		u.wantFailure("DAEMON_BUSY", "--json", "daemon", "stop")
		if err := syscall.Kill(pid, 0); err != nil {
			t.Errorf("%s after a refused stop: %v", name, err)
		}
		u.stopDaemon()
		if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
			t.Errorf("%s is still there after a forced stop: %v", name, err)
		}
	}
}

func TestStopSaysThatATranscriptIsIncomplete(t *testing.T) {
	t.Parallel()
	for _, exited := range []bool{false, true} {
		u := newUser(t)
		u.run("config", "set", "keep_transcripts", "1h")
		u.shell().run("-c", "ulimit -f 16; ptyctl list") // A write past it fails, as on a full disk.
		id := u.run("open", "--", "sh", "-c", "read go; seq 20000; read end")
		u.run("send", id, "go", "--until=20000")
		if exited {
			u.run("send", id, "end", "--exit")
		}
		u.wantFailure("the transcript of "+id+" is incomplete", "daemon", "stop", "--force")
		if u.daemon().Running {
			t.Error("the daemon still runs")
		}
	}
}

// withBrokenEngine returns a user whose podman runs a local sh, and notes and fails each removal.
func withBrokenEngine(t *testing.T) user {
	t.Helper()
	u := newUser(t)
	const engine = `#!/bin/sh
if [ "$1" = run ]; then
	until [ "$1" = alpine ]; do shift; done
	shift; exec "$@"
fi
echo $$ >"$HOME/removal"; echo the engine is down >&2; exit 1
`
	// A shell writes it, since a file that this process has open for writing cannot be run.
	u.shell().run("-c", `printf %s "$0" >podman; chmod +x podman`, engine)
	u.env = append(u.env, "PATH="+u.dir+":"+os.Getenv("PATH"))
	return u
}

func TestContainerThatIsLeftIsReportedOnce(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "ps")
	const words = "container may still be running"
	live := withBrokenEngine(t)
	live.run("open", "podman:alpine")
	live.wantFailure(words, "daemon", "stop", "--force")

	for _, args := range [][]string{{"close", "box"}, {"close", "--all"}, {"daemon", "stop"}} {
		u := withBrokenEngine(t)
		u.run("open", "podman:alpine", "--name=box")
		u.run("send", "box", "exit 0", "--exit")
		removal := u.pidIn("removal")
		eventually(t, "the removal has failed", func() bool { return !isAlive(removal) })
		u.wantFailure(words, args...)
		u.run("daemon", "stop")
	}
}

func TestKilledDaemonLeavesItsTranscriptsAndContainers(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "ps")
	u := withBrokenEngine(t)
	u.run("config", "set", "keep_transcripts", "1h")
	id := u.run("open", "podman:alpine")
	u.run("send", id, "echo $((6 * 7))nd", "--until=42nd")
	eventually(t, "the output is on disk", func() bool {
		_, _, status := u.shell().try("-c", "grep -q 42nd transcripts/*/*.out")
		return status == 0
	})
	pid := u.daemon().PID
	u.signalDaemon(pid, syscall.SIGKILL)
	eventually(t, "the transcript can be read", func() bool {
		output, _, _ := u.try("tail", id)
		return u.daemon().PID != pid && strings.Contains(output, "42nd")
	})
	u.run("daemon", "stop")
	if _, err := os.Stat(filepath.Join(u.dir, "removal")); err == nil {
		t.Error("the container was removed, which the manual denies")
	}
}

func TestTerminatedDaemonLeavesAndLogsNoPartOfARequest(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "ps")
	u := withBrokenEngine(t)
	u.env = append(u.env, "SECRET=hunter2", "PTYCTL_OWNER=hunter2")
	opened := runJSON[api.Opened](u, "open", "podman:alpine", "--name=hunter2")
	u.run("send", opened.SessionID, "echo hunter2")
	u.run("exec", "--shell=podman:alpine", "--keep=hunter2", "echo hunter2")
	u.wantFailure("hunter2", "tail", "no-hunter2")
	status := u.daemon()
	u.signalDaemon(status.PID, syscall.SIGTERM)
	eventually(t, "the daemon has left", func() bool { return !isAlive(status.PID) })
	log, err := os.ReadFile(status.Log)
	for words, want := range map[string]bool{"stopped: pid " + strconv.Itoa(status.PID): true, "container may be left": true, "hunter2": false} {
		if strings.Contains(string(log), words) != want {
			t.Errorf("%q should be in the log: %v; %v:\n%s", words, want, err, log)
		}
	}
}

func TestDaemonGoesOnAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.shell().run("-c", `umask 022; cp "$(command -v ptyctl)" . && ./ptyctl open --name=old -- cat && rm ptyctl`)
	u.run("send", "old", "still here", "--until=here")
	// Another umask needs the program that was removed.
	output, _, status := u.shell().try("-c", "umask 077; ptyctl exec --shell=sh --promote umask")
	if works := status == 0 && output == "0077\n"; works != (runtime.GOOS == "linux") {
		t.Errorf("status %d, %q", status, output)
	}
}
