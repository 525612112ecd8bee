package pty

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/term"

	"github.com/ptyctl/ptyctl/internal/wine"
	"github.com/ptyctl/ptyctl/spawn"
)

// consolePatience is how long a test waits for what should come at once.
const consolePatience = 30 * time.Second

var consoleSize = spawn.Size{Cols: 200, Rows: 50}

func init() {
	children["console-count"] = func() {
		n, _ := strconv.Atoi(os.Args[1])
		for i := range n {
			fmt.Printf("<%d>\n", i)
		}
	}
	children["console-exit"] = func() {
		code, _ := strconv.ParseUint(os.Args[1], 10, 32)
		windows.ExitProcess(uint32(code))
	}
	children["console-report"] = func() {
		dir, _ := os.Getwd()
		fmt.Printf("args=%q\nvalue=%s;\ndir=%s;\n", os.Args[1:], os.Getenv("VALUE"), dir)
	}
	children["console-flood"] = func() {
		for {
			fmt.Println(strings.Repeat("flood ", 30))
		}
	}
	children["console-idle"] = func() {
		fmt.Println("ready")
		time.Sleep(time.Hour)
	}
	children["console-parent"] = startDetachedGrandchild
	children["console-host"] = hostAConsole
	children["console-interrupt"] = func() {
		interrupts := make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt)
		fmt.Println("ready")
		for i := 1; ; i++ {
			<-interrupts
			fmt.Printf("interrupt%d\n", i)
		}
	}
	children["console-lines"] = func() {
		fmt.Println("ready")
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			cols, rows, _ := term.GetSize(int(os.Stdout.Fd()))
			fmt.Printf("line=%x;size=%dx%d;\n", lines.Text(), cols, rows)
		}
	}
	children["console-size"] = func() {
		fmt.Println("ready")
		for range time.Tick(10 * time.Millisecond) {
			if cols, rows, _ := term.GetSize(int(os.Stdout.Fd())); fmt.Sprintf("%dx%d", cols, rows) == os.Args[1] {
				fmt.Println("resized")
				return
			}
		}
	}
	children["console-keys"] = func() {
		_, _ = term.MakeRaw(int(os.Stdin.Fd()))
		fmt.Println("ready")
		key := make([]byte, 3)
		_, _ = io.ReadFull(os.Stdin, key)
		fmt.Printf("key=%x;", key)
	}
}

// startDetachedGrandchild starts a process that closing the console does not reach.
func startDetachedGrandchild() {
	self, _ := os.Executable()
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), "PTYCTL_TEST_CHILD=console-idle")
	cmd.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
	if err := cmd.Start(); err != nil {
		panic(err)
	}
	fmt.Printf("pid=%d;\n", cmd.Process.Pid)
	if os.Args[1] == "stay" {
		time.Sleep(time.Hour)
	}
}

// hostAConsole prints only whether its console showed what its child printed.
func hostAConsole() {
	self, _ := os.Executable()
	env := append(os.Environ(), "PTYCTL_TEST_CHILD=console-count")
	terminal, err := Start(spawn.Spec{Executable: self, Args: []string{"1"}, Env: env}, consoleSize)
	if err != nil {
		panic(err)
	}
	output, _ := io.ReadAll(terminal)
	fmt.Print(strings.Contains(string(output), "<0>"))
}

func skipUnderWine(t *testing.T, reason string) {
	t.Helper()
	if wine.Running() {
		t.Skip("under Wine, " + reason)
	}
}

// A consoleRig drives a terminal as a session would, and keeps its output.
type consoleRig struct {
	Terminal
	t      *testing.T
	grace  time.Duration
	hangup func() error
	grew   chan struct{}
	ended  chan struct{}

	mu     sync.Mutex
	output []byte
}

func startConsole(t *testing.T, spec spawn.Spec) *consoleRig {
	t.Helper()
	terminal, err := Start(spec, consoleSize)
	if err != nil {
		t.Fatal(err)
	}
	return driveConsole(t, terminal)
}

func driveConsole(t *testing.T, terminal Terminal) *consoleRig {
	t.Helper()
	c := &consoleRig{Terminal: terminal, t: t, grew: make(chan struct{}, 1), ended: make(chan struct{})}
	c.grace = 50 * time.Millisecond
	c.hangup = sync.OnceValue(func() error { return terminal.Hangup(c.grace) })
	go func() {
		_, _ = io.Copy(c, terminal)
		close(c.ended)
	}()
	t.Cleanup(c.close)
	return c
}

func (c *consoleRig) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.output = append(c.output, p...)
	select {
	case c.grew <- struct{}{}:
	default:
	}
	return len(p), nil
}

var consoleEscape = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a]*\a)`)

// text is the output without escape sequences or spaces, since a console may
// paint a space as a move of the cursor.
func (c *consoleRig) text() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return withoutSpaces(consoleEscape.ReplaceAllString(string(c.output), ""))
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

func (c *consoleRig) expect(want string) {
	c.t.Helper()
	timeout := time.After(consolePatience)
	for ended := false; !strings.Contains(c.text(), withoutSpaces(want)); {
		if ended {
			c.t.Fatalf("no %q in the output %q", want, c.text())
		}
		select {
		case <-c.grew:
		case <-c.ended:
			ended = true
		case <-timeout:
			ended = true
		}
	}
}

func (c *consoleRig) send(text string) {
	c.t.Helper()
	if n, err := c.WriteContext(c.t.Context(), []byte(text)); n != len(text) || err != nil {
		c.t.Fatalf("WriteContext(%q) = %d, %v", text, n, err)
	}
}

// finish waits for the end of the output.
func (c *consoleRig) finish() spawn.Exit {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(consolePatience):
		c.t.Fatalf("the output did not end: %q", c.text())
	}
	return c.Wait()
}

func (c *consoleRig) close() {
	c.t.Helper()
	if err := c.hangup(); err != nil {
		c.t.Error(err)
	}
	c.finish()
}
