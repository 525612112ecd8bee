//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// watch starts ptyctl events, and returns once it is watching.
func (u user) watch(args ...string) (*exec.Cmd, *bufio.Scanner) {
	u.t.Helper()
	cmd := u.command(append([]string{"events"}, args...)...)
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	if note, err := bufio.NewReader(stderr).ReadString('\n'); err != nil {
		u.t.Fatalf("%q, %v", note, err)
	}
	return cmd, bufio.NewScanner(stdout)
}

func TestEventsOfEveryOwnerAreNumberedLinesOfJSON(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	_, lines := u.watch("--all", "--json")
	seq := int64(0)
	want := func(text string) {
		t.Helper()
		var event api.Event
		for event.Type == "" || event.Type == ptycore.EventTurn && event.Status.Kind == ptycore.Running {
			event = api.Event{}
			if seq++; !lines.Scan() || json.Unmarshal(lines.Bytes(), &event) != nil || event.Seq != seq || event.Time.IsZero() {
				t.Fatalf("event %d is %q", seq, lines.Text())
			}
		}
		if got := fmt.Sprintf("%s %s %s %s", event.Owner, event.Name, event.Type, event.Status.Kind); got != text {
			t.Fatalf("got %q, want %q", got, text)
		}
	}
	u.run("open", "bash", "--clean", "--name", "s", "--owner", "agent")
	want("agent s opened running")
	want("agent s turn prompt")
	u.run("send", "s", "echo kept; read -s", "--no-wait", "--owner", "agent")
	want("agent s turn secret")
	if got := u.run("wait", "s", "--owner", "agent"); got != "kept" {
		t.Errorf("after the event, the output is %q", got)
	}
	u.run("exec", "--background", "true")
	want("default  job exited")
	u.run("close", "s", "--owner", "agent")
	want("agent s turn exited")
	want("agent s closed exited")
}

func TestEventsOfANamedSessionEndWithIt(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	u := newUser(t)
	u.run("open", "bash", "--clean", "--name", "mine")
	u.run("open", "bash", "--clean", "--name", "other")
	cmd, lines := u.watch("mine")
	u.run("send", "other", "true")
	u.run("send", "mine", "true")
	u.run("close", "mine")
	var text strings.Builder
	for lines.Scan() {
		fmt.Fprintln(&text, lines.Text())
	}
	const start = `\d\d:\d\d:\d\d  pty-\w+ \(mine\)  `
	want := regexp.MustCompile(`^(` + start + `running\n)?` + start + `command 1: exit code 0\n(` + start + `.*\n)+$`)
	if err := cmd.Wait(); err != nil || !want.MatchString(text.String()) {
		t.Errorf("got %v and\n%s", err, &text)
	}
	if _, stderr, status := u.try("events", "mine"); status != 125 {
		t.Errorf("for a closed session: %d, %s", status, stderr)
	}
}
