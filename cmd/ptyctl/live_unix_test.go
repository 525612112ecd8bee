//go:build unix

package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// pause returns a command that lasts until resume is called.
func (u user) pause() (command string, resume func()) {
	file := filepath.Join(u.t.TempDir(), "go")
	return "until [ -e '" + file + "' ]; do sleep 0.01; done", func() {
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			u.t.Fatal(err)
		}
	}
}

// allowInterrupts keeps children from inheriting an ignored SIGINT, as a background job has it.
func allowInterrupts() {
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
}

// showsOnly checks all that ptyctl has left on the terminal.
func (s *seat) showsOnly(status int, want string) {
	s.t.Helper()
	s.leaves(status)
	if got, _, _ := strings.Cut(s.snapshot().Text(), "<left>"); got != want {
		s.t.Errorf("the terminal shows %q; want %q", got, want)
	}
}

// wantLiveOutput checks a send to a session of bash.
func (u user) wantLiveOutput(id string) {
	u.t.Helper()
	pause, resume := u.pause()
	s := u.sit(20, 10, "send", id, `printf 'start\n\t进度 a bar that is wider than the window 1%%'; `+pause+`; printf '\r\033[Kdone\n'; (exit 3)`)
	s.sees("1%")
	resume()
	s.showsOnly(3, "start\ndone\n")
	if rest, _, _ := u.try("wait", id); rest != "" {
		u.t.Errorf("the next wait got %q", rest)
	}

	pause, resume = u.pause()
	allowInterrupts()
	s = u.sit(20, 10, "send", id, "echo before; "+pause+"; echo after")
	s.sees("before")
	_ = s.cmd.Process.Signal(os.Interrupt)
	_ = s.cmd.Wait()
	if status := s.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGINT {
		u.t.Errorf("Ctrl-C gave %v", s.cmd.ProcessState)
	}
	resume()
	awaitText(u.t, "after", func() string {
		rest := u.run("wait", id)
		if strings.Contains(rest, "before") {
			u.t.Errorf("after Ctrl-C the next wait got %q", rest)
		}
		return rest
	})
}

func TestSendShowsOutputAsItComes(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	id := u.run("open", "bash", "--clean")
	u.wantLiveOutput(id)

	u.run("daemon", "upgrade")
	u.wantLiveOutput(id)
}

func TestCtrlCInAFloodLosesAndRepeatsNoLine(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	id := u.run("open", "bash", "--clean")
	pause, resume := u.pause()
	allowInterrupts()
	s := u.sit(20, 10, "send", id, "seq -f '%g;' 300000; "+pause+"; echo 300001")
	s.sees(";")
	_ = s.cmd.Process.Signal(os.Interrupt)
	_ = s.cmd.Wait()
	_, _ = s.tty.WriteString("<left>")
	s.sees("<left>")
	lines := strings.Split(s.snapshot().Text(), ";\n")
	last, _ := strconv.Atoi(lines[len(lines)-2])

	resume()
	var rest string // A wait may come before the daemon has taken the output back.
	awaitText(t, "true", func() string {
		rest += u.run("wait", id) + "\n"
		return strconv.FormatBool(len(strings.Fields(rest)) >= 300001-last)
	})
	if n := len(strings.Fields(rest)); n != 300001-last || !strings.Contains("\n"+rest, "\n"+strconv.Itoa(last+1)) {
		t.Errorf("after line %d the next wait got %d lines: %.40q", last, n, rest)
	}
}

func TestWaitShowsOutputAsItComesAndGoesOnAfterATimeout(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	id := u.run("open", "bash", "--clean")
	pause, resume := u.pause()
	u.run("send", id, "printf 'on%s' e; "+pause+"; echo two", "--no-wait")
	awaitText(t, "\none", func() string { return u.run("screen", id) })
	s := u.sit(200, 10, "wait", id, "--timeout=200ms")
	s.leaves(statusTimedOut)
	s.sees("one\nptyctl: timed out")

	s = u.sit(200, 10, "wait", id)
	resume()
	s.showsOnly(0, "two\n")
}

func TestATerminalWorksWithTheFirstReleasesDaemon(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	old := u
	old.program = firstReleaseBuild(t)
	id := old.run("open", "bash", "--clean")
	for _, want := range []string{"1\n", "2\n"} {
		u.sit(80, 10, "send", id, "echo $((++n))").showsOnly(0, want)
		s := u.sit(80, 24, "attach", id).attached()
		s.press("\x1d")
		s.leaves(0)
		u.run("daemon", "upgrade")
	}
}
