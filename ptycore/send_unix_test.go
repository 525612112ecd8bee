//go:build unix

package ptycore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

func needProbe(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows that a program waits without asking")
	}
}

func TestAHundredKilobytesArriveLiterally(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	var text strings.Builder
	for i := 0; text.Len() < 100_000; i++ {
		fmt.Fprintf(&text, "%d\t!! $HOME `x` \"q\" 中文 # %s\n", i, strings.Repeat("-", i%200))
	}
	for shell, command := range map[string]string{
		"bash":  "cat >file <<'E'\n%sE",
		"zsh":   "cat >file <<'E'\n%sE",
		"dash":  "cat >file <<'E'\n%sE",
		"fish":  "printf %%s '%s' >file",
		"fish4": "printf %%s '%s' >file",
		"nu":    "'%s' | save file",
		"pwsh":  "Set-Content -NoNewline -Path file -Value '%s'",
	} {
		t.Run(shell, func(t *testing.T) {
			opts := cleanShell(t, shell)
			drive(t, opts).run(fmt.Sprintf(command, text.String()), "", 0)
			if got, _ := os.ReadFile(filepath.Join(opts.Spec.Dir, "file")); string(got) != text.String() {
				t.Errorf("%d bytes arrived, not %d: %s", len(got), text.Len(), brief(string(got)))
			}
		})
	}
}

func TestALongLineToAProgramIsNotCut(t *testing.T) {
	needProbe(t)
	d := drive(t, cleanShell(t, "bash"))
	d.is(d.send("head -1 | wc -c"), Input)
	for range 3 {
		d.is(d.must(d.Send(t.Context(), strings.Repeat("a", 3000), SendOptions{NoEnter: true})), Input)
	}
	d.finished(d.send(strings.Repeat("b", 100_000)), "109001\n", 0)
}

func TestThousandsOfLinesReachAProgramWithoutTheirEcho(t *testing.T) {
	needProbe(t)
	d := drive(t, cleanShell(t, "bash"))
	d.is(d.send("wc -l"), Input)
	if reply := d.send(strings.Repeat("a line\n", 5000)); reply.Status.Kind != Input || reply.Output != "" {
		t.Fatalf("got %+v with output %s", reply.Status, brief(reply.Output))
	}
	d.finished(d.keys("C-d"), "5000\n", 0)
}

func TestRacingSendsDoNotInterleave(t *testing.T) {
	opts := script(t, "stty raw -echo; printf '> '; head -c 160000 >file")
	d := drive(t, opts)
	var sending sync.WaitGroup
	for _, letter := range "abcdefgh" {
		sending.Go(func() {
			if _, err := d.Send(t.Context(), strings.Repeat(string(letter), 20_000), SendOptions{WaitOptions{NoWait: true}, true}); err != nil {
				t.Error(err)
			}
		})
	}
	sending.Wait()
	d.ended()
	got, _ := os.ReadFile(filepath.Join(opts.Spec.Dir, "file"))
	if size, runs := len(got), slices.Compact(got); size != 160_000 || len(runs) != 8 {
		t.Errorf("%d bytes came, in the order %s", size, brief(string(runs)))
	}
}

func TestCommandsSentWithoutWaitingAllRun(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	var want strings.Builder
	for i := range 20 {
		d.start(fmt.Sprint("echo ", i))
		fmt.Fprintln(&want, i)
	}
	d.finished(d.wait(WaitOptions{}), want.String(), 0)
}

func TestTextWithoutEnterWaitsInTheLine(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	reply := d.must(d.Send(t.Context(), "echo a", SendOptions{NoEnter: true}))
	if d.is(reply, Input); reply.Output != "" || !strings.HasSuffix(reply.Status.Prompt, "echo a") {
		t.Errorf("got %+v", reply)
	}
	d.run("b", "ab\n", 0)
	d.finished(d.must(d.Send(t.Context(), "echo c\n", SendOptions{NoEnter: true})), "c\n", 0)
}

func TestAControlCharacterInTextIsAKey(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	d.sendUntil("sh -c 'echo started; exec sleep 300'", "started\n")
	d.finished(d.send("\x03"), "^C\n", 130)
}

