package oneshot_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/spawn"
)

const childFlag = "-child"

// TestMain lets this binary play the commands too, on every platform.
func TestMain(m *testing.M) {
	proc.ReapIfAsked()
	if len(os.Args) > 1 && os.Args[1] == childFlag {
		for _, step := range os.Args[2:] {
			play(strings.Cut(step, " "))
		}
		os.Exit(0)
	}
	goleak.VerifyTestMain(m)
}

func play(verb, arg string, _ bool) {
	n, _ := strconv.Atoi(arg)
	switch verb {
	case "out":
		fmt.Print(arg)
	case "hex":
		var p []byte
		_, _ = fmt.Sscanf(arg, "%x", &p)
		_, _ = os.Stdout.Write(p)
	case "err":
		fmt.Fprint(os.Stderr, arg)
	case "count":
		fmt.Print(counted(n))
	case "cat":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "line":
		_, _ = fmt.Scanln()
	case "deaf":
		signal.Ignore(syscall.SIGTERM)
	case "fork": // a child that holds the pipes
		self, _ := os.Executable()
		cmd := exec.Command(self, childFlag, "hang")
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if cmd.Start() == nil {
			fmt.Println(cmd.Process.Pid)
		}
	case "detach": // one that has left all that it can
		self, _ := os.Executable()
		cmd := exec.Command(self, childFlag, "hang")
		if cmd.SysProcAttr = detached(); cmd.Start() == nil {
			fmt.Println(cmd.Process.Pid)
		}
	case "hang":
		time.Sleep(time.Hour)
	case "exit":
		os.Exit(n)
	}
}

// counted is the numbers below n, a line each.
func counted(n int) string {
	var text []byte
	for i := range n {
		text = append(strconv.AppendInt(text, int64(i), 10), '\n')
	}
	return string(text)
}

// child is a command that plays some steps.
func child(t testing.TB, steps ...string) oneshot.Command {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	env := append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return oneshot.Command{Spec: spawn.Spec{Executable: self, Args: append([]string{childFlag}, steps...), Env: env}, SpillDir: t.TempDir()}
}

func run(t *testing.T, cmd oneshot.Command) oneshot.Result {
	t.Helper()
	result, err := oneshot.Run(t.Context(), cmd)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func newRegistry(t *testing.T) *oneshot.Registry {
	t.Helper()
	r := new(oneshot.Registry)
	t.Cleanup(r.Close)
	return r
}

// A watcher is a writer that calls seen once it has been given want.
type watcher struct {
	want string
	seen func()

	mu  sync.Mutex
	got bytes.Buffer
}

func (w *watcher) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.got.Write(p); w.seen != nil && strings.Contains(w.got.String(), w.want) {
		w.seen()
		w.seen = nil
	}
	return len(p), nil
}

// wantGone checks that the process whose id starts the output has ended.
func wantGone(t *testing.T, output string) {
	t.Helper()
	var pid int
	if _, err := fmt.Sscan(output, &pid); err != nil {
		t.Fatalf("no process id in %q", output)
	}
	if alive(pid) {
		t.Errorf("process %d is still there", pid)
	}
}
