//go:build unix

package client_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/client"
	"github.com/ptyctl/ptyctl/internal/ipc"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// must panics at an error. It takes no t, so that it can wrap a call.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %.300q, want %.300q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func wantCode(t *testing.T, err error, code, words string) {
	t.Helper()
	if coded, ok := errors.AsType[*harness.Error](err); !ok || coded.Code != code || !strings.Contains(coded.Message, words) {
		t.Fatalf("got %#v, want %s with %q", err, code, words)
	}
}

// newClient returns a client of the shared daemon, with an owner of its own.
func newClient(t *testing.T) *client.Client {
	t.Helper()
	c := &client.Client{Owner: t.Name()}
	t.Cleanup(func() { equal(t, c.CloseAll(context.Background()), nil) })
	return c
}

// newHome returns a folder for another daemon, and a function that stops that.
func newHome(t *testing.T) (home string, stop func()) {
	t.Helper()
	home = t.TempDir()
	stop = func() { must(ipc.Client{Home: ipc.HomeIn(home)}.Stop(context.Background(), true)) }
	t.Cleanup(stop)
	return home, stop
}

func openBash(t *testing.T, c *client.Client) (id string) {
	t.Helper()
	testenv.Need(t, "bash")
	return must(c.Open(t.Context(), client.OpenOptions{Preset: "bash", Clean: true})).SessionID
}

// newFIFO returns a path whose opening tells the test how far a command has come.
func newFIFO(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fifo")
	equal(t, syscall.Mkfifo(path, 0o600), nil)
	return path
}

// cancelAt returns a context that is cancelled when a command has written to fifo.
func cancelAt(t *testing.T, fifo string) context.Context {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = os.ReadFile(fifo)
	}()
	return ctx
}

func TestDrivesASessionThatTheCommandLineShares(t *testing.T) {
	testenv.Need(t, "bash")
	ctx, c, dir := t.Context(), newClient(t), must(filepath.EvalSymlinks(t.TempDir()))
	opened := must(c.Open(ctx, client.OpenOptions{
		Preset: "bash", Clean: true, Name: "work", Dir: dir, Env: map[string]string{"WORD": "a\xffb"}, Size: spawn.Size{Cols: 150, Rows: 20},
	}))
	equal(t, opened.Status.Kind, ptycore.Prompt)
	reply := must(c.Send(ctx, "work", "pwd; stty size; printf %s $WORD | wc -c | tr -d ' '; (exit 3)", client.SendOptions{}))
	equal(t, reply.Output, dir+"\n20 150\n3\n")
	equal(t, *reply.Status.ExitCode, 3)

	equal(t, c.Resize(ctx, "work", spawn.Size{Cols: 90, Rows: 30}), nil)
	equal(t, string(must(exec.Command("ptyctl", "--owner", c.Owner, "send", "work", "stty size").Output())), "30 90\n")

	must(c.Send(ctx, "work", "echo ab", client.SendOptions{NoEnter: true, WaitOptions: client.WaitOptions{NoWait: true}}))
	must(c.Keys(ctx, "work", nil, client.WaitOptions{NoWait: true}))
	equal(t, must(c.Keys(ctx, "work", []string{"BSpace", "c", "Enter"}, client.WaitOptions{})).Output, "ac\n")
	equal(t, slices.Contains(strings.Split(must(c.Screen(ctx, "work", "")).Text, "\n"), "ac"), true)
	equal(t, strings.Contains(must(c.Screen(ctx, "work", ptycore.ScreenSVG)).Text, "<svg"), true)

	equal(t, len(must(c.History(ctx, "work", 0))), 3)
	equal(t, must(c.History(ctx, "work", 2))[0].Text, "stty size")
	equal(t, must(c.List(ctx))[0].SessionID, opened.SessionID)
	equal(t, len(must((&client.Client{Owner: "nobody"}).List(ctx))), 0)

	equal(t, c.Close(ctx, "work"), nil)
	equal(t, c.Close(ctx, "work"), nil)
	equal(t, syscall.Kill(opened.PID, 0), error(syscall.ESRCH))
}