func TestArrowKeysFollowTheCursorMode(t *testing.T) {
	for mode, want := range map[string]string{"l": "[A", "h": "OA"} {
		d := drive(t, script(t, `stty raw -echo; printf '\033[?1`+mode+`> '; head -c3 | tr -d '\033'`))
		d.must(d.Keys(t.Context(), []string{"Up"}, WaitOptions{NoWait: true}))
		if got := d.wait(WaitOptions{Exit: true}).Output; got != "> "+want {
			t.Errorf("mode %s: got %q", mode, got)
		}
	}
}

func TestBadInputIsRefusedBeforeAnyIsSent(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	if _, err := d.Keys(t.Context(), []string{"x", "Entre"}, WaitOptions{}); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "Entre") {
		t.Errorf("an unknown key gave %v", err)
	}
	if _, err := d.Send(t.Context(), strings.Repeat("x", MaxInput+1), SendOptions{}); !errors.Is(err, ErrInvalid) {
		t.Errorf("too much text gave %v", err)
	}
	d.run("echo clean", "clean\n", 0)
}

func TestEnterFollowsTheTextAsAKeyOfItsOwn(t *testing.T) {
	needProbe(t)
	testenv.Need(t, "python3")
	d := drive(t, script(t, `exec python3 -c 'import os, tty; tty.setraw(0); print("> ", end="", flush=True); print([os.read(0, 99), os.read(0, 99)])'`))
	d.is(d.wait(WaitOptions{}), Input)
	d.start("hello")
	if got := d.wait(WaitOptions{Exit: true}).Output; !strings.Contains(got, `[b'hello', b'\r']`) {
		t.Errorf("got %q", got)
	}
}

type recording struct{ bytes.Buffer }

func (*recording) Close() error { return nil }

func TestASecretIsKeptNowhere(t *testing.T) {
	var cast recording
	opts := cleanShell(t, "bash")
	opts.Record = &cast
	d := drive(t, opts)
	if reply := d.send("read -sp 'Password: ' p; echo ${#p}"); reply.Status.Kind != Secret || reply.Status.Prompt != "Password: " {
		t.Fatalf("got %+v", reply)
	}
	d.finished(d.send("hunter2"), "7\n", 0)
	kept := fmt.Sprintf("%+v %+v %s", d.Info(), d.tracker.tracker, d.tail(TailOptions{Raw: true}).Output)
	if err := d.Close(); err != nil || strings.Contains(kept+cast.String(), "hunter2") {
		t.Errorf("%v; what is kept: %s %s", err, kept, cast.String())
	}
}

func TestQueriesAreAnsweredWithNobodyWaiting(t *testing.T) {
	d := drive(t, script(t, `stty raw -echo; printf '> '; head -c1 >/dev/null; printf '\r\n中文\033[6n'; head -c6 >at; printf '\033[c'; head -c3 >>at; tr '\033' E <at`))
	d.start("")
	d.ended()
	if got := d.tail(TailOptions{}).Output; got != "> \n中文E[2;5RE[?" {
		t.Errorf("got %q", got)
	}
}

