//go:build unix

package ptycore

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/spawn"
)

var shellSeeds = flag.Uint64("shell-seeds", 1, "how many seeds to try in each real shell")

// ttyOf opens a session's terminal for writing, as a background job has it.
func ttyOf(d *driver) *os.File {
	d.t.Helper()
	tty, err := os.OpenFile(strings.TrimSpace(d.send("sh -c tty").Output), os.O_WRONLY|syscall.O_NOCTTY, 0)
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { tty.Close() })
	return tty
}

func TestRepliesAreExactWhateverElseGoesOn(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "dash"} {
		for seed := range *shellSeeds {
			t.Run(fmt.Sprint(shell, "/", seed), func(t *testing.T) { checkExactReplies(t, shell, seed) })
		}
	}
}

func checkExactReplies(t *testing.T, shell string, seed uint64) {
	t.Helper()
	if shell == "bash" {
		needNewBash(t, "no mark tells an echo that a job has cut up from output")
	}
	const senders, commands = 3, 12
	d := drive(t, cleanShell(t, shell))
	tty := ttyOf(d)
	var background backgroundLines
	stopWatching := d.watch(rand.New(rand.NewPCG(seed, 0)), shell != "fish") // It complains if a resize interrupts a write.

	ctx, quiet := context.WithCancel(t.Context())
	var others, sending sync.WaitGroup
	others.Go(func() {
		for random := rand.New(rand.NewPCG(seed, 1)); ctx.Err() == nil; time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond) {
			_, _ = tty.WriteString(background.next())
		}
	})
	others.Go(func() { // Neither a wait nor a tail of the replies may take a sender's output.
		for ctx.Err() == nil {
			waited, _ := d.Wait(t.Context(), WaitOptions{Timeout: 5 * time.Millisecond})
			tailed, _ := d.Tail(TailOptions{Replies: true, MaxLines: 2})
			if rest := background.take(waited.Output + tailed.Output); strings.Contains(rest, "own") {
				t.Errorf("a bystander got %q", rest)
			}
			time.Sleep(3 * time.Millisecond)
		}
	})
	for sender := range senders {
		sending.Go(func() {
			for i := range commands {
				code := sender*commands + i
				text := fmt.Sprintf("sh -c 'echo own %d; echo own end; exit %[1]d'", code)
				reply, err := d.Send(t.Context(), text, SendOptions{WaitOptions: WaitOptions{Timeout: patience}})
				got, _ := reply.Status.Code()
				command, _ := d.index.Command(int(reply.Command))
				// A shell draws its prompt again after a resize, and may leave spaces and newlines of that.
				output, want := strings.TrimSpace(background.take(reply.Output)), fmt.Sprintf("own %d\nown end", code)
				if err != nil || got != code || !reply.Status.Certain || output != want || command.Text != text {
					t.Errorf("%s: got %+v, %v, of the command %q", text, reply, err, command.Text)
				}
			}
		})
	}
	sending.Wait()
	quiet()
	others.Wait()
	stopWatching()
	background.take(d.send("true").Output)
	background.check(d)
}

func TestAJobThatNeverPausesHidesNoPrompt(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "dash", "mksh", "busybox"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			d.sendUntil("(while :; do echo job; done) &", "job\njob\n")
			for code := range 3 {
				text := fmt.Sprintf("(exit %d)", code+5)
				reply := d.send(text)
				command, _ := d.index.Command(int(reply.Command))
				if got, _ := reply.Status.Code(); got != code+5 || !reply.Status.Certain || command.Text != text {
					t.Fatalf("%s: got %+v and code %d, of the command %q", text, reply.Status, got, command.Text)
				}
			}
		})
	}
}

// release lets a command go on that waits with "cat gate".
func (d *driver) release() { writeFile(d.t, filepath.Join(d.identity.dir, "gate"), "") }

