//go:build unix

package oneshot_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// A kept is one owner's bash. Package harness tests every other shell.
type kept struct {
	t        *testing.T
	registry *oneshot.Registry
	cmd      oneshot.Command
	line     oneshot.Line
}

func newKept(t *testing.T) kept {
	t.Helper()
	t.Parallel()
	spec := spawn.Spec{Executable: testenv.Need(t, "bash"), Args: []string{"--norc", "-s"}, Env: testenv.Env(t.TempDir())}
	return kept{t, newRegistry(t), oneshot.Command{Spec: spec}, oneshot.Line{Shell: "k", Dialect: presets.POSIX}}
}

func (k kept) try(ctx context.Context, text string) (oneshot.Result, error) {
	k.line.Text = text
	return k.registry.Keep(ctx, "", k.cmd, k.line)
}

func (k kept) run(text string) oneshot.Result {
	k.t.Helper()
	result, err := k.try(k.t.Context(), text)
	if err != nil {
		k.t.Error(err)
	}
	return result
}

func TestTimeoutResetsAKeptShellAndSaysSo(t *testing.T) {
	k := newKept(t)
	pid := k.run("x=1; sleep 300 & echo $!").Stdout.Text
	hurried := k
	hurried.cmd.Timeout = 100 * time.Millisecond
	if got := hurried.run("sleep 300"); !got.TimedOut || !got.ShellEnded || got.Fresh {
		t.Errorf("got %+v", got)
	}
	wantGone(t, pid)
	if got := k.run("echo [$x]"); got.Stdout.Text != "[]\n" || !got.Fresh {
		t.Errorf("got %+v", got)
	}
}