func TestWaitOptionsReachTheDaemon(t *testing.T) {
	ctx, c := t.Context(), newClient(t)
	id := openBash(t, c)
	send := func(text string, opts client.WaitOptions) ptycore.Reply {
		return must(c.Send(ctx, id, text, client.SendOptions{WaitOptions: opts}))
	}
	equal(t, send("seq 9999", client.WaitOptions{MaxBytes: 100}).Omitted != nil, true)
	equal(t, send("echo ready; sleep 600", client.WaitOptions{Until: "rea.y"}).Matched, true)
	equal(t, must(c.Wait(ctx, id, client.WaitOptions{Timeout: time.Nanosecond})).TimedOut, true)
	must(c.Keys(ctx, id, []string{"C-c"}, client.WaitOptions{}))
	reply := send("echo early; sleep 600", client.WaitOptions{AnyOutput: true})
	equal(t, reply.TimedOut, false)
	equal(t, reply.Status.Kind, ptycore.Running)
	must(c.Keys(ctx, id, []string{"C-c"}, client.WaitOptions{}))
	equal(t, *send("exit 4", client.WaitOptions{Exit: true}).Status.ExitCode, 4)
}

func TestTail(t *testing.T) {
	ctx, c := t.Context(), newClient(t)
	id := openBash(t, c)
	must(c.Send(ctx, id, `printf 'one\ntwo\n\377\n'`, client.SendOptions{}))
	tail := func(opts client.TailOptions) string { return must(c.Tail(ctx, id, opts)).Output }
	equal(t, strings.Contains(tail(client.TailOptions{}), "\none\ntwo\n"), true)
	equal(t, strings.Contains(tail(client.TailOptions{}), "two"), false)
	equal(t, strings.Contains(tail(client.TailOptions{Reader: "other"}), "two"), true)
	equal(t, strings.Contains(tail(client.TailOptions{Since: new(int64(0))}), "two"), true)
	equal(t, strings.Contains(tail(client.TailOptions{Command: -1, Raw: true}), "two\r\n\xff\r\n"), true)
	equal(t, tail(client.TailOptions{Command: 1, Grep: "^t"}), "two\n")
	must(c.Send(ctx, id, "seq 5", client.SendOptions{}))
	equal(t, tail(client.TailOptions{Command: -1, Last: 2}), "4\n5\n")
	equal(t, must(c.Tail(ctx, id, client.TailOptions{Reader: "third", MaxBytes: 8})).More, true)
}

func TestAReplyMayBeLargerThanAMessage(t *testing.T) {
	c := newClient(t)
	line := strings.Repeat("x", 99) + "\n"
	count := ipc.MaxMessage/len(line) + 1
	reply := must(c.Send(t.Context(), openBash(t, c), fmt.Sprintf("yes %s | head -n %d", line[:99], count),
		client.SendOptions{WaitOptions: client.WaitOptions{Timeout: 5 * time.Minute}}))
	equal(t, reply.Output, strings.Repeat(line, count))
}

func TestErrorsHaveTheDaemonsCodes(t *testing.T) {
	ctx, c := t.Context(), newClient(t)
	_, err := c.Wait(ctx, "missing", client.WaitOptions{})
	wantCode(t, err, "NO_SESSION", "missing")
	equal(t, errors.Is(err, ptycore.ErrNoSession), true)
	_, err = c.Open(ctx, client.OpenOptions{Preset: "missing"})
	equal(t, errors.Is(err, launchers.ErrUnknownPreset), true)
	_, err = c.ReadJob(ctx, "missing", 0)
	equal(t, errors.Is(err, oneshot.ErrNoJob), true)
	_, err = c.Wait(ctx, "missing", client.WaitOptions{Timeout: -1})
	wantCode(t, err, "INVALID_ARGS", "negative")
	_, err = c.Open(ctx, client.OpenOptions{Name: "\xff"})
	wantCode(t, err, "INVALID_ARGS", "UTF-8")
	_, err = c.Events(ctx, "missing")
	wantCode(t, err, "NO_SESSION", "missing")
	var errs []error
	for _, err := range c.Follow(ctx, "missing", client.TailOptions{}) {
		errs = append(errs, err)
	}
	equal(t, len(errs), 1)
	wantCode(t, errs[0], "NO_SESSION", "missing")
}

func TestACancelledSendLeavesItsCommandAndOutput(t *testing.T) {
	c, reached, release := newClient(t), newFIFO(t), newFIFO(t)
	id := openBash(t, c)
	_, err := c.Send(cancelAt(t, reached), id, fmt.Sprintf("echo before; : >%s; cat %s", reached, release),
		client.SendOptions{WaitOptions: client.WaitOptions{Until: "after"}})
	equal(t, err, context.Canceled)
	equal(t, os.WriteFile(release, []byte("after\n"), 0), nil)
	equal(t, must(c.Wait(t.Context(), id, client.WaitOptions{Until: "after\n"})).Output, "before\nafter\n")
}