// sendAside starts a Send, and returns once its command has printed "started".
func (d *driver) sendAside(text string) <-chan Reply {
	d.t.Helper()
	from, replies := d.Info().Cursor, make(chan Reply, 1)
	go func() {
		reply, _ := d.Send(d.t.Context(), text, SendOptions{WaitOptions: WaitOptions{Timeout: patience}})
		replies <- reply
	}()
	d.shows(from, "started\r\n")
	return replies
}

// shows waits until the raw output from an offset on has some text.
func (d *driver) shows(from int64, text string) {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	defer cancel()
	var raw strings.Builder
	for reply, err := range d.Follow(ctx, TailOptions{Since: &from, Raw: true}) {
		if raw.WriteString(d.must(reply, err).Output); strings.Contains(raw.String(), text) {
			return
		}
	}
}

func TestASendKeepsItsCommandWhenOthersTypeAhead(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "dash"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			d.run("mkfifo gate", "", 0)
			first := d.sendAside("sh -c 'echo started; cat gate; echo A; exit 3'")
			d.start("sh -c 'echo B; exit 4'")
			if reply := d.must(d.Send(t.Context(), "sh -c 'echo C; exit 5'", SendOptions{WaitOptions: WaitOptions{Timeout: time.Millisecond}})); !reply.TimedOut || reply.Unsent > 0 || reply.Output != "" {
				t.Errorf("a send that had no time for its turn got %+v", reply)
			}
			d.release()
			d.finished(<-first, "started\nA\n", 3)
			d.finished(d.wait(WaitOptions{}), "B\nC\n", 5)
			if got := d.commandTexts(); !slices.Equal(got[2:], []string{"sh -c 'echo B; exit 4'", "sh -c 'echo C; exit 5'"}) {
				t.Errorf("the history is %q", got)
			}
		})
	}
}

func TestKeysInterruptAnotherCallersCommand(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	first := d.sendAside("sh -c 'echo started; exec sleep 300'")
	d.finished(d.keys("C-c"), "", 130)
	d.finished(<-first, "started\n^C\n", 130)
}

func TestASendThatWaitsPastAQuestionLetsAnotherAnswerIt(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	first := make(chan Reply)
	go func() {
		reply, _ := d.Send(t.Context(), "read -p Name'? ' x; echo hi $x; (exit 2)", SendOptions{WaitOptions: until("never")})
		first <- reply
	}()
	d.shows(0, "Name? ")
	answered := d.send("ada")
	asked := <-first
	if asked.Output += answered.Output; *answered.Status.ExitCode != 2 || asked.Command != 1 || answered.Command != 1 {
		t.Errorf("got %+v and %+v", asked, answered)
	}
	d.finished(asked, "Name? hi ada\n", 2)
}

func TestTextAndKeysAreOneInput(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	var sending sync.WaitGroup
	for i := range 8 {
		sending.Go(func() {
			reply, err := d.SendKeys(t.Context(), fmt.Sprintf("(exit %dx", i), []string{"BSpace", ")", "Enter"}, SendOptions{WaitOptions{Timeout: patience}, true})
			if code, _ := reply.Status.Code(); err != nil || code != i {
				t.Errorf("%d: got %+v, %v", i, reply, err)
			}
		})
	}
	sending.Wait()
}

func TestLinesPrintedWhileThePromptIsMadeReachAReply(t *testing.T) {
	t.Parallel()
	const slow = `echo took $RANDOM; if [ -p gate ]; then printf "\033]0;waits\007"; cat gate; rm gate; fi`
	for shell, files := range map[string]map[string]string{
		"bash": {".bashrc": "PROMPT_COMMAND='" + slow + "'"},
		"zsh":  {".zshrc": "precmd() { " + slow + " }"},
	} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, configured(t, shell, files))
			tty, from := ttyOf(d), d.Info().Cursor
			d.start("mkfifo gate")
			d.shows(from, "waits")
			_, _ = tty.WriteString("listening\nhalf a line")
			d.release()
			d.finished(d.wait(WaitOptions{}), "listening\nhalf a line", 0)
		})
	}
}

