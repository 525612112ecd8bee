//go:build unix

package ptycore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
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

	Certain             *bool
	CertainWithoutProbe map[string]*bool `json:"certain_without_probe"` // by shell
	CertainVaries       string           `json:"certain_varies"`        // why one of those is nil

	OutputIn  map[string]string `json:"output_in"` // by shell
	Matches   string
	MatchesIn map[string]string `json:"matches_in"` // by shell
	Unchecked string            // why nothing is said of the output
}

// scenarioShells are the shells that play shells.jsonl.
var scenarioShells = []string{"bash", "zsh", "fish", "fish4", "pwsh", "nu", "dash", "ksh", "mksh", "busybox"}

// undecidable are the scenarios in which nothing tells the right answer from
// another. A wrong one passes, since their steps forbid it to be certain.
var undecidable = []string{"secret-raw-no-text"}

func TestTurnsStateWhatIsRight(t *testing.T) {
	t.Parallel()
	for file, shells := range map[string][]string{"bash": {"bash"}, "hard": {"bash"}, "shells": scenarioShells} {
		for _, s := range readScenarios(t, file) {
			for i, step := range s.Steps {
				varies := step.Certain == nil || slices.Contains(slices.Collect(maps.Values(step.CertainWithoutProbe)), nil)
				if varies != (step.CertainVaries != "") {
					t.Errorf("%s: %s: step %d needs either certain, or a reason in certain_varies", file, s.Name, i)
				}
				for _, shell := range shells {
					exact, pattern := step.wantOutput(strings.TrimSuffix(shell, "4"))
					if checked := exact != nil || pattern != nil || step.Contains != ""; checked == (step.Unchecked != "") {
						t.Errorf("%s: %s: step %d needs, in %s, either a check of its output or a reason in unchecked", file, s.Name, i, shell)
					}
				}
			}
		}
	}
}

func TestTurnsInBash(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the scenarios need the Linux probe and GNU programs")
	}
	t.Parallel()
	play(t, stage{shell: "bash"}, slices.Concat(readScenarios(t, "bash"), readScenarios(t, "hard")))
}

func TestTurnsInEveryShell(t *testing.T) {
	t.Parallel()
	for _, shell := range scenarioShells {
		t.Run(shell, func(t *testing.T) {
			if !slices.Contains([]string{"bash", "zsh", "fish", "dash"}, shell) {
				testenv.Large(t)
			}
			play(t, stage{shell: shell}, shellScenarios(t, runtime.GOOS != "linux"))
		})
	}
}

func TestTurnsWithATypedHook(t *testing.T) {
	testenv.Large(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows which program has the terminal")
	}
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "fish4", "dash"} {
		t.Run(shell, func(t *testing.T) { play(t, stage{shell: shell, inside: "bash"}, shellScenarios(t, false)) })
	}
}

var unseen = flag.Bool("unseen", false, "play the sets in testdata/turns/unseen")

// These take root and many of Debian 12's programs, and a few of their steps are missed.
func TestUnseenTurns(t *testing.T) {
	if !*unseen {
		t.Skip("it runs only with -unseen")
	}
	paths, _ := filepath.Glob("../testdata/turns/unseen/*.jsonl")
	for _, path := range paths {
		set := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		t.Run(set, func(t *testing.T) { play(t, stage{shell: "bash"}, readScenarios(t, "unseen/"+set)) })
	}
}

// This is the path of macOS and BSD.
func TestTurnsWithoutTheProbe(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) { play(t, stage{shell: shell, noProbe: true}, shellScenarios(t, true)) })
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
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields() // A misspelt field would check nothing.
		if err := decoder.Decode(&s); err != nil {
			t.Fatal(err)
		}
		scenarios = append(scenarios, s)
	}
	return scenarios
}

// A stage is where scenarios are played.
type stage struct {
	shell   string
	files   map[string]string // in its home. With none, it is a clean shell
	inside  string            // if set, the shell in which it is started by a command
	noProbe bool              // the probe is switched off
	blind   bool              // it is on, and the kernel does not tell
}

// open returns the shell at its first prompt.
func (s stage) open(t *testing.T) *driver {
	t.Helper()
	opts := cleanShell(t, s.shell)
	if s.files != nil {
		opts = configured(t, s.shell, s.files)
	}
	command := strings.Join(append([]string{opts.Spec.Executable}, opts.Spec.Args...), " ")
	if s.inside != "" {
		opts.Spec.Executable, opts.Spec.Args, opts.Hook = testenv.Need(t, s.inside), shells[s.inside].clean, shells[s.inside].hook
	}
	d := driveIn(t, registryWithProbe(t, !s.noProbe), opts)
	d.is(d.wait(WaitOptions{}), Prompt)
	if s.inside != "" {
		d.is(d.send("exec "+command), Prompt)
	}
	return d
}