// The deadlines fall before, during and after the reply. Whichever it is, the next call must have the rest.
func TestOutputComesOnceWheneverACallIsCancelled(t *testing.T) {
	c := newClient(t)
	id := openBash(t, c)
	want := string(must(exec.Command("seq", "3000").Output()))
	nextEvent, stop := iter.Pull2(must(c.Events(t.Context(), id)))
	defer stop()
	var sent ptycore.CommandNumber
	for name, read := range map[string]func(context.Context) (ptycore.Reply, error){
		"Wait": func(ctx context.Context) (ptycore.Reply, error) { return c.Wait(ctx, id, client.WaitOptions{}) },
		"Tail": func(ctx context.Context) (ptycore.Reply, error) { return c.Tail(ctx, id, client.TailOptions{}) },
	} {
		must(read(t.Context()))
		usual, cancelled := time.Millisecond, 0
		for range 100 {
			must(c.Send(t.Context(), id, "seq 3000", client.SendOptions{WaitOptions: client.WaitOptions{NoWait: true}}))
			for sent++; ; { // An event takes no output.
				if event, err, _ := nextEvent(); must(event, err).Command == sent {
					break
				}
			}
			ctx, cancel := context.WithTimeout(t.Context(), rand.N(usual))
			first, err := read(ctx)
			cancel()
			began := time.Now()
			second := must(read(t.Context()))
			if err != nil {
				equal(t, err, context.DeadlineExceeded)
				usual, cancelled = 2*time.Since(began), cancelled+1
			}
			if n := strings.Count(first.Output+second.Output, want); n != 1 {
				t.Fatalf("%s: the output came %d times; the first call's error was %v", name, n, err)
			}
		}
		t.Logf("%s: %d of 100 were cancelled", name, cancelled)
	}
}

func TestFollow(t *testing.T) {
	ctx, c := t.Context(), newClient(t)
	id := must(c.Open(ctx, client.OpenOptions{Program: []string{"sh", "-c", `stty -echo; printf 'one\377\n'; read x; echo two; exit 5`}})).SessionID
	for page, err := range c.Follow(ctx, id, client.TailOptions{}) {
		equal(t, strings.HasPrefix(must(page, err).Output, "one"), true)
		break
	}

	cancelled, cancel := context.WithCancel(ctx)
	defer cancel()
	var last error
	for _, last = range c.Follow(cancelled, id, client.TailOptions{}) {
		cancel()
	}
	equal(t, last, context.Canceled)

	var output string
	var status ptycore.Status
	for page, err := range c.Follow(ctx, id, client.TailOptions{Raw: true}) {
		output, status = output+must(page, err).Output, page.Status
		if page.Output != "" && strings.HasSuffix(output, "\xff\r\n") {
			must(c.Send(ctx, id, "", client.SendOptions{}))
		}
	}
	equal(t, output, "one\xff\r\ntwo\r\n")
	equal(t, *status.ExitCode, 5)
}

func TestEventsStartAtTheCallAndEndWithTheirSessions(t *testing.T) {
	ctx, c := t.Context(), newClient(t)
	id := openBash(t, c)
	events := must(c.Events(ctx, id))
	must(c.Send(ctx, id, "(exit 9)", client.SendOptions{}))
	var last api.Event
	for event, err := range events {
		if last = must(event, err); event.Command == 1 && event.Type == ptycore.EventTurn {
			equal(t, *event.Status.ExitCode, 9)
			equal(t, c.Close(ctx, id), nil)
		}
	}
	equal(t, last.Type, ptycore.EventClosed)
}

func TestEventsSayThatTheDaemonDied(t *testing.T) {
	home, _ := newHome(t)
	events := must((&client.Client{Home: home}).Events(t.Context()))
	equal(t, syscall.Kill(must(ipc.Client{Home: ipc.HomeIn(home)}.Status(t.Context())).PID, syscall.SIGKILL), nil)
	var last error
	for _, err := range events {
		last = err
	}
	wantCode(t, last, "DAEMON_UNAVAILABLE", "went away")
}

