package ptycore

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/rig/conhost"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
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
	if c.build != 0 && c.build < pty.BuildServer2022 {
		opts.Spec.Env = append(opts.Spec.Env, hook.ShortMarks)
	}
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
	testenv.Large(t)
	t.Parallel()
	for _, c := range consoles {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var total score
			var playing sync.WaitGroup
			slots := make(chan struct{}, 3)
			for _, shell := range []string{"bash", "zsh", "fish", "fish4", "nu", "pwsh", "dash"} {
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
	if shell == "fish4" && c.name == "Windows10" && s.Name == "literal-text" {
		t.Skip("fish's own mark for a long command is over 256 characters, and shows as text")
	}
	opts := cleanShell(t, shell)
	shell = strings.TrimSuffix(shell, "4")
	s.skipUnlessPlayable(t, shell)
	if s.Name == "long-line-to-program" {
		t.Skip("the limit on a line is that of the Linux PTY beneath")
	}
	d := c.open(t, opts)
	var wanted []string // lines that have yet to come
	for i, step := range s.Steps {
		if step.State != Prompt && step.State != Exited {
			step.Timeout = cmp.Or(step.Timeout, step.After+int((4*time.Second).Milliseconds()))
		}
		if shell == "nu" && strings.Contains(cmp.Or(step.In[shell], step.Send), "\t") && d.tracker.state().Config.PlacedMarks {
			if _, err := d.Send(t.Context(), "a\tb", SendOptions{}); !errors.Is(err, ErrInvalid) {
				t.Fatalf("step %d: a tab that cannot be pasted gave %v", i, err)
			}
			continue
		}
		reply := step.take(d, shell)
		outputs := []string{reply.Output}
		for later, tries := reply, 0; step.State == Prompt && !later.Status.Certain && tries < 5; tries++ { // A wrong guess only puts the output off.
			later = d.wait(WaitOptions{Timeout: 4 * time.Second})
			outputs = append(outputs, later.Output)
		}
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
		if wanted = missing(wanted, strings.Join(outputs, "")); reply.Status.FullScreen { // A guess may come before it is drawn.
			wanted = nil
		}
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
	for ; len(lines) > 0; lines = lines[1:] {
		var found bool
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
			test(t, c, knowingItsPrompt(c.open(t, configured(t, "bash", map[string]string{".bashrc": bashrc}))))
		})
	}
}

// knowingItsPrompt runs the two commands after which a prompt's upper lines stay out of replies.
func knowingItsPrompt(d *driver) *driver {
	d.t.Helper()
	d.is(d.send(": 1"), Prompt)
	d.is(d.send(": 2"), Prompt)
	return d
}

// msys2Prompt has three lines, of which the first is empty.
const msys2Prompt = `PS1='\n\[\e[32m\]me@pc \[\e[35m\]UCRT64 \[\e[33m\]\w\[\e[0m\]\n\$ '; echo Welcome`

func TestConsolesKeepLinesWholeAndPromptsOut(t *testing.T) {
	eachConsole(t, msys2Prompt, func(t *testing.T, _ console, d *driver) {
		t.Helper()
		long, chinese := strings.Repeat("0123456789", 31), "a"+strings.Repeat("中文", 100)
		for range 2 { // The second time, each line scrolls the screen.
			d.run("echo "+long, long+"\n", 0)
			d.run("echo "+chinese, chinese+"\n", 0)
			d.run("printf 'a\\n\\n\\nb\\n\\n'", "a\n\n\nb\n\n", 0)
			if reply := d.send("printf abc"); strings.TrimSuffix(reply.Output, "\n") != "abc" { // The prompt has ended that line.
				t.Errorf("got %q", reply.Output)
			}
			d.run("mkdir -p 项目; cd 项目", "", 0)
			d.run("echo Welcome", "Welcome\n", 0)
			d.run("yes | head -50", strings.Repeat("y\n", 50), 0)
		}
	})
}

func TestConsolesRepeatNothingAfterAResize(t *testing.T) {
	eachConsole(t, msys2Prompt, func(t *testing.T, _ console, d *driver) {
		t.Helper()
		long := strings.Repeat("0123456789", 13) + "x"
		for _, size := range []spawn.Size{{Cols: 60, Rows: 40}, {Cols: 150, Rows: 10}, {Cols: 30, Rows: 5}, {Cols: 120, Rows: 50}} {
			d.run("echo "+long, long+"\n", 0)
			if err := d.Resize(size); err != nil {
				t.Fatal(err)
			}
			d.wait(WaitOptions{AnyOutput: true, Timeout: 300 * time.Millisecond}) // A shell that draws its prompt again may drop a key.
			if reply := d.send("echo new"); reply.Output != "new\n" {
				t.Fatalf("at %v, got %q", size, reply.Output)
			}
		}
		if transcript := d.tail(TailOptions{Since: new(int64(0))}).Output; strings.Count(transcript, "\nnew\n") != 4 {
			t.Errorf("the transcript is %q", transcript)
		}
	})
}