func TestKeptShellThatIsReplacedGivesThatExitCode(t *testing.T) {
	k := newKept(t)
	if got := k.run("exec sh -c 'printf @; exit 7'"); got.Exit.Code != 7 || got.Stdout.Text != "@" || !got.ShellEnded {
		t.Errorf("got %+v", got)
	}
	if got := k.run("true"); !got.Fresh || got.Exit.Code != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestKeptShellOutlastsWhatCommandsDoToIt(t *testing.T) {
	k := newKept(t)
	k.run("declare x=kept")
	for _, text := range []string{
		"break", "continue", "set", "set -x", "set +x", "IFS=x; PATH=", "printf() { :; }", "read() { :; }", "set -euo pipefail; false", "exit", "exit 3", "exec 3</dev/null 9>/dev/null",
	} {
		k.run(text)
		if got := k.run(`echo "$x"`); got.Stdout.Text != "kept\n" {
			t.Fatalf("after %s: %+v", text, got)
		}
	}
	if got := k.run("exec >/dev/null 2>&1; echo hidden"); got.Stdout.Text != "" || got.ShellEnded {
		t.Errorf("got %+v", got)
	}
}

func TestKeptShellOutlastsAnUnsetVariable(t *testing.T) {
	k := newKept(t)
	k.run("x=kept; set -eu")
	for i := range 2 {
		ends := i > 0 && testenv.OldBash() // It runs the EXIT trap only once.
		if got := k.run("echo $unset"); got.Exit.Code != 1 || got.ShellEnded != ends {
			t.Fatalf("error %d gave %+v, code %d", i, got, got.Exit.Code)
		}
		if got := k.run(`echo "$x"`); (got.Stdout.Text == "kept\n") == ends {
			t.Errorf("after error %d: %+v", i, got)
		}
	}
}

func TestExitEndsAKeptShellThatHasItsOwnTrap(t *testing.T) {
	k := newKept(t)
	if got := k.run("trap 'echo bye' EXIT; exit 5"); got.Stdout.Text != "bye\n" || got.Exit.Code != 5 || !got.ShellEnded {
		t.Errorf("got %+v", got)
	}
}

func TestExitEndsOnlyItsOwnSubshellOrCommand(t *testing.T) {
	k := newKept(t)
	for range 3 {
		got := k.run("(exit 1); cat <(exit 2); echo | exit 3; x=$(exit 4); echo $((++n)); f() { exit 5; }; f; echo on")
		if got.Exit.Code != 5 || got.ShellEnded || strings.Count(got.Stdout.Text+got.Stderr.Text, "\n") != 1 {
			t.Fatalf("got %+v, code %d", got, got.Exit.Code)
		}
	}
	if got := k.run("echo $n; return"); got.Stdout.Text != "3\n" {
		t.Errorf("got %+v", got)
	}
}

func TestLinesForOneShellRunOneAtATime(t *testing.T) {
	k := newKept(t)
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() {
			if got, want := k.run(fmt.Sprintf("((++n)); echo %d", i)).Stdout.Text, fmt.Sprintln(i); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	calls.Wait()
	if got := k.run("echo $n").Stdout.Text; got != "20\n" {
		t.Errorf("the shell ran %q lines", got)
	}
}

func TestLineThatGivesUpWaitingLeavesTheBusyShellAlone(t *testing.T) {
	k := newKept(t)
	busy, ended := k, make(chan oneshot.Result)
	started := make(chan struct{})
	busy.cmd.Stdout = &watcher{want: "busy", seen: func() { close(started) }}
	go func() { ended <- busy.run("echo busy; sleep 300") }()
	<-started
	hurried := k
	hurried.cmd.Timeout = 20 * time.Millisecond
	if got := hurried.run("true"); got != (oneshot.Result{TimedOut: true}) {
		t.Errorf("got %+v", got)
	}
	k.line.Reset = true
	if got, other := k.run("echo new"), <-ended; got.Stdout.Text != "new\n" || !got.Fresh || !other.ShellEnded {
		t.Errorf("the reset gave %+v, and the busy line %+v", got, other)
	}
}

func TestStalledReaderHoldsUpOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(kept){
		"reset": func(k kept) { k.line.Reset = true; k.run("true") },
		"drop":  func(k kept) { k.registry.Drop("", k.line.Shell) },
		"close": func(k kept) { k.registry.CloseOwner("") },
	} {
		t.Run(name, func(t *testing.T) {
			k := newKept(t)
			k.cmd.Grace = 100 * time.Millisecond
			pid := k.run("echo $$").Stdout.Text
			stalled, reads, ended := make(chan struct{}), make(chan struct{}), make(chan oneshot.Result)
			busy := k
			busy.cmd.Stdout = &watcher{want: "busy", seen: func() {
				close(stalled)
				<-reads
			}}
			go func() { ended <- busy.run("echo busy; sleep 300") }()
			<-stalled
			end(k)
			wantGone(t, pid)
			if got := k.run("echo new"); got.Stdout.Text != "new\n" {
				t.Errorf("the next line gave %+v", got)
			}
			close(reads)
			if got := <-ended; !got.ShellEnded || got.Stdout.Text != "busy\n" {
				t.Errorf("the stalled line gave %+v", got)
			}
		})
	}
}

func TestCancellingResetsAKeptShell(t *testing.T) {
	k := newKept(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	busy := k
	busy.cmd.Stdout = &watcher{want: "busy", seen: cancel}
	if got, err := busy.try(ctx, "x=1; echo busy; sleep 300"); err != nil || !got.Cancelled || !got.ShellEnded {
		t.Errorf("got %+v and %v", got, err)
	}
	if got := k.run("echo [$x]"); got.Stdout.Text != "[]\n" || !got.Fresh {
		t.Errorf("got %+v", got)
	}
}

func TestOwnerKeepsSixteenShells(t *testing.T) {
	k := newKept(t)
	for i := range 16 {
		k.line.Shell = fmt.Sprint("k", i)
		k.run("true")
	}
	k.line.Shell = "another"
	if _, err := k.try(t.Context(), "true"); !errors.Is(err, oneshot.ErrLimit) || !strings.Contains(err.Error(), "k15") {
		t.Errorf("past the limit: %v", err)
	}
	k.registry.Drop("", "k0")
	k.run("true")
}

func TestKeptShellIsRefusedOnOtherTerms(t *testing.T) {
	k := newKept(t)
	k.run("true")
	k.line.Terms = "stricter"
	if _, err := k.try(t.Context(), "true"); !errors.Is(err, oneshot.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestIdleShellClosesByItself(t *testing.T) {
	k := newKept(t)
	released := make(chan struct{})
	k.registry.SetShellIdle(time.Millisecond)
	k.cmd.Release = func() { close(released) }
	pid := k.run("echo $$").Stdout.Text
	<-released
	wantGone(t, pid)
}
