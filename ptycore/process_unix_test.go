//go:build unix

package ptycore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/spawn"
)

func init() {
	children["interrupt-under-deaf-host"] = func() {
		var r Registry
		ctx := context.Background()
		s, _, _ := r.Open(ctx, "", Options{Spec: spawn.Spec{Executable: "cat"}})
		_, _ = s.Keys(ctx, []string{"C-c"}, WaitOptions{NoWait: true})
		reply, _ := s.Wait(ctx, WaitOptions{Exit: true})
		fmt.Println(reply.Status.Signal, signal.Ignored(os.Interrupt))
	}
}

func TestAProgramThatExitsAtOnceLosesNoByte(t *testing.T) {
	t.Parallel()
	r, text := newRegistry(t), strings.Repeat("0123456789", 2048)
	opts := Options{Spec: spawn.Spec{Executable: testenv.Need(t, "printf"), Args: []string{text}}}
	for i := range testenv.Size(maxExited+10, 500) {
		s, _, err := r.Open(t.Context(), "test", opts)
		if err != nil {
			t.Fatal(err)
		}
		reply, err := s.Wait(t.Context(), WaitOptions{})
		if code, ok := reply.Status.Code(); err != nil || !ok || code != 0 || reply.Output != text {
			t.Fatalf("run %d: %d bytes, %+v, %v", i, len(reply.Output), reply.Status, err)
		}
		<-s.Done()
	}
	if r.Len() != maxExited {
		t.Errorf("%d exited sessions are kept", r.Len())
	}
}

func TestPagesReadWhileItRunsGiveEveryLineOnce(t *testing.T) {
	t.Parallel()
	lines := testenv.Size(200_000, 2_000_000)
	d := drive(t, script(t, fmt.Sprintf(`read go; awk 'BEGIN { for (i = 1; i <= %d; i++) print i }'`, lines)))
	d.start("")
	next, unfinished := 0, ""
	for page := (Reply{}); page.More || page.Status.Kind != Exited; {
		if page = d.tail(TailOptions{MaxBytes: 64 << 10}); page.Dropped > 0 || len(page.Output) > 64<<10 {
			t.Fatalf("a page of %d bytes, with %d dropped", len(page.Output), page.Dropped)
		}
		if !page.More {
			d.wait(WaitOptions{Exit: true, Timeout: 5 * time.Millisecond, MaxBytes: 1})
		}
		rows := strings.Split(unfinished+page.Output, "\n")
		for _, row := range rows[:len(rows)-1] {
			if next > 0 && row != strconv.Itoa(next) { // Line 0 is the echo of Enter.
				t.Fatalf("line %d is %q", next, row)
			}
			next++
		}
		unfinished = rows[len(rows)-1]
	}
	if next != lines+1 {
		t.Errorf("read %d lines", next-1)
	}
}

func TestDeathBySignalIsReported(t *testing.T) {
	status := drive(t, script(t, "kill -9 $$")).wait(WaitOptions{}).Status
	if code, _ := status.Code(); status.Signal != "SIGKILL" || status.ExitCode != nil || code != 137 {
		t.Errorf("got %+v", status)
	}
}

func TestAGrandchildThatHoldsTheTerminalDoesNotHoldTheSession(t *testing.T) {
	for _, grandchild := range []string{"sleep 300", "yes"} {
		d := drive(t, script(t, "trap '' HUP; echo hi; "+grandchild+" &"))
		if got := d.wait(WaitOptions{Exit: true, MaxBytes: 1000}); got.Status.Kind != Exited || !strings.HasPrefix(got.Output, "hi\n") {
			t.Errorf("%s: got %+v, %s", grandchild, got.Status, brief(got.Output))
		}
		d.ended()
	}
}

func TestAProgramMayCloseItsTerminalAndOpenItAgain(t *testing.T) {
	d := drive(t, script(t, "exec </dev/null >/dev/null 2>&1; sleep 0.1; echo back >/dev/tty"))
	if got := d.wait(WaitOptions{Exit: true}); got.Output != "back\n" {
		t.Errorf("got %+v", got)
	}
}

