//go:build unix

package ptycore

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

// moment is the timeout of a wait that must find nothing.
const moment = 100 * time.Millisecond

func waitAny(opts WaitOptions, drivers ...*driver) Reply {
	d := drivers[0]
	d.t.Helper()
	var sessions []*Session
	for _, d := range drivers {
		sessions = append(sessions, d.Session)
	}
	if opts.Timeout == 0 {
		opts.Timeout = patience
	}
	return d.must(WaitAny(d.t.Context(), sessions, opts))
}

// awaitOutput returns once the transcript has some text, and reads nothing.
func (d *driver) awaitOutput(text string) {
	d.t.Helper()
	var all strings.Builder
	for page, err := range d.Follow(d.t.Context(), TailOptions{}) {
		if all.WriteString(d.must(page, err).Output); strings.Contains(all.String(), text) {
			return
		}
	}
	d.t.Fatalf("no %q in %q", text, all.String())
}

func TestWaitAnyGivesEachTurnOnceAndLeavesTheOthersOutput(t *testing.T) {
	t.Parallel()
	idle, server, tests := drive(t, cleanShell(t, "bash")), drive(t, cleanShell(t, "bash")), drive(t, cleanShell(t, "bash"))
	path, release := fifo(t)
	server.start("echo serving $((1+1)); read <" + path + "; exit 4")
	server.awaitOutput("serving 2")
	tests.start("echo failed; read -p 'Debug? '; false")

	if reply := waitAny(WaitOptions{}, idle, server, tests); reply.SessionID != tests.ID() || reply.Output != "failed\nDebug? " {
		t.Fatalf("got %+v", reply)
	}
	if reply := waitAny(WaitOptions{Timeout: moment}, idle, server, tests); !reply.TimedOut || reply.SessionID != idle.ID() {
		t.Fatalf("with no news, got %+v", reply)
	}
	tests.start("n")
	tests.finished(waitAny(WaitOptions{}, idle, server, tests), "", 1)
	release()
	if reply := waitAny(WaitOptions{}, idle, server, tests); reply.Status.Kind != Exited || !strings.HasPrefix(reply.Output, "serving 2\n") {
		t.Fatalf("got %+v", reply)
	}
	if reply := waitAny(WaitOptions{Timeout: moment}, server, tests); !reply.TimedOut {
		t.Fatalf("an end was news twice: %+v", reply)
	}
}

func TestWaitAnyForSessionsThatHaveAllEnded(t *testing.T) {
	t.Parallel()
	a, b := drive(t, script(t, "echo a")), drive(t, script(t, "echo b"))
	a.ended()
	b.ended()
	for _, want := range []string{"a\n", "b\n", ""} {
		if reply := waitAny(WaitOptions{Exit: true}, b, a); reply.Output != want || reply.TimedOut || reply.Status.Kind != Exited {
			t.Fatalf("got %+v, want %q", reply, want)
		}
	}
}

func TestWaitAnyUntilAMatchInEither(t *testing.T) {
	t.Parallel()
	a, b := drive(t, cleanShell(t, "bash")), drive(t, cleanShell(t, "bash"))
	a.start("echo slow; cat")
	b.start("echo ready; cat")
	if reply := waitAny(until("ready"), a, b); reply.SessionID != b.ID() || !reply.Matched {
		t.Fatalf("got %+v", reply)
	}
	if reply := a.wait(WaitOptions{}); reply.Output != "slow\n" {
		t.Errorf("the other has %q left", reply.Output)
	}
}

