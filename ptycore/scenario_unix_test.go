//go:build unix

package ptycore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// A scenario is a line of a file in testdata/turns, whose README describes it.
type scenario struct {
	Name, Kind string
	Skip       map[string]string // by shell, the reason
	Steps      []step
}

type step struct {
	Send     string
	In       map[string]string // by shell, what to send instead
	Keys     []string
	State    Kind
	ExitCode *int `json:"exit_code"`
	Output   *string
	Contains string
	After    int `json:"after_ms"`
	Timeout  int `json:"timeout_ms"`
}

// undecidable are the scenarios in which nothing tells the right answer from
// another. A wrong one passes, unless it claims to be certain.
var undecidable = []string{"secret-raw-no-text"}

func TestTurnsInBash(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the scenarios need the Linux probe and GNU programs")
	}
	t.Parallel()
	play(t, "bash", false, slices.Concat(readScenarios(t, "bash"), readScenarios(t, "hard")))
}

func TestTurnsInEveryShell(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "fish4", "pwsh", "nu", "dash", "ksh", "mksh", "busybox"} {
		t.Run(shell, func(t *testing.T) { play(t, shell, false, shellScenarios(t, runtime.GOOS != "linux")) })
	}
}

// This is the path of macOS and BSD.
func TestTurnsWithoutTheProbe(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) { play(t, shell, true, shellScenarios(t, true)) })
	}
}

func shellScenarios(t *testing.T, blind bool) []scenario {
	t.Helper()
	return slices.DeleteFunc(readScenarios(t, "shells"), func(s scenario) bool { return blind && s.Kind == "probe" })
}

func readScenarios(t *testing.T, name string) []scenario {
	t.Helper()
	data, err := os.ReadFile("../testdata/turns/" + name + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var scenarios []scenario
	for line := range bytes.Lines(data) {
		var s scenario
		if err := json.Unmarshal(line, &s); err != nil {
			t.Fatal(err)
		}
		scenarios = append(scenarios, s)
	}
	return scenarios
}

// play runs several scenarios at a time, since they mostly sleep.
func play(t *testing.T, shell string, noProbe bool, scenarios []scenario) {
	t.Helper()
	testenv.Need(t, shell)
	slots := make(chan struct{}, 4)
	var playing sync.WaitGroup
	for _, s := range scenarios {
		slots <- struct{}{}
		playing.Go(func() {
			defer func() { <-slots }()
			t.Run(s.Name, func(t *testing.T) { s.play(t, shell, noProbe) })
		})
	}
	playing.Wait()
}

func (s scenario) play(t *testing.T, shell string, noProbe bool) {
	t.Helper()
	family := strings.TrimSuffix(shell, "4")
	if reason := s.Skip[family]; reason != "" {
		t.Skip(reason)
	}
	for _, step := range s.Steps {
		for _, program := range []string{"python3", "node", "git", "sqlite3", "gdb", "vim", "less", "htop", "ssh-keygen", "perl", "script", "tmux", "top", "zsh", "make"} {
			if slices.Contains(strings.Fields(step.Send), program) {
				testenv.Need(t, program)
			}
		}
	}
	r := newRegistry(t)
	r.noProbe = noProbe
	d := driveIn(t, r, cleanShell(t, shell))
	d.is(d.wait(WaitOptions{}), Prompt)

	for i, step := range s.Steps {
		began := time.Now()
		reply := step.take(d, family)
		code, hasCode := reply.Status.Code()
		switch {
		case reply.Status.Kind != step.State && !reply.Status.Certain && slices.Contains(undecidable, s.Name):
		case reply.Status.Kind != step.State, reply.TimedOut != (step.State == Running):
			t.Fatalf("step %d: got %+v with output %s; want %s", i, reply.Status, brief(reply.Output), step.State)
		case time.Since(began) < time.Duration(step.After-20)*time.Millisecond:
			t.Fatalf("step %d: got %s after %v, before it was true", i, step.State, time.Since(began))
		case step.ExitCode != nil && (!hasCode || code != *step.ExitCode):
			t.Fatalf("step %d: got exit code %d with output %s; want %d", i, code, brief(reply.Output), *step.ExitCode)
		case step.Output != nil && reply.Output != *step.Output:
			t.Fatalf("step %d: got output %s; want %s", i, brief(reply.Output), brief(*step.Output))
		case !strings.Contains(reply.Output, step.Contains):
			t.Fatalf("step %d: got output %s; want it to contain %s", i, brief(reply.Output), brief(step.Contains))
		case noProbe && reply.Status.Certain && step.State != Prompt && step.State != Exited && s.Kind != "syntax":
			t.Fatalf("step %d: %s is claimed as certain without a probe", i, step.State)
		}
	}
}

func (s step) take(d *driver, shell string) Reply {
	ctx, opts := d.t.Context(), WaitOptions{Timeout: patience}
	if s.Timeout > 0 {
		opts.Timeout = time.Duration(s.Timeout) * time.Millisecond
	}
	if s.Keys != nil {
		return d.must(d.Keys(ctx, s.Keys, opts))
	}
	reply := d.must(d.Send(ctx, cmp.Or(s.In[shell], s.Send), SendOptions{WaitOptions: opts}))
	// On a slow machine the program may not have printed yet when the time is up.
	if s.State == Running && s.Output != nil && len(reply.Output) < len(*s.Output) {
		reply.Output += d.wait(until(`\S`)).Output
	}
	return reply
}