// alive reports whether a process exists and is more than a zombie.
func alive(t *testing.T, pid string) bool {
	t.Helper()
	state, _ := exec.Command(testenv.Need(t, "ps"), "-o", "state=", "-p", pid).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

func TestCloseLeavesNoProcess(t *testing.T) {
	testenv.Need(t, "python3")
	d := drive(t, cleanShell(t, "bash"))
	var pids []string
	for _, job := range []string{
		`sh -c 'echo pid $$; exec sleep 300' &`,
		`nohup sh -c 'echo pid $$ >/dev/tty; exec sleep 300' >/dev/null 2>&1 &`,
		`(sh -c 'trap "" HUP TERM; echo pid $$; while :; do sleep 1; done' &)`,
		`sh -c 'echo pid $$; kill -STOP $$' &`,
		`python3 -c 'import subprocess as s; s.run("trap \"\" HUP; echo pid $$; exec sleep 300", shell=True, start_new_session=True)' &`,
		`sh -c 'trap "" HUP TERM; echo pid $$; sleep 300 | cat'`,
	} {
		pids = append(pids, startAndGetPID(d, job))
	}
	if err := errors.Join(d.Close(), d.Close()); err != nil {
		t.Fatal(err)
	}
	for i, pid := range append(pids, strconv.Itoa(d.identity.pid)) {
		if alive(t, pid) {
			t.Errorf("process %d is left", i)
		}
	}
}

func startAndGetPID(d *driver, job string) string {
	d.t.Helper()
	from := d.Info().Cursor
	d.start(job)
	for reply, err := range d.Follow(d.t.Context(), TailOptions{Since: &from, Grep: regexp.MustCompile(`pid \d+$`)}) {
		words := strings.Fields(d.must(reply, err).Output)
		return words[len(words)-1]
	}
	return ""
}

func TestCloseSparesAProgramThatDetachedItself(t *testing.T) {
	testenv.Need(t, "python3")
	d := drive(t, cleanShell(t, "bash"))
	pid := startAndGetPID(d, `python3 -c 'import subprocess as s; print("pid", s.Popen(["sleep", "300"], start_new_session=True).pid)'`)
	d.is(d.wait(WaitOptions{}), Prompt)
	if err := d.Close(); err != nil || !alive(t, pid) {
		t.Errorf("it was ended: %v", err)
	}
	number, _ := strconv.Atoi(pid)
	_ = syscall.Kill(number, syscall.SIGKILL)
}

func TestCloseGivesTimeToCleanUpAndTakesNoMore(t *testing.T) {
	opts := script(t, `trap 'trap "" HUP; sleep 0.2; echo done >cleaned; exit' HUP; printf '> '; while :; do read x; done`)
	opts.Grace = time.Hour
	if err := drive(t, opts).Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(opts.Spec.Dir, "cleaned")); err != nil {
		t.Error(err)
	}
}

