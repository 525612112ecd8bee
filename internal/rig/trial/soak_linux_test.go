package trial

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/ptyctl/ptyctl/ptycore"
)

var (
	soakTime = flag.Duration("soak", 0, "how long TestSoak runs, with a daemon built for the race detector")
	soakSeed = flag.Uint64("soak.seed", 1, "the seed of its choices")
)

// TestSoak has several owners use one daemon at random, and checks every line
// that they read and that nothing is left. Without -soak it runs for a moment.
func TestSoak(t *testing.T) {
	const owners = 6
	p := newPtyctl(t)
	p.configure("max_sessions = 4\ngrace = '200ms'")
	p.env = append(p.env, "SOAKED="+p.home)
	p.run("close", p.run("open", "bash", "--clean")) // What the daemon opens once, it has now.
	daemon := p.daemon()
	descriptors := daemon.descriptors()

	ctx, cancel := context.WithTimeout(t.Context(), max(*soakTime, 3*time.Second))
	defer cancel()
	var counts soakCounts
	var working sync.WaitGroup
	for i := range uint64(owners) {
		o := &owner{tool: p, t: t, name: fmt.Sprint("owner", i), random: rand.New(rand.NewPCG(*soakSeed, i)), counts: &counts}
		working.Go(func() { o.work(ctx) })
	}
	working.Wait()
	t.Logf("%d steps in %d sessions; %d lines checked; the daemon's peak memory was %d MiB, and it has %d threads",
		counts.steps.Load(), counts.sessions.Load(), counts.lines.Load(), daemon.status("VmHWM")>>10, daemon.status("Threads"))

	if p.daemon() != daemon {
		t.Fatal("the daemon died")
	}
	if list := p.run("list", "--all", "--json"); list != `{"sessions":[]}` {
		t.Errorf("sessions are left: %s", list)
	}
	if left := marked("SOAKED="+p.home, daemon); len(left) > 0 {
		t.Errorf("processes are left: %v", left)
	}
	for deadline := time.Now().Add(time.Minute); daemon.descriptors() > descriptors; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) { // It closes a connection just after it has answered.
			t.Fatalf("the daemon's descriptors went from %d to %d", descriptors, daemon.descriptors())
		}
	}
	p.checkForCrashes()
}

func (p *tool) checkForCrashes() {
	reports, _ := filepath.Glob(filepath.Join(p.home, "race.*"))
	for _, report := range append(reports, filepath.Join(p.home, "daemon", "log")) {
		if text, _ := os.ReadFile(report); regexp.MustCompile("DATA RACE|panic").Match(text) {
			p.t.Errorf("%s", text)
		}
	}
}

// marked returns the processes that have a variable in their environment, but for one and its reaper.
func marked(variable string, except process) (pids []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		pid := filepath.Base(filepath.Dir(file))
		if args, _ := os.ReadFile("/proc/" + pid + "/cmdline"); string(args) == "ptyctl-reaper\x00" {
			continue
		}
		if env, _ := os.ReadFile(file); strings.Contains(string(env), variable+"\x00") && pid != fmt.Sprint(except) {
			pids = append(pids, pid)
		}
	}
	return pids
}

type soakCounts struct{ steps, sessions, lines atomic.Int64 }

// An owner is one agent, whose sessions each print the numbers from 1 up.
type owner struct {
	*tool
	t        *testing.T
	name     string
	random   *rand.Rand
	counts   *soakCounts
	sessions []*counter
}

type counter struct {
	id            string
	printed, read int    // the last number that it has printed, and that its reader has seen
	unfinished    string // the reader's last line
}

func (o *owner) work(ctx context.Context) {
	steps := []func(*counter){o.count, o.count, o.count, o.read, o.read, o.resize, o.look, o.attach, o.abandon, o.flood, o.close}
	for ctx.Err() == nil && !o.t.Failed() {
		if len(o.sessions) == 0 || len(o.sessions) < 3 && o.random.IntN(8) == 0 {
			o.sessions = append(o.sessions, &counter{id: o.call("open", "bash", "--clean").SessionID})
			o.counts.sessions.Add(1)
		}
		steps[o.random.IntN(len(steps))](o.sessions[o.random.IntN(len(o.sessions))])
		o.counts.steps.Add(1)
	}
	o.call("close", "--all")
}

