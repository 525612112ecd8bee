//go:build unix

package ptycore

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
)

// A listener has the events of a subscription.
type listener struct {
	t      *testing.T
	events chan Event
}

func listen(t *testing.T, r *Registry, filter EventFilter) listener {
	t.Helper()
	l := listener{t, make(chan Event, 10_000)}
	t.Cleanup(r.Subscribe(filter, func(event Event) { l.events <- event }))
	return l
}

func (l listener) next() Event {
	l.t.Helper()
	select {
	case event := <-l.events:
		return event
	case <-time.After(patience):
		l.t.Fatal("no event came")
		return Event{}
	}
}

// want checks the next events, but for those of Running, which depend on who is quicker.
func (l listener) want(events ...string) {
	l.t.Helper()
	for _, want := range events {
		event := l.next()
		for event.Type == EventTurn && event.Status.Kind == Running {
			event = l.next()
		}
		got := string(event.Type)
		if event.Type == EventTurn {
			got = string(event.Status.Kind)
		}
		if event.Command != 0 {
			got += fmt.Sprintf(" #%d", event.Command)
		}
		if code, ok := event.Status.Code(); ok && event.Type == EventTurn && (event.Command != 0 || event.Status.Kind == Exited) {
			got += fmt.Sprintf(" =%d", code)
		}
		if event.Status.Kind != Prompt && event.Status.Prompt != "" {
			got += " " + event.Status.Prompt
		}
		if got != want {
			l.t.Fatalf("got the event %q, want %q: %+v", got, want, event.Status)
		}
	}
}

// fifo returns the path of a pipe, and a function that lets one `read <PATH` end.
func fifo(t *testing.T) (path string, release func()) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path, func() {
		if err := os.WriteFile(path, []byte("\n"), 0); err != nil {
			t.Error(err)
		}
	}
}

func TestEventsTellASessionsLifeAndTakeNoOutput(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	l := listen(t, r, EventFilter{})
	d := driveIn(t, r, cleanShell(t, "bash"))
	l.want("opened", "prompt")
	d.start("echo one; read -p 'Name: ' n; read -sp 'PIN: ' p; (exit 3)")
	l.want("input Name: ")
	d.typeKeys("A")
	d.typeKeys("nn\r")
	l.want("secret PIN: ")
	d.typeKeys("1234\r")
	l.want("prompt #1 =3")
	if reply := d.wait(WaitOptions{}); reply.Output[:4] != "one\n" || reply.Command != 1 {
		t.Errorf("after the events, the reply is %+v", reply)
	}
	d.start("exit 7")
	l.want("exited #2 =7")
	if err := d.Close(); err != nil {
		t.Fatal(err)
	}
	l.want("closed")
}

func TestEveryCommandsEndIsOneEvent(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "dash", "tcsh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			d := drive(t, cleanShell(t, shell))
			l := listen(t, d.registry, EventFilter{IDs: []string{d.ID()}})
			const commands = 30
			for i := range commands {
				d.send(fmt.Sprintf("sh -c 'exit %d'", i))
			}
			for i := range commands {
				if want := fmt.Sprintf("prompt #%d", i+1); shell == "tcsh" {
					l.want(want)
				} else {
					l.want(fmt.Sprintf("%s =%d", want, i))
				}
			}
		})
	}
}

func TestQuestionThatComesAgainIsAnEventAgain(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	l := listen(t, d.registry, EventFilter{})
	d.send("read -p 'Sure? '; read -n1 -p 'Sure? '; echo; read -p 'Sure? '")
	d.send("y")
	d.keys("y")
	d.send("y")
	l.want("input Sure? ", "input Sure? ", "input Sure? ", "prompt #1 =0")
}

func TestLongCommandIsRunningAndMayAskWithoutAWord(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the kernel does not show a read")
	}
	d := drive(t, cleanShell(t, "bash"))
	l := listen(t, d.registry, EventFilter{})
	path, release := fifo(t)
	d.start("read <" + path + "; read")
	if event := l.next(); event.Status.Kind != Running {
		t.Fatalf("got %+v", event)
	}
	release()
	l.want("input")
}

func TestProgramsThatReadAfterALongSilenceAreEachNoticed(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the kernel does not show a read")
	}
	r := newRegistry(t)
	shells := []*driver{driveIn(t, r, cleanShell(t, "bash")), driveIn(t, r, cleanShell(t, "bash"))}
	l := listen(t, r, EventFilter{})
	for _, d := range shells {
		d.start(fmt.Sprintf("sleep %v; read", 1.4*settleTime.Seconds()))
	}
	l.want("input", "input")
}

func TestHalfACommandIsNoEvent(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	l := listen(t, d.registry, EventFilter{})
	d.is(d.keys("f", "a"), Input)
	d.keys("l", "s", "e", "Enter")
	l.want("prompt #1 =1")
}

func TestSubscriberHearsOnlyWhatItChoseUntilItStops(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	a, b := driveIn(t, r, cleanShell(t, "bash")), driveIn(t, r, cleanShell(t, "bash"))
	ofB, ofStranger := listen(t, r, EventFilter{IDs: []string{b.ID()}}), listen(t, r, EventFilter{Owner: "stranger"})
	r.Subscribe(EventFilter{}, func(event Event) { t.Errorf("after the stop: %+v", event) })()
	a.send("false")
	b.send("true")
	ofB.want("prompt #1 =0")
	if len(ofStranger.events) > 0 {
		t.Errorf("another owner heard %+v", <-ofStranger.events)
	}
}

func TestSessionThatWaitsIsNotProbedAgain(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the kernel does not show a read")
	}
	var probes atomic.Int64
	r := newRegistry(t)
	other := driveIn(t, r, cleanShell(t, "bash"))
	r.wrapProber = func(p pty.Prober) pty.Prober { return countingProber{p, &probes} }
	idle := driveIn(t, r, script(t, "printf 'Name: '; read n"))
	idle.wait(WaitOptions{Exit: true, Timeout: 2 * quietTime})
	before := probes.Load()
	listen(t, r, EventFilter{})
	other.send("sleep 0.3")
	if n := probes.Load() - before; n > 2 {
		t.Errorf("it was probed %d times", n)
	}
}

func TestProbesAtOnceDoNotTakeEachOtherForAReader(t *testing.T) {
	t.Parallel()
	d := drive(t, script(t, "exec sleep 300"))
	var probing sync.WaitGroup
	for range 4 {
		probing.Go(func() {
			for range 500 {
				if state, _ := d.prober.Probe(); state.Waiting() {
					t.Errorf("got %+v", state)
					return
				}
			}
		})
	}
	probing.Wait()
}
