//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// seesRow waits for a row that begins with some words, however they are spaced.
func (s *seat) seesRow(words string) {
	s.t.Helper()
	awaitText(s.t, "\n"+words, func() (text string) {
		for line := range strings.Lines(s.snapshot().Text()) {
			text += "\n" + strings.Join(strings.Fields(line), " ")
		}
		return text
	})
}

func TestPickerFollowsEventsAndKeepsItsSelection(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	s := u.sit(80, 10, "attach")
	s.sees("no sessions yet")
	u.run("open", "bash", "--clean", "--name=mine")
	s.seesRow(">1 default mine prompt")
	u.run("open", "bash", "--clean", "--name=构建", "--owner=agent")
	s.seesRow("2 agent 构建 prompt")

	u.run("send", "构建", "--owner=agent", `read -sp '密码: ' x; echo "got $x"`)
	s.seesRow("1 agent 构建 secret 密码:")
	s.seesRow(">2 default mine prompt")
	s.press("\x1b[A")
	s.seesRow(">1 agent")
	s.press("\r")
	s.attached().sees("Ctrl-^ switches")
	s.press("hunter2\r")
	s.sees("got hunter2")

	s.press("\x1e")
	s.seesRow(">1 default mine")
	u.run("close", "mine")
	s.seesRow("1 agent 构建 prompt")
	s.press("\rj") // Enter was meant for the one that has gone.
	s.seesRow(">1 agent")
	s.press("q")
	s.leaves(0)
	s.sees("to go back: ptyctl attach pty-")
}

func TestPickerPutsTheTerminalBackOnEveryWayOut(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, key := range []string{"q", "\x1b", "\x03", "\x1d"} {
		s := u.sit(80, 10, "attach")
		s.sees("no sessions yet")
		s.press(key)
		s.leaves(0)
	}
	killed, stopped := u.sit(80, 10, "attach"), u.sit(80, 10, "attach")
	killed.sees("no sessions yet")
	stopped.sees("no sessions yet")
	_ = killed.cmd.Process.Signal(syscall.SIGTERM)
	killed.leaves(143)
	u.stopDaemon()
	stopped.leaves(statusFailed)

	if _, notes, status := u.try("attach"); status != statusFailed || !strings.Contains(notes, "stdin is not a terminal") {
		t.Errorf("with no terminal: status %d, %q", status, notes)
	}
}

func TestKeysGoOnlyToTheSessionOnView(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, name := range []string{"a", "b"} {
		u.run("open", "--name="+name, "--", "sh", "-c", "echo in-$0; head -n1 > $0", name)
	}
	s := u.sit(80, 10, "attach", "a").attached()
	s.press("one\x1elost\r")
	s.sees("input one")
	s.press("\x1b[200~1\rq\x1b[201~\x1b[M q!2") // a paste and a click, and then a key
	s.seesRow(">2 default b")
	s.press("\rlost\r")
	s.sees("in-b")
	s.press("\x1b\x1etwo\r")
	s.leaves(0)
	u.run("keys", "a", "Enter", "--exit")
	for name, want := range map[string]string{"a": "one\n", "b": "\x1etwo\n"} {
		if got, _ := os.ReadFile(filepath.Join(u.dir, name)); string(got) != want {
			t.Errorf("%s read %q; want %q", name, got, want)
		}
	}
}

func TestPickerShowsARefusalAndSpellsOutControls(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	id := u.run("open", "--name=s", "--", "sh", "-c", "read x # \x1b]2;title\a")
	own := u.run("open", "--name=own", "--", "cat")
	inside := func(id string) user {
		u := u
		u.env = append(slices.Clip(u.env), "PTYCTL_SESSION="+id)
		return u
	}
	inside(id).sit(100, 10, "attach", own).attached()
	s := inside(own).sit(100, 10, "attach")
	if s.sees(`\x1b]2;title\a`); strings.Contains(s.snapshot().Text(), " own ") {
		t.Error("the picker lists the session in which it runs")
	}
	s.press("\r")
	s.sees("to itself")
	s.press("q")
	s.leaves(0)
}

func TestAttachFillsTheScrollbackOnce(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "tmux")
	for name, tc := range map[string]struct {
		lines, first int
		then         string
	}{
		"a few lines":          {3, 1, ""},
		"some screens":         {100, 1, ""},
		"the alternate screen": {100, 1, `printf '\033[?1049h'; seq 500 600; echo editor; read x; printf '\033[?1049l';`},
		"too many lines":       {3000, 3000 - 2000 - 7, ""},
		"too many bytes":       {200_000, 200_000 - 2000 - 7, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			sockets, err := os.MkdirTemp("", "t") //nolint:usetesting // A socket's path must be short.
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(sockets)
			tmux := func(args ...string) string {
				cmd := exec.Command("tmux", append([]string{"-S", filepath.Join(sockets, "s"), "-f", os.DevNull}, args...)...)
				cmd.Env = u.env
				output, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("tmux %q: %v\n%s", args, err, output)
				}
				return string(output)
			}
			screen := func() string { return tmux("capture-pane", "-p") }
			id := u.run("open", "--", "sh", "-c", fmt.Sprintf("stty -echo; seq %d; echo end; %s read x", tc.lines, tc.then))
			last := "end"
			if tc.then != "" {
				last = "editor"
			}
			awaitText(t, last, func() string { return u.run("screen", id) })
			tmux("set", "-g", "history-limit", "9000", ";", "set", "-g", "status", "off", ";", "new", "-d", "-x", "100", "-y", "10", "ptyctl", "attach", id)
			defer tmux("kill-server")
			awaitText(t, last, screen)
			tmux("resize-window", "-x", "110", "-y", "10")
			awaitText(t, `"cols":110`, func() string { return u.run("list", "--json") })
			if tc.then != "" {
				tmux("send-keys", "Enter")
				awaitText(t, "end", screen)
			}

			var want []string
			for i := tc.first; i <= tc.lines; i++ {
				want = append(want, fmt.Sprint(i))
			}
			all := tmux("capture-pane", "-p", "-S", "-")
			var got []string
			for line := range strings.Lines(all) {
				if words := strings.Fields(line); len(words) > 0 && strings.Trim(words[0], "0123456789") == "" {
					got = append(got, words[0])
				}
			}
			if strings.Join(got, " ") != strings.Join(want, " ") || strings.Contains(all, "left out") != (tc.first > 1) {
				t.Errorf("want the lines from %d to %d, once; got %d:\n%.300s\n...\n%s", tc.first, tc.lines, len(got), all, all[max(0, len(all)-300):])
			}
		})
	}
}