// call runs a command that must succeed, and returns its reply if it gives one.
func (o *owner) call(args ...string) (reply ptycore.Reply) {
	stdout, stderr, err := o.try(append([]string{"--json", "--owner", o.name}, args...)...)
	if err != nil {
		o.t.Errorf("%q: %v: %.500s%s", args, err, stdout, stderr)
	}
	_ = json.Unmarshal([]byte(stdout), &reply)
	return reply
}

// next returns a command that prints more numbers, and what it prints.
func (o *owner) next(c *counter) (command, output string) {
	var want strings.Builder
	first := c.printed + 1
	for range 1 + o.random.IntN(1+o.random.IntN(40_000)) {
		c.printed++
		fmt.Fprintf(&want, "n%d\n", c.printed)
	}
	return fmt.Sprintf("seq -f n%%.0f %d %d", first, c.printed), want.String()
}

func (o *owner) count(c *counter) {
	command, want := o.next(c)
	if reply := o.call("send", c.id, command, "--timeout=5m"); reply.Output != want || reply.Status.Kind != ptycore.Prompt {
		o.t.Errorf("%s: %q gave %+v and %d bytes, not %d: %.80q", c.id, command, reply.Status, len(reply.Output), len(want), reply.Output)
	}
	o.counts.lines.Add(int64(strings.Count(want, "\n")))
}

// read takes a page of the transcript, in which each number must come once.
func (o *owner) read(c *counter) {
	page := o.call("tail", c.id, "--reader=soak", fmt.Sprint("--max-bytes=", 1+o.random.IntN(300_000)))
	lines := strings.Split(c.unfinished+page.Output, "\n")
	c.unfinished = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		if n, err := strconv.Atoi(strings.TrimPrefix(line, "n")); err == nil && line[0] == 'n' {
			if c.read++; n != c.read {
				o.t.Errorf("%s: read %q in place of number %d, with %d bytes dropped", c.id, line, c.read, page.Dropped)
				return
			}
			o.counts.lines.Add(1)
		}
	}
}

func (o *owner) resize(c *counter) {
	o.call("resize", c.id, fmt.Sprintf("%dx%d", 60+o.random.IntN(140), 10+o.random.IntN(50)))
}

func (o *owner) look(c *counter) {
	o.call("screen", c.id)
	o.call("list", "--all")
}

// attach has a viewer come during a command, and be killed.
func (o *owner) attach(c *counter) {
	viewer := o.command("attach", c.id, "--read-only")
	terminal, err := pty.StartWithSize(viewer, &pty.Winsize{Cols: 120, Rows: 40})
	if err != nil {
		o.t.Error(err)
		return
	}
	defer terminal.Close()
	if stalls := o.random.IntN(2) == 0; !stalls {
		go func() { _, _ = io.Copy(io.Discard, terminal) }()
	}
	o.count(c)
	_, _ = viewer.Process.Kill(), viewer.Wait()
}

// abandon kills clients in the middle of their calls.
func (o *owner) abandon(c *counter) {
	for _, args := range [][]string{{"wait", c.id, "--exit"}, {"tail", c.id, "-f"}, {"tail", c.id, "--reader=other"}, {"open", "--owner=abandoned", "--idle-timeout=1s", "--", "cat"}} {
		client := o.command(append([]string{"--owner", o.name}, args...)...)
		if err := client.Start(); err != nil {
			o.t.Error(err)
			return
		}
		time.Sleep(time.Duration(o.random.IntN(50)) * time.Millisecond)
		_, _ = client.Process.Kill(), client.Wait()
	}
	o.call("close", "--owner=abandoned", "--all")
}

// flood runs a command beside a session that prints without end, and closes that.
func (o *owner) flood(c *counter) {
	id := o.call("open", "bash", "--clean").SessionID
	o.call("send", id, "trap '' HUP; nohup sleep 600 >/dev/null & yes $'\\e[31m洪水\\e[0m'", "--no-wait")
	o.count(c)
	o.call("close", id)
}

func (o *owner) close(c *counter) {
	for c.read < c.printed && !o.t.Failed() {
		o.read(c)
	}
	o.call("close", c.id)
	for i := range o.sessions {
		if o.sessions[i] == c {
			o.sessions = append(o.sessions[:i], o.sessions[i+1:]...)
			return
		}
	}
}
