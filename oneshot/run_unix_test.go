//go:build unix

package oneshot_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/spawn"
)

func alive(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func bash(t *testing.T, command string) oneshot.Command {
	t.Helper()
	return oneshot.Command{Spec: spawn.Spec{Executable: testenv.Need(t, "bash"), Args: []string{"-c", command}, Env: testenv.Env(t.TempDir())}}
}

// cancelledAt runs a command until it has printed some text.
func cancelledAt(t *testing.T, cmd oneshot.Command, text string) oneshot.Result {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd.Stdout = &watcher{want: text, seen: cancel}
	result, err := oneshot.Run(ctx, cmd)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestDeathBySignalIsNoExitCodeZero(t *testing.T) {
	t.Parallel()
	if exit := *run(t, bash(t, "kill -9 $$")).Exit; exit != (spawn.Exit{Code: 137, Signal: "SIGKILL"}) {
		t.Errorf("exit = %+v", exit)
	}
}

func TestCommandIsAskedToEndBeforeItIsKilled(t *testing.T) {
	t.Parallel()
	polite := cancelledAt(t, bash(t, "trap 'echo bye; exit 5' TERM; echo ready; while :; do sleep 0.05; done"), "ready")
	if polite.Stdout.Text != "ready\nbye\n" || polite.Exit.Code != 5 {
		t.Errorf("got %q and %+v", polite.Stdout.Text, polite.Exit)
	}
	deaf := child(t, "deaf", "out ready", "hang")
	deaf.Grace = 20 * time.Millisecond
	if exit := cancelledAt(t, deaf, "ready").Exit; exit.Signal != "SIGKILL" {
		t.Errorf("exit = %+v", exit)
	}
}

func TestJobsInGroupsOfTheirOwnEndToo(t *testing.T) {
	t.Parallel()
	wantGone(t, cancelledAt(t, bash(t, "set -m; sleep 300 >/dev/null 2>&1 & echo $!; wait"), "\n").Stdout.Text)
}

func TestStrayThatLetGoOfThePipesEndsToo(t *testing.T) {
	t.Parallel()
	result := run(t, bash(t, "nohup sleep 300 >/dev/null 2>&1 & echo $!"))
	if wantGone(t, result.Stdout.Text); !result.Strays {
		t.Error("the result does not say that a process was ended")
	}
}

func TestDaemonIsLeftAloneAndDoesNotHoldTheCall(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "setsid")
	result := run(t, bash(t, `read -r pid < <(setsid sh -c 'echo $$; exec sleep 300 >&2' &); echo $pid`))
	var pid int
	if _, err := fmt.Sscan(result.Stdout.Text, &pid); err != nil || !alive(pid) {
		t.Fatalf("the daemon %q is gone", result.Stdout.Text)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil || result.Strays || !result.OutputOpen {
		t.Errorf("kill: %v; got %+v", err, result)
	}
}

func TestSpillFilesGiveWayPastAGibibyte(t *testing.T) {
	t.Parallel()
	cmd := child(t, "count 10")
	cmd.MaxOutput = 1
	older, newer := run(t, cmd).Stdout.Spill, run(t, cmd).Stdout.Spill
	for size := int64(1 << 30); size <= 1<<30+1; size++ { // sparse, so it takes no room
		old, less := time.Now().Add(-23*time.Hour), time.Now().Add(-22*time.Hour)
		if err := errors.Join(os.Truncate(newer, size), os.Chtimes(newer, less, less), os.Chtimes(older, old, old)); err != nil {
			t.Fatal(err)
		}
		if err := os.Remove(run(t, cmd).Stdout.Spill); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(older); (err == nil) != (size == 1<<30) {
			t.Errorf("behind %d bytes: %v", size, err)
		}
	}
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestReaderThatLeavesBreaksTheCommandsPipe(t *testing.T) {
	t.Parallel()
	cmd := bash(t, "exec yes")
	cmd.Stdout, cmd.MaxSpill = brokenPipe{}, -1
	if exit := run(t, cmd).Exit; exit.Signal != "SIGPIPE" {
		t.Errorf("exit = %+v", exit)
	}
}

// BenchmarkTrue reports the cost of Run as a multiple of that of os/exec: as it
// comes, and with the session of its own that Run gives a command too.
func BenchmarkTrue(b *testing.B) {
	path := testenv.Need(b, "true")
	stop, err := proc.StartReaper() // as in ptyctl
	if err != nil {
		b.Fatal(err)
	}
	defer stop()
	var ours, plain, session time.Duration
	peer := func(attr *syscall.SysProcAttr) error {
		_, err := (&exec.Cmd{Path: path, SysProcAttr: attr}).Output()
		return err
	}
	timed := func(total *time.Duration, f func() error) {
		start := time.Now()
		if err := f(); err != nil {
			b.Fatal(err)
		}
		*total += time.Since(start)
	}
	for b.Loop() {
		timed(&ours, func() error {
			_, err := oneshot.Run(b.Context(), oneshot.Command{Spec: spawn.Spec{Executable: path}})
			return err
		})
		timed(&plain, func() error { return peer(nil) })
		timed(&session, func() error { return peer(&syscall.SysProcAttr{Setsid: true}) })
	}
	b.ReportMetric(float64(ours)/float64(plain), "x-exec")
	b.ReportMetric(float64(ours)/float64(session), "x-exec-setsid")
}

// A stalled is a writer that takes nothing until its channel is closed.
type stalled chan struct{}

func (s stalled) Write(p []byte) (int, error) {
	<-s
	return len(p), nil
}

func TestCommandThatHasEndedByItselfIsNotSaidToBeEnded(t *testing.T) {
	t.Parallel()
	marker := t.TempDir() + "/stray-was-ended"
	cmd := bash(t, `(trap ': >"$0"; exit' TERM; while :; do sleep 0.01; done) & echo done; exit 3`)
	reader := make(stalled)
	cmd.Spec.Args, cmd.Stdout = append(cmd.Spec.Args, marker), reader
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer close(reader)
		defer cancel()
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if _, err := os.Stat(marker); err == nil {
				return
			}
		}
	}()
	if got, err := oneshot.Run(ctx, cmd); err != nil || got.Cancelled || got.Exit.Code != 3 || !got.Strays || got.OutputOpen {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestStrayHasAQuarterOfASecondToFinish(t *testing.T) {
	t.Parallel()
	began := time.Now()
	if got, took := run(t, bash(t, "sleep 300 &")), time.Since(began); !got.Strays || took < 250*time.Millisecond {
		t.Errorf("after %v: %+v", took, got)
	}
}

func TestProcessThatLeftTheGroupAndThePipesIsLeftAlone(t *testing.T) {
	t.Parallel()
	got := run(t, bash(t, `set -m; exec 3>&1 >/dev/null 2>&1; sleep 300 3>&- & echo $! >&3`))
	pid, err := strconv.Atoi(strings.TrimSpace(got.Stdout.Text))
	if err != nil || !alive(pid) {
		t.Fatalf("the process is gone: %+v", got)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil || got.Strays || got.OutputOpen {
		t.Errorf("kill: %v; got %+v", err, got)
	}
}