func TestExec(t *testing.T) {
	ctx, c, dir := t.Context(), newClient(t), must(filepath.EvalSymlinks(t.TempDir()))
	ran := must(c.Exec(ctx, "cat; pwd; echo $WORD >&2; exit 2", client.ExecOptions{Preset: "sh", Dir: dir, Stdin: "in\n", Env: map[string]string{"WORD": "err"}}))
	equal(t, fmt.Sprint(ran.Stdout, ran.Stderr, *ran.ExitCode), "in\n"+dir+"\nerr\n2")
	equal(t, must(c.Exec(ctx, "sleep 600", client.ExecOptions{Timeout: time.Millisecond})).TimedOut, true)

	must(c.Exec(ctx, "kept=yes", client.ExecOptions{Preset: "sh", Keep: "k"}))
	equal(t, must(c.Exec(ctx, "echo $kept", client.ExecOptions{Preset: "sh", Keep: "k"})).Stdout, "yes\n")

	reached := newFIFO(t)
	ran = must(c.Exec(cancelAt(t, reached), "echo $$; : >"+reached+"; exec sleep 600", client.ExecOptions{Preset: "sh"}))
	equal(t, ran.Cancelled, true)
	equal(t, syscall.Kill(must(strconv.Atoi(strings.TrimSpace(ran.Stdout))), 0), error(syscall.ESRCH))
}

func TestJobs(t *testing.T) {
	ctx, c, reached := t.Context(), newClient(t), newFIFO(t)
	events := must(c.Events(ctx))
	job := must(c.Exec(ctx, "echo one; : >"+reached+"; sleep 600", client.ExecOptions{Preset: "sh", Background: true})).JobID
	_, err := c.ReadJob(cancelAt(t, reached), job, time.Hour)
	equal(t, err, context.Canceled)
	equal(t, must(c.Jobs(ctx))[0].Running, true)
	equal(t, must(c.KillJob(ctx, job)).Stdout, "one\n")
	for event, err := range events {
		equal(t, must(event, err).JobID, job)
		break
	}

	job = must(c.Exec(ctx, "echo two; exit 6", client.ExecOptions{Preset: "sh", Background: true})).JobID
	ran := must(c.ReadJob(ctx, job, time.Hour))
	equal(t, fmt.Sprint(ran.Stdout, *ran.ExitCode), "two\n6")
	equal(t, must(c.ReadJob(ctx, job, 0)).Stdout, "")
}

func TestTheExecutableIsNeededOnlyToStartADaemon(t *testing.T) {
	home, stop := newHome(t)
	ptyctl := must(exec.LookPath("ptyctl"))
	t.Setenv("PATH", t.TempDir())
	t.Chdir(filepath.Dir(ptyctl))
	list := func(executable string) error {
		_, err := (&client.Client{Home: home, Executable: executable}).List(t.Context())
		return err
	}
	wantCode(t, list(""), "DAEMON_UNAVAILABLE", "set Client.Executable")
	wantCode(t, list("./missing"), "DAEMON_UNAVAILABLE", "missing")
	equal(t, list("./ptyctl"), nil)
	equal(t, list(""), nil)
	stop()
	wantCode(t, list(""), "DAEMON_UNAVAILABLE", "not found")
}

func TestACommandGetsTheCallersSettingsAndNotTheDaemons(t *testing.T) {
	home, _ := newHome(t)
	ctx, c, dir := t.Context(), client.Client{Home: home}, must(filepath.EvalSymlinks(t.TempDir()))
	start := exec.Command("sh", "-c", "umask 0051; ptyctl list")
	start.Env = append(os.Environ(), "PTYCTL_HOME="+home, "WORD=daemon")
	must(start.Output())
	umask := string(must(exec.Command("sh", "-c", "umask").Output()))
	equal(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte("default_shell = 'sh'\nmax_sessions = 1\n"), 0o600), nil)
	t.Chdir(dir)
	t.Setenv("PTYCTL_OWNER", "me")
	c.Env = append(os.Environ(), "WORD=caller")

	equal(t, must(c.Exec(ctx, "echo $WORD; pwd; umask", client.ExecOptions{})).Stdout, "caller\n"+dir+"\n"+umask)
	must(c.Open(ctx, client.OpenOptions{}))
	equal(t, must(c.List(ctx))[0].Owner, "me")
	_, err := c.Open(ctx, client.OpenOptions{})
	equal(t, errors.Is(err, ptycore.ErrLimit), true)
	c.Sandbox = "no-such-mode"
	_, err = c.Exec(ctx, "true", client.ExecOptions{})
	wantCode(t, err, "INVALID_ARGS", "no-such-mode")
}