func TestALineThatLooksLikeAPromptIsNotLost(t *testing.T) {
	t.Parallel()
	opts := cleanShell(t, "bash")
	opts.Hook, opts.Spec.Env = presets.HookPlain, append(opts.Spec.Env, "PS1=root@box:/# ")
	d := driveIn(t, registryWithProbe(t, false), opts)
	d.is(d.send("mkfifo gate"), Prompt)
	for _, look := range []func() string{
		func() string {
			for d.Info().Status.Kind != Prompt { // It is a wrong guess, and only a guess.
				time.Sleep(time.Millisecond)
			}
			return ""
		},
		func() string { return d.wait(WaitOptions{}).Output },
	} {
		d.start("printf 'restoring db ###'; cat gate; echo '### ok'")
		output := look()
		d.release()
		reply := d.wait(until("ok\n"))
		if output += reply.Output; !reply.Matched { // The guess has come before the rest.
			output += d.wait(until("ok\n")).Output
		}
		if output != "restoring db ###### ok\n" {
			t.Errorf("got %q", output)
		}
		d.is(d.wait(WaitOptions{}), Prompt)
	}
}

func TestOutputBeforeAPromptWithoutMarksIsKept(t *testing.T) {
	needProbe(t)
	opts := cleanShell(t, "bash")
	opts.Hook = presets.HookPlain
	if reply := drive(t, opts).send("printf abc"); reply.Status.Kind != Prompt || reply.Output != "abc" {
		t.Errorf("got %+v", reply)
	}
}

func TestAWaitingSendGetsItsOutputWhenTheSessionIsClosed(t *testing.T) {
	t.Parallel()
	for range 20 {
		d := drive(t, cleanShell(t, "bash"))
		reply := d.sendAside("echo started; sleep 300")
		if err := d.Close(); err != nil {
			t.Fatal(err)
		}
		if got := <-reply; !strings.HasPrefix(got.Output, "started\n") || got.Dropped > 0 {
			t.Fatalf("got %+v", got)
		}
	}
}

func TestUnsentSaysWhetherTheProgramReads(t *testing.T) {
	t.Parallel()
	needProbe(t)
	short := SendOptions{WaitOptions: WaitOptions{Timeout: time.Millisecond}}
	steady := drive(t, script(t, "while read x; do sleep 0.02; echo got; done"))
	if reply := steady.must(steady.Send(t.Context(), strings.Repeat("line\n", 500), short)); reply.Unsent == 0 || reply.Blocked {
		t.Errorf("a steady reader: got %d unsent, blocked %v", reply.Unsent, reply.Blocked)
	}
	deaf := drive(t, script(t, "stty raw -echo; printf '> '; head -c1 >/dev/null; exec sleep 300"))
	if reply := deaf.must(deaf.Send(t.Context(), strings.Repeat("x", 500_000), short)); reply.Unsent == 0 || !reply.Blocked {
		t.Errorf("no reader: got %d unsent, blocked %v", reply.Unsent, reply.Blocked)
	}
	const keys = 20_000 // of three bytes each, and the terminal may yet take a few
	if reply := deaf.must(deaf.Keys(t.Context(), slices.Repeat([]string{"Up"}, keys), short.WaitOptions)); reply.Unsent <= 2*keys {
		t.Errorf("%d arrow keys count as %d bytes", keys, reply.Unsent)
	}
}

// countingProber counts probes.
type countingProber struct {
	pty.Prober
	probes *atomic.Int64
}

func (p countingProber) Probe() (turn.TTYState, int64) {
	p.probes.Add(1)
	return p.Prober.Probe()
}