// play runs several scenarios at a time, since they mostly sleep.
func play(t *testing.T, stage stage, scenarios []scenario) {
	t.Helper()
	testenv.Need(t, stage.shell)
	slots := make(chan struct{}, 4)
	var playing sync.WaitGroup
	for _, s := range scenarios {
		slots <- struct{}{}
		playing.Go(func() {
			defer func() { <-slots }()
			t.Run(s.Name, func(t *testing.T) { s.play(t, stage) })
		})
	}
	playing.Wait()
}

func (s scenario) skipUnlessPlayable(t *testing.T, family string) {
	t.Helper()
	if reason := s.Skip[family]; reason != "" {
		t.Skip(reason)
	}
	if reason := s.Skip["bash3"]; reason != "" && family == "bash" {
		needNewBash(t, reason)
	}
	for _, step := range s.Steps {
		for _, program := range []string{"python3", "node", "git", "sqlite3", "gdb", "vim", "less", "htop", "ssh-keygen", "perl", "script", "tmux", "top", "zsh", "make"} {
			if slices.Contains(strings.Fields(step.Send), program) {
				testenv.Need(t, program)
			}
		}
	}
}

func (s scenario) play(t *testing.T, stage stage) {
	t.Helper()
	family := strings.TrimSuffix(stage.shell, "4")
	s.skipUnlessPlayable(t, family)
	d := stage.open(t)
	blind := stage.noProbe || stage.blind || runtime.GOOS != "linux"
	for i, step := range s.Steps {
		certain, definite := step.wantCertain(family, blind)
		began := time.Now()
		reply := step.take(d, family)
		if step.State == Running && certain {
			reply = awaitStart(d, reply)
		}
		for tries := 0; tries < 3 && blind && reply.Status.FullScreen && step.unmetBy(reply.Output, family) != ""; tries++ {
			reply = d.wait(WaitOptions{Timeout: 4 * time.Second}) // A guess may come before the screen is drawn.
		}
		code, hasCode := reply.Status.Code()
		switch {
		case reply.Status.Kind != step.State && !slices.Contains(undecidable, s.Name), reply.TimedOut != (step.State == Running):
			t.Fatalf("step %d: got %+v with output %s; want %s", i, reply.Status, brief(reply.Output), step.State)
		case time.Since(began) < time.Duration(step.After-20)*time.Millisecond:
			t.Fatalf("step %d: got %s after %v, before it was true", i, step.State, time.Since(began))
		case step.ExitCode != nil && (!hasCode || code != *step.ExitCode):
			t.Fatalf("step %d: got exit code %d with output %s; want %d", i, code, brief(reply.Output), *step.ExitCode)
		case definite && reply.Status.Certain != certain:
			t.Fatalf("step %d: got %+v with output %s; want certain to be %t", i, reply.Status, brief(reply.Output), certain)
		}
		if want := step.unmetBy(reply.Output, family); want != "" {
			t.Fatalf("step %d: got output %s; want %s", i, brief(reply.Output), want)
		}
	}
}

// wantCertain returns the right Status.Certain, if only one is right.
func (s step) wantCertain(shell string, blind bool) (certain, definite bool) {
	want := s.Certain
	if exception, ok := s.CertainWithoutProbe[shell]; ok && blind {
		want = exception
	} else if blind && s.State != Prompt && s.State != Exited {
		want = new(false) // Only the kernel could tell.
	}
	return want != nil && *want, want != nil
}

// wantOutput returns the exact output in a shell, and a pattern for the whole of
// it. Either may be nil.
func (s step) wantOutput(shell string) (exact *string, pattern *regexp.Regexp) {
	exact = s.Output
	if text, ok := s.OutputIn[shell]; ok {
		exact = &text
	}
	if expr := cmp.Or(s.MatchesIn[shell], s.Matches); expr != "" {
		pattern = regexp.MustCompile(`\A(?:` + expr + `)\z`)
	}
	return exact, pattern
}

// unmetBy says what the step wants that an output is not, or returns "".
func (s step) unmetBy(output, shell string) string {
	switch exact, pattern := s.wantOutput(shell); {
	case exact != nil && output != *exact:
		return brief(*exact)
	case pattern != nil && !pattern.MatchString(output):
		return "it to match " + pattern.String()
	case !strings.Contains(output, s.Contains):
		return "it to contain " + brief(s.Contains)
	}
	return ""
}

// awaitStart gives a slow machine more time to start a command. Until then the
// shell's line editor has the terminal, and "running" is rightly a guess.
func awaitStart(d *driver, reply Reply) Reply {
	for tries := 0; tries < 10 && reply.Status.Kind == Running && !reply.Status.Certain; tries++ {
		earlier := reply.Output
		reply = d.wait(WaitOptions{Timeout: 300 * time.Millisecond})
		reply.Output = earlier + reply.Output
	}
	return reply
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