func TestUntil(t *testing.T) {
	t.Parallel()
	t.Run("matches across reads and not the echo", func(t *testing.T) {
		d := drive(t, cleanShell(t, "bash"))
		reply := d.sendUntil(": READY; printf REA; sleep 0.1; echo DY; sleep 300", "READY\n")
		if d.is(reply, Running); !reply.Matched || reply.TimedOut || reply.Output != "READY\n" {
			t.Errorf("got %+v", reply)
		}
	})
	t.Run("does not match the echo in a program", func(t *testing.T) {
		d := drive(t, cleanShell(t, "bash"))
		d.is(d.send("read -p '> ' x; read -ep '> ' y; echo end"), Input)
		for range 2 {
			opts := until("word")
			opts.Timeout = 300 * time.Millisecond
			if reply := d.must(d.Send(t.Context(), "word", SendOptions{WaitOptions: opts})); reply.Matched {
				t.Errorf("got %+v", reply)
			}
		}
	})
	t.Run("does not match the echo of what was typed ahead", func(t *testing.T) {
		d := drive(t, cleanShell(t, "bash"))
		d.sendUntil("echo started; sleep 0.3", "started\n")
		if reply := d.sendUntil(": READY", "READY"); reply.Matched || reply.Status.Kind != Prompt {
			t.Errorf("got %+v", reply)
		}
	})
	t.Run("waits past an input turn", func(t *testing.T) {
		d := drive(t, cleanShell(t, "bash"))
		if reply := d.sendUntil("read -t 1 -p 'Skip? '; echo later; cat", "later"); !reply.Matched {
			t.Errorf("got %+v", reply)
		}
	})
	t.Run("returns when the command ends first", func(t *testing.T) {
		d := drive(t, cleanShell(t, "bash"))
		d.start("(exit 3)")
		reply := d.wait(until("never"))
		if d.finished(reply, "", 3); reply.Matched || reply.TimedOut {
			t.Errorf("got %+v", reply)
		}
	})
	t.Run("watches background output at a prompt", func(t *testing.T) {
		d := drive(t, cleanShell(t, "bash"))
		d.run("( (sleep 0.2; echo listening) & )", "", 0)
		reply := d.wait(until("^listening\n"))
		if d.finished(reply, "listening\n", 0); !reply.Matched {
			t.Errorf("got %+v", reply)
		}
	})
	t.Run("finds a line within a flood", func(t *testing.T) {
		d := drive(t, cleanShell(t, "bash"))
		opts := until("^123456\n123457$")
		opts.MaxBytes = 1000
		if reply := d.must(d.Send(t.Context(), "seq 300000; sleep 300", SendOptions{WaitOptions: opts})); !reply.Matched {
			t.Errorf("got %+v", reply)
		}
	})
}

func TestUntilLeavesUnreadWhatItHadNoTimeToSearch(t *testing.T) {
	t.Parallel()
	d := drive(t, script(t, `read go; yes "$(printf %0999d 0)" | head -n 1500; echo needle; sleep 600`))
	d.start("")
	for reply, err := range d.Follow(t.Context(), TailOptions{Raw: true, Grep: regexp.MustCompile("needle")}) {
		if d.must(reply, err).Output != "" {
			break
		}
	}
	opts := until("needle")
	opts.Timeout, opts.MaxBytes = time.Nanosecond, 1000
	if reply := d.wait(opts); !reply.TimedOut || strings.Contains(reply.Output, "needle") {
		t.Fatalf("with no time, got %+v", reply)
	}
	if reply := d.wait(until("needle")); !reply.Matched {
		t.Errorf("the next wait got %+v with output %s", reply.Status, brief(reply.Output))
	}
}

func TestATimeoutKillsNothingAndTheNextWaitGoesOn(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	d.run("mkfifo go", "", 0)
	d.sendUntil("echo one; cat go; (exit 4)", "one\n")
	if reply := d.wait(WaitOptions{Timeout: 50 * time.Millisecond}); reply.Status.Kind != Running || !reply.TimedOut || reply.Output != "" {
		t.Errorf("got %+v", reply)
	}
	writeFile(t, filepath.Join(d.identity.dir, "go"), "two\n")
	d.finished(d.wait(WaitOptions{}), "two\n", 4)
	d.finished(d.wait(WaitOptions{}), "", 4)
}

func TestAVeryShortTimeoutStillEntersTheText(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	d.is(d.send("read -ep '> ' x; echo $x$x"), Input)
	first := d.must(d.Send(t.Context(), "ab", SendOptions{WaitOptions: WaitOptions{Timeout: time.Nanosecond}}))
	last := d.wait(WaitOptions{})
	last.Output = first.Output + last.Output
	d.finished(last, "abab\n", 0)
}