func TestOpensAndClosesLeakNothing(t *testing.T) {
	descriptors := func() int {
		entries, _ := os.ReadDir("/dev/fd")
		return len(entries)
	}
	r, opts := newRegistry(t), script(t, "printf '> '; read x")
	opts.IdleTimeout = time.Hour
	cycle := func() {
		s, _, err := r.Open(t.Context(), "test", opts)
		if err != nil {
			t.Fatal(err)
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
	cycle() // The runtime opens its poller.
	before, goroutines := descriptors(), goleak.IgnoreCurrent()
	for range testenv.Size(100, 1000) {
		cycle()
	}
	goleak.VerifyNone(t, goroutines)
	if after := descriptors(); after > before || r.Len() != 0 {
		t.Errorf("descriptors went from %d to %d, and %d sessions are held", before, after, r.Len())
	}
}

func TestAWriteThatIsNeverReadTimesOutAndBlocksNothing(t *testing.T) {
	d := drive(t, script(t, "stty raw -echo; printf '> '; head -c1 >/dev/null; exec sleep 300"))
	text := strings.Repeat("x", MaxInput)
	reply := d.must(d.Send(t.Context(), text, SendOptions{WaitOptions: WaitOptions{Timeout: 200 * time.Millisecond}}))
	if !reply.TimedOut || reply.Status.Kind != Running || reply.Unsent == 0 {
		t.Errorf("got %+v", reply)
	}

	blocked := make(chan Reply)
	go func() {
		reply, _ := d.Send(t.Context(), text, SendOptions{WaitOptions: WaitOptions{Timeout: time.Hour}})
		blocked <- reply
	}()
	d.tail(TailOptions{})
	if err := errors.Join(d.Resize(spawn.Size{Cols: 90, Rows: 30}), d.Signal("term")); err != nil {
		t.Error(err)
	}
	if reply := <-blocked; reply.SessionID != "" && reply.Status.Signal != "SIGTERM" { // It may come too late to be sent at all.
		t.Errorf("the blocked send gave %+v", reply)
	}
}

func TestCtrlCGetsPastInputThatIsNeverRead(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.sendUntil("sh -c 'stty -echo; echo started; exec sleep 300'", "started\n")
	lines := strings.Repeat("echo typed ahead\n", MaxInput/20)
	if reply := d.must(d.Send(t.Context(), lines, SendOptions{WaitOptions: WaitOptions{NoWait: true, Timeout: time.Second}})); reply.Unsent == 0 {
		t.Fatalf("the terminal is not full: %+v", reply)
	}
	reply := d.keys("C-c")
	if code, _ := reply.Status.Code(); code != 130 || strings.Contains(reply.Output, "typed ahead") {
		t.Errorf("got %+v", reply)
	}
	d.run("echo clean", "clean\n", 0)
}

func TestCtrlCOvertakesASendThatIsBlocked(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(d *driver) error{
		"keys": func(d *driver) error {
			_, err := d.Keys(t.Context(), []string{"C-c"}, WaitOptions{NoWait: true})
			return err
		},
		"after one that was given up": func(d *driver) error {
			gone, cancel := context.WithCancel(t.Context())
			cancel()
			_ = d.Type(gone, []byte("\x03"))
			return d.Type(t.Context(), []byte("\x03"))
		},
		"a person": func(d *driver) error { return d.Type(t.Context(), []byte("\x03")) },
	} {
		t.Run(name, func(t *testing.T) {
			d := drive(t, cleanShell(t, "bash"))
			d.sendUntil("sh -c 'echo started; exec sleep 300'", "started\n")
			from, blocked := d.Info().Cursor, make(chan Reply)
			go func() {
				reply, _ := d.Send(t.Context(), strings.Repeat(": typed ahead\n", MaxInput/20), SendOptions{WaitOptions: WaitOptions{Timeout: time.Hour}})
				blocked <- reply
			}()
			d.shows(from, "typed ahead")
			if err := interrupt(d); err != nil {
				t.Fatal(err)
			}
			if reply := <-blocked; reply.Unsent == 0 || !reply.Overtaken || reply.TimedOut || reply.Status.Kind != Prompt {
				t.Errorf("the send gave %+v, and left %d bytes", reply.Status, reply.Unsent)
			}
			d.run("echo clean", "clean\n", 0)
		})
	}
}

func TestCtrlCGetsPastAnswersThatAreNeverRead(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.sendUntil(`sh -c 'stty -echo -icanon; echo started; while :; do printf "\033[c"; done'`, "started\n")
	// Keys pass until the answers have filled the terminal.
	for d.must(d.Keys(t.Context(), []string{"x"}, WaitOptions{NoWait: true, Timeout: time.Second})).Unsent == 0 {
		continue
	}
	if reply := d.keys("C-c"); reply.Unsent != 0 || reply.Status.Kind == Running {
		t.Errorf("got %+v", reply)
	}
}

func TestAQuotedCtrlCDiscardsNothing(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	d.send("od -An -tx1")
	if reply := d.keys("a", "C-v", "C-c", "Enter", "C-d"); !strings.Contains(strings.Join(strings.Fields(reply.Output), " "), "61 03 0a") {
		t.Errorf("got %+v", reply)
	}
}

func TestResizeAndSignalReachTheForeground(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	if err := d.Resize(spawn.Size{Cols: 100, Rows: 30}); err != nil {
		t.Fatal(err)
	}
	d.run("stty size", "30 100\n", 0)
	d.sendUntil("sh -c 'echo started; exec sleep 300'", "started\n")
	if err := d.Signal("bogus"); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "bogus") {
		t.Errorf("an unknown signal gave %v", err)
	}
	if err := d.Signal("INT"); err != nil {
		t.Fatal(err)
	}
	d.finished(d.wait(WaitOptions{}), "\n", 130)
}

func TestCtrlCWorksUnderAHostThatIgnoresIt(t *testing.T) {
	spec := childSpec(t, "interrupt-under-deaf-host")
	host := exec.Command(testenv.Need(t, "sh"), "-c", `trap '' INT; exec "$0"`, spec.Executable)
	host.Env = spec.Env
	if out, err := host.CombinedOutput(); string(out) != "SIGINT true\n" {
		t.Errorf("got %q, %v; want the child to die of SIGINT and the host to go on ignoring it", out, err)
	}
}