func TestCancelledWaitAnyReadsNothing(t *testing.T) {
	t.Parallel()
	a, b := drive(t, script(t, "echo a")), drive(t, script(t, "cat"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := WaitAny(ctx, []*Session{a.Session, b.Session}, WaitOptions{}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if reply := a.wait(WaitOptions{Exit: true}); reply.Output != "a\n" {
		t.Errorf("got %+v", reply)
	}
}

func TestWaitForAnyOutput(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	path, release := fifo(t)
	d.start(`printf '\e[1m'; read <` + path + "; echo one; read <" + path + "2")
	if reply := d.wait(WaitOptions{AnyOutput: true, Timeout: moment}); !reply.TimedOut {
		t.Fatalf("an echo or an escape sequence was taken for output: %+v", reply)
	}
	release()
	if reply := d.wait(WaitOptions{AnyOutput: true}); !strings.HasPrefix(reply.Output, "one\n") || reply.TimedOut {
		t.Fatalf("got %+v", reply)
	}
}

func TestWaitForOutputAtAPromptWatchesBackgroundJobs(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	path, release := fifo(t)
	d.send("( (read <" + path + "; echo late) & )")
	if reply := d.wait(WaitOptions{AnyOutput: true, Timeout: moment}); !reply.TimedOut {
		t.Fatalf("got %+v", reply)
	}
	release()
	if reply := d.wait(WaitOptions{AnyOutput: true}); reply.Output != "late\n" {
		t.Fatalf("got %+v", reply)
	}
}

func TestWaitForAnAnswerOutlastsTypingAndGivesTheNextQuestion(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.is(d.send("read -p 'Name: ' n; for i in 1 2; do read -sp 'PIN: '; echo; done; echo hello $n"), Input)
	stillAsks := func() {
		t.Helper()
		if reply := d.wait(WaitOptions{Answered: true, Timeout: moment}); !reply.TimedOut {
			t.Fatalf("got %+v", reply)
		}
	}
	stillAsks()
	d.typeKeys("An")
	stillAsks()
	d.typeKeys("n\r")
	d.is(d.wait(WaitOptions{Answered: true}), Secret)

	replies := make(chan Reply)
	go func() {
		reply, _ := d.Wait(t.Context(), WaitOptions{Answered: true, Timeout: patience})
		replies <- reply
	}()
	d.typeKeys("wrong\r")
	if reply := <-replies; reply.Status.Kind != Secret || reply.TimedOut {
		t.Fatalf("got %+v", reply)
	}
	d.typeKeys("right\r")
	d.finished(d.wait(WaitOptions{Answered: true}), "\nhello Ann\n", 0)
	if reply := d.wait(WaitOptions{Answered: true}); reply.TimedOut {
		t.Errorf("with no question, got %+v", reply)
	}
}

func TestWaitForAnAnswerToAQuestionThatNoReplyGave(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	l := listen(t, d.registry, EventFilter{})
	d.start("read -p 'Name: '")
	l.want("input Name: ")
	if reply := d.wait(WaitOptions{Answered: true, Timeout: moment}); !reply.TimedOut {
		t.Fatalf("got %+v", reply)
	}
}

func TestRecentUntilFindsWhatWasShownOnce(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.send("echo old")
	d.is(d.send("echo listening; echo compiled; read; echo next; read"), Input)
	try := func(pattern string, recent bool) Reply {
		opts := until(pattern)
		opts.Recent, opts.Timeout = recent, moment
		return d.wait(opts)
	}
	if try("listening", false).Matched || try("old", true).Matched {
		t.Error("it matched unasked, or before the last input")
	}
	for _, pattern := range []string{"listening", "^compiled$"} {
		if reply := try(pattern, true); !reply.Matched || !reply.MatchedEarlier || reply.Output != "" {
			t.Errorf("%s: got %+v", pattern, reply)
		}
	}
	if try("listening", true).Matched {
		t.Error("one pattern matched one line twice")
	}
	d.typeKeys("\r")
	d.awaitOutput("next\n")
	if reply := try("next", true); !reply.Matched || reply.MatchedEarlier {
		t.Errorf("got %+v", reply)
	}
	if try("compiled", true).Matched {
		t.Error("it matched before a person's input")
	}
}

func TestUntilMatchesTheScreenAsItIs(t *testing.T) {
	t.Parallel()
	d := drive(t, script(t, `stty raw -echo; printf '\033[?1049hREADY'; cat >/dev/null`))
	for range 2 {
		if reply := d.wait(until("READY")); !reply.Matched {
			t.Fatalf("got %+v", reply)
		}
	}
	if reply := d.must(d.Keys(t.Context(), []string{"x"}, until("READY"))); !reply.Matched {
		t.Fatalf("after a key that draws nothing, got %+v", reply)
	}
}

func TestOpenCanWaitForAMatch(t *testing.T) {
	t.Parallel()
	opts := script(t, "echo starting; sleep 0.1; echo listening; exec sleep 300")
	opts.Wait = new(until("listening"))
	d := drive(t, opts)
	if !d.opened.Matched || d.opened.Output != "starting\nlistening\n" {
		t.Fatalf("got %+v", d.opened)
	}
	if reply := d.wait(WaitOptions{Timeout: time.Millisecond}); reply.Output != "" {
		t.Errorf("%q came again", reply.Output)
	}
}

func TestUntilWaitsAtAPromptWhoseLineWasErased(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.is(d.keys("x", "BSpace"), Prompt)
	opts := until("never")
	opts.Timeout = moment
	if reply := d.wait(opts); !reply.TimedOut {
		t.Errorf("got %+v", reply)
	}
}

func TestKeyIsAnAnswerIfALineIsAskedForNext(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.is(d.send("read -n1 -p 'Sure? '; read -p 'Name: '"), Input)
	d.typeKeys("y")
	if reply := d.wait(WaitOptions{Answered: true}); reply.TimedOut || !strings.HasSuffix(reply.Output, "Name: ") {
		t.Errorf("got %+v", reply)
	}
}