func TestWhatMayBeASecretOrAPromptIsNotCertainlyInput(t *testing.T) {
	needProbe(t)
	for command, certain := range map[string]bool{
		`tput smcup; printf '| Password |\n|\n| '; read -rsn9`: false,
		`tput smcup; printf '| Name |\n|\n| '; read -rsn9`:     true,
		"exec python3 -q": false,
	} {
		if got := drive(t, cleanShell(t, "bash")).send(command).Status; got.Kind != Input || got.Certain != certain {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}

func TestACancelledCallConsumesNothing(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	d.start("echo kept; sleep 300")
	if _, err := d.Wait(ctx, WaitOptions{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if reply := d.wait(until("kept\n")); reply.Output != "kept\n" {
		t.Errorf("got %+v", reply)
	}
}

func TestALimitedReplyKeepsBothEndsAndSaysWhereTheRestIs(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	want := d.send("seq 5000").Output
	reply := d.must(d.Send(t.Context(), "seq 5000", SendOptions{WaitOptions: WaitOptions{MaxBytes: 1000}}))
	head, rest, _ := strings.Cut(reply.Output, "[... ")
	_, tail, _ := strings.Cut(rest, " ...]\n")
	if len(reply.Output) > 1000 || len(head) < 300 || len(tail) < 300 || reply.Omitted == nil {
		t.Fatalf("got %+v", reply)
	}
	between := d.tail(TailOptions{Since: &reply.Omitted.Cursor, Raw: true}).Output[:reply.Omitted.Bytes]
	if got := head + strings.ReplaceAll(between, "\r", "") + tail; got != want {
		t.Errorf("the parts add up to %s", brief(got))
	}
}

func TestFollowEndsWithTheSession(t *testing.T) {
	d := drive(t, script(t, "echo a; printf '> '; read x; echo b"))
	text := ""
	var last Reply
	for reply, err := range d.Follow(t.Context(), TailOptions{}) {
		if last = d.must(reply, err); text == "" {
			d.start("x")
		}
		text += reply.Output
	}
	if text != "a\n> x\nb\n" || last.Status.Kind != Exited || d.tail(TailOptions{}).Output != text {
		t.Errorf("followed %q to %+v", text, last.Status)
	}
}

func TestAfterAGuessWaitWaitsForSomethingNew(t *testing.T) {
	t.Parallel()
	d := driveIn(t, registryWithProbe(t, false), cleanShell(t, "bash"))
	d.run("mkfifo gate", "", 0)
	d.is(d.send("printf 'Building: '; cat gate; echo done"), Input)
	if reply := d.wait(WaitOptions{Timeout: 300 * time.Millisecond}); !reply.TimedOut || reply.Status.Kind != Input {
		t.Fatalf("got %+v", reply)
	}
	go d.release()
	d.finished(d.wait(WaitOptions{}), "done\n", 0)
}

func TestLinesForAReadlineREPLAreACommandEach(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "gdb")
	for _, probe := range []bool{true, false} {
		d := driveIn(t, registryWithProbe(t, probe), cleanShell(t, "bash"))
		d.sendUntil("gdb -q -nx", `\(gdb\) `)
		if probe { // Only the kernel tells this prompt from a shell's.
			d.send("set prompt gdb$ ")
			if got := d.send("echo a\nset prompt (gdb) ").Output; got != "agdb$ (gdb) " {
				t.Errorf("got %s", brief(got))
			}
		}
		if got := d.send("print 6*7\nif 1\n\tprint 7*8\nend").Output; got != "$1 = 42\n(gdb)  > >$2 = 56\n(gdb) " {
			t.Errorf("probe %t: got %s", probe, brief(got))
		}
	}
}

func TestALongSleepIsNoPolling(t *testing.T) {
	needProbe(t)
	t.Parallel()
	testenv.Need(t, "python3")
	d := drive(t, cleanShell(t, "bash"))
	d.run(`python3 -c 'import curses, time; curses.wrapper(lambda s: (s.refresh(), time.sleep(0.8))); print("saved")'`, "saved\n", 0)
}

func TestAQuestionThatIsPolledForIsNotCertainlyRunning(t *testing.T) {
	needNewBash(t, "read -t 0 does not poll")
	needProbe(t)
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	if got := d.send("printf 'Go on? '; until read -t 0; do sleep 0.1; done; read a; echo $a$a").Status; got.Kind != Input || got.Certain {
		t.Fatalf("got %+v", got)
	}
	d.run("y", "yy\n", 0)
}

func TestWithoutTheProbeOneKeysEnterDoesNotAnswerTheNextQuestion(t *testing.T) {
	t.Parallel()
	d := driveIn(t, registryWithProbe(t, false), cleanShell(t, "bash"))
	d.is(d.send(`read -n1 -p 'Sure? ' a; echo; read -p 'Name: ' b; echo "[$a][$b]"`), Input)
	d.is(d.send("y"), Input)
	d.run("Ada", "[y][Ada]\n", 0)
}
