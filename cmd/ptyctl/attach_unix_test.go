//go:build unix

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// A seat is a terminal at which a person runs ptyctl.
type seat struct {
	t           testing.TB
	cmd         *exec.Cmd
	master, tty *os.File
	cooked      *term.State

	mu      sync.Mutex // while it is held, the terminal reads nothing
	screen  *vt.Screen
	scanner vt.Scanner
}

func (u user) sit(cols, rows int, args ...string) *seat {
	u.t.Helper()
	master, tty, err := pty.Open()
	if err != nil {
		u.t.Fatal(err)
	}
	s := &seat{t: u.t, cmd: u.command(args...), master: master, tty: tty, screen: vt.NewScreen(spawn.Size{})}
	s.cooked, _ = term.GetState(int(tty.Fd()))
	s.setSize(cols, rows)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = tty, tty, tty
	if err := s.cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		tty.Close()
		master.Close()
	})
	go func() { _, _ = master.WriteTo(s) }()
	return s
}

// Write takes output as a terminal does, answers to queries included.
func (s *seat) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.screen.Write(p)
	s.scanner.Scan(p, func(e vt.Event) {
		if e.Kind == vt.Query {
			_, _ = s.master.WriteString("<second answer>")
		}
	})
	return len(p), nil
}

func (s *seat) setSize(cols, rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.screen.Resize(spawn.Size{Cols: cols, Rows: rows})
	if err := pty.Setsize(s.tty, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)}); err != nil {
		s.t.Fatal(err)
	}
}

func (s *seat) press(keys string) {
	if _, err := s.master.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

func (s *seat) snapshot() vt.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.Snapshot()
}

func (s *seat) sees(text string) {
	s.t.Helper()
	awaitText(s.t, text, func() string { return s.snapshot().Text() })
}

// attached waits for the notice, which is in reverse video.
func (s *seat) attached() *seat {
	s.t.Helper()
	awaitText(s.t, "7m ", func() string { return s.snapshot().ANSI() })
	return s
}

// noticeGoes waits until the session's output is passed on as it is.
func (s *seat) noticeGoes() {
	s.t.Helper()
	awaitText(s.t, "false", func() string { return fmt.Sprint(strings.Contains(s.snapshot().Text(), "detaches")) })
}

func (s *seat) raw() bool {
	state, _ := term.GetState(int(s.tty.Fd()))
	return !reflect.DeepEqual(state, s.cooked)
}

// leaves checks that ptyctl exits with that status, and puts the terminal back.
func (s *seat) leaves(want int) {
	s.t.Helper()
	if status, err := exitStatus(s.cmd.Wait()); status != want || err != nil {
		s.t.Errorf("status %d, %v; want %d", status, err, want)
	}
	if s.raw() {
		s.t.Error("the terminal is still raw")
	}
	_, _ = s.tty.WriteString("<left>")
	s.sees("<left>")
	s.mu.Lock()
	defer s.mu.Unlock()
	if modes := s.scanner.Modes(); modes != (vt.Modes{}) {
		s.t.Errorf("the terminal is left in %+v", modes)
	}
}

func (u user) signalDaemon(pid int, sig syscall.Signal) {
	u.t.Helper()
	if err := syscall.Kill(pid, sig); err != nil {
		u.t.Fatal(err)
	}
}

func TestAttachPutsTheTerminalBackOnEveryWayOut(t *testing.T) {
	t.Parallel()
	signal := func(sig syscall.Signal) func(user, *seat) {
		return func(_ user, s *seat) { _ = s.cmd.Process.Signal(sig) }
	}
	for name, tc := range map[string]struct {
		leave  func(user, *seat)
		status int
		note   string
	}{
		"detach":      {func(_ user, s *seat) { s.press("\x1d") }, 0, "to go back: ptyctl attach pty-"},
		"exit":        {func(_ user, s *seat) { s.press("\r") }, 0, "ended (code 3)"},
		"close":       {func(u user, _ *seat) { u.run("close", "s") }, 0, "the session has ended"},
		"lost daemon": {func(u user, _ *seat) { u.signalDaemon(u.daemon().PID, syscall.SIGKILL) }, statusFailed, "the daemon went away"},
		"HUP":         {signal(syscall.SIGHUP), 129, ""},
		"INT":         {signal(syscall.SIGINT), 130, ""},
		"QUIT":        {signal(syscall.SIGQUIT), 131, ""},
		"TERM":        {signal(syscall.SIGTERM), 143, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.run("open", "--name=s", "--", "sh", "-c", `printf '\033[?1049h\033[?1;1002;1006;2004h\033[?25l\033=editor'; read x; exit 3`)
			s := u.sit(100, 10, "attach", "s").attached()
			s.sees("editor")
			s.sees("Ctrl-] detaches")
			tc.leave(u, s)
			s.leaves(tc.status)
			s.sees(tc.note)
		})
	}
}