func TestWaitingPastATurnProbesSeldom(t *testing.T) {
	t.Parallel()
	r, probes := newRegistry(t), new(atomic.Int64)
	r.wrapProber = func(p pty.Prober) pty.Prober { return countingProber{p, probes} }
	d := driveIn(t, r, cleanShell(t, "bash"))
	d.is(d.send("read -e -p '> '"), Input)
	probes.Store(0)
	opts := until("never")
	opts.Timeout = time.Second
	if d.wait(opts); probes.Load() > 40 {
		t.Errorf("a wait of a second probed %d times", probes.Load())
	}
}

func TestALineTypedAheadThatEchoesOtherwiseGetsNoOtherCommandsCode(t *testing.T) {
	needNewBash(t, "no mark tells an echo that is not as typed from output")
	d := driveIn(t, registryWithProbe(t, false), cleanShell(t, "bash")) // With the probe, the tab is refused.
	d.run("mkfifo gate", "", 0)
	d.sendUntil("echo started; cat gate; (exit 3)", "started\n")
	from, second := d.Info().Cursor, make(chan Reply)
	go func() {
		reply, _ := d.Send(t.Context(), "echo gat\t; (exit 4)", SendOptions{WaitOptions: WaitOptions{Timeout: patience}})
		second <- reply
	}()
	d.shows(from, "(exit 4)")
	d.start("(exit 5)")
	d.release()
	reply := <-second
	if d.finished(reply, "gate\n", 4); reply.Status.Certain {
		t.Error("only the order says so, and yet it is certain")
	}
}

func TestLookingAtAShellThatHasLostItsHookChangesNoReply(t *testing.T) {
	needProbe(t)
	needNewBash(t, "no bracketed paste warns of a prompt, so one that was looked at stays shown")
	d := drive(t, cleanShell(t, "bash"))
	d.start("PS1='new> ' exec bash --norc")
	d.shows(0, "\x1b[?2004hnew> ")
	d.tail(TailOptions{Command: -1})
	d.finished(d.wait(WaitOptions{}), "", 0)
}

func TestAPromptIsNoTurnWhileALineTypedAheadRuns(t *testing.T) {
	t.Parallel()
	needProbe(t)
	for _, shell := range []string{"dash", "ksh", "mksh", "busybox"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			d.run("mkfifo gate", "", 0)
			d.sendUntil("echo started; cat gate; (exit 2)", "started\n")
			d.start("sleep 0.5; sh -c 'printf name:; read x; exit 4'")
			d.release()
			d.is(d.wait(WaitOptions{}), Input)
			if reply := d.send("ada"); *reply.Status.ExitCode != 4 || reply.Command != 3 {
				t.Errorf("got %+v", reply)
			}
		})
	}
}

func TestAPromptDrawnAgainAfterAResizeEndsNoCommand(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "dash", "ksh", "mksh", "busybox"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			for i := range testenv.Size(5, 30) {
				if err := d.Resize(spawn.Size{Cols: 80 + i, Rows: 30}); err != nil {
					t.Fatal(err)
				}
				d.run(fmt.Sprintf("stty size; (exit %d)", i), fmt.Sprintf("30 %d\n", 80+i), i)
			}
			d.run("echo "+strings.Repeat("x", 2000)+" | wc -c | tr -d ' '", "2001\n", 0)
		})
	}
}

func TestHalfALineFromAJobOutlastsTheEditor(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			tty := ttyOf(d)
			job := func(text string) {
				from := d.Info().Cursor
				_, _ = tty.WriteString(text)
				d.shows(from, text)
			}
			job("FIRST")
			from := d.Info().Cursor
			if err := d.Resize(spawn.Size{Cols: 100, Rows: 30}); err != nil {
				t.Fatal(err)
			}
			d.shows(from, "]133;A")
			output := d.must(d.Send(t.Context(), "echo a", SendOptions{NoEnter: true})).Output
			job("SECOND")
			if output += d.send("b").Output; output != "FIRSTSECONDab\n" {
				t.Errorf("got %q", output)
			}
		})
	}
}