func TestConsolesLoseNothingToAClear(t *testing.T) {
	eachConsole(t, "PS1='$ '", func(t *testing.T, _ console, d *driver) {
		t.Helper()
		const clearing = `printf '\e[H\e[2J'; `
		for _, command := range []string{clearing + "echo same", clearing + "echo same", "echo gone; sleep 0.1; " + clearing + "echo same"} {
			want := "same"
			if strings.Contains(command, "gone") {
				want = "gone same"
			}
			if reply := d.send(command); strings.Join(strings.Fields(reply.Output), " ") != want {
				t.Fatalf("%s gave %q", command, reply.Output)
			}
		}
		if screen, _ := d.Screen(""); strings.TrimSpace(screen.Text) != "same\n$" {
			t.Errorf("the screen is %q", screen.Text)
		}
	})
}

func TestConsolesDoNotRepeatTheScreenAfterAPager(t *testing.T) {
	testenv.Need(t, "less")
	eachConsole(t, msys2Prompt, func(t *testing.T, _ console, d *driver) {
		t.Helper()
		d.run("echo earlier; seq 100 >f", "earlier\n", 0)
		if reply := d.must(d.Send(t.Context(), "less f; echo after", SendOptions{WaitOptions: until("^39$")})); !strings.Contains(reply.Output, "\n39\n") {
			t.Fatalf("got %+v", reply)
		}
		if reply := d.must(d.Keys(t.Context(), []string{"q"}, until("after\n"))); strings.TrimSpace(reply.Output) != "after" {
			t.Errorf("got %q", reply.Output)
		}
	})
}

func TestConsolesGiveExitCodesInADeepFolder(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "pwsh", "dash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			opts := cleanShell(t, shell)
			opts.Spec.Dir = filepath.Join(t.TempDir(), strings.Repeat("folder/", 40))
			if err := os.MkdirAll(opts.Spec.Dir, 0o700); err != nil {
				t.Fatal(err)
			}
			consoles[0].open(t, opts).run("sh -c 'echo a; exit 3'", "a\n", 3)
		})
	}
}

func TestConsolesGiveRandomLinesExactly(t *testing.T) {
	eachConsole(t, "PS1='$ '", func(t *testing.T, c console, d *driver) {
		t.Helper()
		random := rand.New(rand.NewPCG(uint64(c.build), 1))
		for range 20 {
			var text strings.Builder
			for range random.IntN(60) {
				line := ""
				for range random.IntN([]int{3, 20, 120}[random.IntN(3)]) {
					line += []string{"a", "word", "中文", "=", "0123456789"}[random.IntN(5)]
				}
				// A console may not tell a line that just fills its last row from one that goes on.
				for vt.Width(line) > 100 && (vt.Width(line)+8)%120 <= 8 {
					line += "x"
				}
				text.WriteString(line + "\n")
			}
			if err := os.WriteFile(filepath.Join(d.Info().Cwd, "f"), []byte(text.String()), 0o600); err != nil {
				t.Fatal(err)
			}
			if got := d.send("cat f").Output; got != text.String() {
				t.Fatalf("got %q\nwant %q", got, text.String())
			}
		}
	})
}

func TestConsolesUnderAUsersPrompt(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]struct{ shell, file, text string }{
		"starship":     {"bash", ".bashrc", `eval "$(starship init bash)"`},
		"right prompt": {"zsh", ".zshrc", "PS1=$'%~\\n%# ' RPS1='%?'; precmd() { sleep 0.05 }"},
		"clock":        {"bash", ".bashrc", `PS1='[$((++n))] \u@\h:\w\$ '`},
	} {
		for _, c := range consoles {
			t.Run(name+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				if name == "starship" {
					testenv.Need(t, name)
				}
				d := knowingItsPrompt(c.open(t, configured(t, setup.shell, map[string]string{setup.file: setup.text})))
				for range 2 {
					d.run("echo a; echo b; (exit 3)", "a\nb\n", 3)
					d.run("mkdir folder; cd folder", "", 0)
					d.run("pwd | tail -c 7", "folder\n", 0)
					d.run("seq 60 | tail -50 | sed 's/.*/y/'", strings.Repeat("y\n", 50), 0)
				}
			})
		}
	}
}