func TestDetachWorksWhileInputCannotBeDelivered(t *testing.T) {
	t.Parallel()
	for _, stalled := range []string{"program", "daemon"} {
		t.Run(stalled, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			id := u.run("open", "--", "sh", "-c", "read x; stty raw -echo; echo deaf; exec sleep 300")
			u.run("send", id, "", "--until=deaf")
			s := u.sit(200, 10, "attach", id).attached()
			if pid := u.daemon().PID; stalled == "daemon" {
				u.signalDaemon(pid, syscall.SIGSTOP)
				defer u.signalDaemon(pid, syscall.SIGCONT)
			}
			s.press(strings.Repeat("x", 1<<20) + "\x1d")
			s.leaves(0)
			s.sees("that you typed; they are dropped")
		})
	}
}

func TestCtrlCOvertakesAPasteThatIsNotRead(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	id := u.run("open", "--", "sh", "-c", "trap 'echo interrupted' INT; read x; stty -icanon -echo; echo deaf; sleep 300; exec sleep 300")
	u.run("send", id, "", "--until=deaf")
	s := u.sit(200, 10, "attach", id).attached()
	s.press(strings.Repeat("x", 1<<20))
	// The first may be read with the end of the paste, so it is pressed again as a person would.
	for range 100 {
		s.press("\x03")
		if _, _, status := u.try("wait", id, "--until=interrupted", "--timeout=600ms"); status == 0 {
			return
		}
	}
	t.Error("the program was not interrupted")
}

func TestSignalEndsAttachAtATerminalThatReadsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	id := u.run("open", "--", "sh", "-c", "read x; seq 200000; read x")
	s := u.sit(80, 24, "attach", id).attached()
	s.noticeGoes()
	s.mu.Lock()
	u.run("send", id, "", "--until=^200000$", "--max-bytes=100")
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	status, _ := exitStatus(s.cmd.Wait())
	s.mu.Unlock()
	if status != 143 || s.raw() {
		t.Errorf("status %d, raw %v", status, s.raw())
	}
}

func TestLargePasteOfAnyBytesArrivesWholeEvenIfDetachFollows(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	want := "\x1b[200~" + string(noise) + "\x1b[201~"

	u := newUser(t)
	id := u.run("open", "--", "sh", "-c", fmt.Sprintf("stty raw -echo -iexten; head -c %d > got", len(want)+1))
	s := u.sit(80, 24, "attach", id).attached()
	s.press("\x1b\x1d")
	s.press(want + "\x1d")
	s.leaves(0)
	u.run("wait", id, "--exit")
	if got, _ := os.ReadFile(filepath.Join(u.dir, "got")); !bytes.Equal(got, []byte("\x1d"+want)) {
		t.Errorf("got %d bytes that differ from the %d sent", len(got), len(want)+1)
	}
}

func TestSeveralPeopleAttachWhileAnAgentSends(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	agent := newUser(t)
	person := agent
	agent.env = append(agent.env[:len(agent.env):len(agent.env)], "PTYCTL_OWNER=agent")
	agent.run("open", "bash", "--clean", "--name=work")
	size := func() string { return runJSON[api.Sessions](agent, "list").Sessions[0].Size.String() }

	typist := person.sit(90, 20, "attach", "work").attached()
	watcher := person.sit(50, 8, "attach", "work", "--read-only").attached()
	watcher.sees("read-only")
	watcher.press("exit\r")
	watcher.setSize(60, 9)
	_ = watcher.cmd.Process.Signal(syscall.SIGWINCH)

	if got := agent.run("send", "work", "stty size"); !strings.HasSuffix(got, "20 90") {
		t.Errorf("the agent got %q", got)
	}
	agent.run("send", "work", `read -rs -p 'Password: ' secret; echo "got ${#secret}"`)
	typist.sees("Password:")
	typist.press("hunter2\r")
	agent.run("wait", "work", "--until=got 7")
	watcher.sees("got 7")

	typist.setSize(70, 15)
	_ = typist.cmd.Process.Signal(syscall.SIGWINCH)
	awaitText(t, "70x15", size)
	for _, s := range []*seat{watcher, typist} {
		s.press("\x1d")
		s.leaves(0)
	}
	if got := agent.run("send", "work", "echo on"); !strings.HasSuffix(got, "on") {
		t.Errorf("afterwards the agent got %q", got)
	}
}

func TestAttachedTerminalAnswersNoQuery(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.sit(80, 5, "open", "--attach", "--", "sh", "-c", `read x; printf '\033[5nasked\n'; read x; echo "$x" | tr -d '\033' > got`).attached()
	s.noticeGoes()
	s.press("\r")
	s.sees("asked")
	s.press("\r")
	s.leaves(0)
	if got, _ := os.ReadFile(filepath.Join(u.dir, "got")); string(got) != "[0n\n" {
		t.Errorf("the program read %q", got)
	}
}
