package ptycore

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/rig/conhost"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/spawn"
)

// A console is a generation of Windows's, as the test terminal plays it.
type console struct {
	name       string
	build      uint32 // zero for the bundled one, which passes bytes on
	generation conhost.Generation
}

var consoles = []console{
	{"Windows10", 19045, conhost.Windows10},
	{"Windows11", 22631, conhost.Windows11},
	{"24H2", 26100, conhost.Windows11v24H2},
	{name: "bundled"},
}

type consoleTerminal struct {
	Terminal
	nonce string
}

func (c consoleTerminal) Nonce() string               { return c.nonce }
func (consoleTerminal) Sight() (turn.TTYState, int64) { return turn.TTYState{}, 0 }

// open returns a shell on the console, of which the kernel tells nothing.
func (c console) open(t *testing.T, opts Options) *driver {
	t.Helper()
	installed, spec, err := hook.Install(opts.Hook, opts.Spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(installed.Remove)
	spec.Env = append(spec.Env, "TERM=xterm-256color")
	opts.Start = func(_ context.Context, size spawn.Size) (Terminal, error) {
		term, err := pty.Start(spec, size)
		if c.build == 0 || err != nil {
			return consoleTerminal{term, installed.Nonce()}, err
		}
		return consoleTerminal{conhost.Wrap(term, size, c.generation), installed.Nonce()}, nil
	}
	r := newRegistry(t)
	if c.build != 0 {
		r.wrapProber = func(pty.Prober) pty.Prober { return systemConsole{build: c.build} }
	}
	d := driveIn(t, r, opts)
	d.is(d.wait(WaitOptions{}), Prompt)
	return d
}

var everyScenario = flag.Bool("consoles", false, "play every scenario of bash's through each console")

// A score counts what went right.
type score struct {
	mu                  sync.Mutex
	turns, codes, exact tally
}

type tally struct{ right, all int }

func (s *score) count(of *tally, right bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if of.all++; right {
		of.right++
	}
}

func (t tally) String() string { return fmt.Sprintf("%d/%d", t.right, t.all) }

// With no probe some questions are missed, and a console loses tabs and trailing blanks. So
// this demands exit codes, every line, and no false certainty. -v gives the score.
func TestTurnsThroughEachConsole(t *testing.T) {
	t.Parallel()
	for _, c := range consoles {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var total score
			var playing sync.WaitGroup
			slots := make(chan struct{}, 3)
			for _, shell := range []string{"bash", "zsh", "fish", "pwsh", "dash"} {
				scenarios := shellScenarios(t, true)
				if shell == "bash" && *everyScenario {
					scenarios = slices.Concat(scenarios, readScenarios(t, "bash"))
				}
				for _, s := range scenarios {
					slots <- struct{}{}
					playing.Go(func() {
						defer func() { <-slots }()
						t.Run(shell+"/"+s.Name, func(t *testing.T) { s.score(t, c, shell, &total) })
					})
				}
			}
			playing.Wait()
			t.Logf("turns %v, exit codes %v, exact outputs %v", total.turns, total.codes, total.exact)
			if 100*total.codes.right < 98*total.codes.all {
				t.Error("that is under 98% of the exit codes")
			}
		})
	}
}

func (s scenario) score(t *testing.T, c console, shell string, total *score) {
	t.Helper()
	s.skipUnlessPlayable(t, shell)
	d := c.open(t, cleanShell(t, shell))
	var wanted []string // lines that have yet to come
	for i, step := range s.Steps {
		if step.State != Prompt && step.State != Exited {
			step.Timeout = cmp.Or(step.Timeout, step.After+int((4*time.Second).Milliseconds()))
		}
		reply := step.take(d, shell)
		code, hasCode := reply.Status.Code()
		rightTurn, rightCode := reply.Status.Kind == step.State, step.ExitCode == nil || hasCode && code == *step.ExitCode
		if total.count(&total.turns, rightTurn); step.ExitCode != nil {
			total.count(&total.codes, rightCode)
		}
		exact, _ := step.wantOutput(shell)
		if exact != nil {
			total.count(&total.exact, reply.Output == *exact)
			wanted = append(wanted, strings.Split(*exact, "\n")...)
		}
		if exact == nil {
			wanted = append(wanted, strings.Split(step.Contains, "\n")...)
		}
		wanted = missing(wanted, reply.Output)
		switch {
		case reply.Status.Certain && (!rightTurn || !rightCode):
			t.Fatalf("step %d: got %+v and code %d with %s; want %s", i, reply.Status, code, brief(reply.Output), step.State)
		case len(wanted) > 0 && (reply.Status.Certain || i == len(s.Steps)-1):
			t.Fatalf("step %d: %s lacks %s", i, brief(reply.Output), brief(wanted[0]))
		case !rightTurn || !rightCode || exact != nil && reply.Output != *exact:
			t.Logf("step %d: got %s (%s) with %s; want %s with %s", i, reply.Status.Kind, reply.Status.Rule, brief(reply.Output), step.State, brief(*cmp.Or(exact, new(""))))
		}
	}
}

// missing returns the lines from the first on that output does not have, in order and but for blanks.
func missing(lines []string, output string) []string {
	squash := func(text string) string { return strings.Join(strings.Fields(text), "") }
	rest := squash(output)
	for found := true; len(lines) > 0; lines = lines[1:] {
		if _, rest, found = strings.Cut(rest, squash(lines[0])); !found {
			break
		}
	}
	return lines
}

// eachConsole runs a test in a bash that has some start-up file, on each console.
func eachConsole(t *testing.T, bashrc string, test func(*testing.T, console, *driver)) {
	t.Helper()
	t.Parallel()
	testenv.Need(t, "bash")
	for _, c := range consoles {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(t, c, c.open(t, configured(t, "bash", map[string]string{".bashrc": bashrc})))
		})
	}
}
