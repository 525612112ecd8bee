package trial

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// times are the durations of one side of a comparison.
type times []time.Duration

func (t times) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(t))[(len(t)-1)*p/100]
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// compare times two ways to do the same work, turn about, so that whatever else
// the machine does falls on both.
func compare(b *testing.B, ours, peer func()) (our, their times) {
	b.Helper()
	for b.Loop() {
		our, their = append(our, timed(ours)), append(their, timed(peer))
	}
	return our, their
}

func report(b *testing.B, ours, peer time.Duration) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()*1000, "ms")
	b.ReportMetric(peer.Seconds()*1000, "peer-ms")
	b.ReportMetric(float64(ours)/float64(peer), "ratio")
}

func reportMedians(b *testing.B, ours, peer func()) {
	b.Helper()
	our, their := compare(b, ours, peer)
	report(b, our.percentile(50), their.percentile(50))
}

func cleanBash(b *testing.B) spawn.Spec {
	b.Helper()
	return spawn.Spec{Executable: testenv.Need(b, "bash"), Args: []string{"--noprofile", "--norc", "-i"}, Env: append(testenv.Env(b.TempDir()), "TERM=xterm-256color")}
}

func openBash(b *testing.B) *ptycore.Session {
	b.Helper()
	var r ptycore.Registry
	b.Cleanup(func() { _ = r.Close() })
	s, _, err := r.Open(b.Context(), "", ptycore.Options{Spec: cleanBash(b), Hook: presets.HookBash})
	if err != nil {
		b.Fatal(err)
	}
	return s
}

// Each of these opens a bash, and returns one round trip of echo through it.

func libraryEcho(b *testing.B) func() {
	b.Helper()
	s := openBash(b)
	return func() {
		if reply, err := s.Send(b.Context(), "echo hi", ptycore.SendOptions{}); reply.Output != "hi\n" {
			b.Fatalf("got %+v, %v", reply, err)
		}
	}
}

func bareEcho(b *testing.B) func() {
	b.Helper()
	installed, spec, err := hook.Install(presets.HookBash, cleanBash(b))
	if err != nil {
		b.Fatal(err)
	}
	defer installed.Remove()
	cmd := exec.Command(spec.Executable, spec.Args...)
	cmd.Env = spec.Env
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = master.Close(), cmd.Wait() })
	buffer := make([]byte, 4096)
	untilPrompt := func() {
		for n := 0; !bytes.HasSuffix(buffer[:n], []byte("paste\a")); {
			more, err := master.Read(buffer[n:])
			if n += more; err != nil {
				b.Fatal(err)
			}
		}
	}
	untilPrompt()
	return func() {
		_, _ = master.WriteString("\x1b[200~echo hi\x1b[201~\r")
		untilPrompt()
	}
}

func (p *tool) echo() func() {
	id := p.run("open", "bash", "--clean")
	return func() {
		if got := p.run("send", id, "echo hi"); got != "hi" {
			p.t.Fatalf("got %q", got)
		}
	}
}

func (p *tool) tmuxBash() (pane string) {
	pane = p.run("new", "-d", "-P", "-x120", "-y40", "bash", "--noprofile", "--norc", "-i")
	p.awaitPane(pane, "bash-")
	return pane
}

func (p *tool) awaitPane(pane, text string) {
	for shown := ""; !strings.Contains(shown, text); {
		shown = p.run("capture-pane", "-p", "-t", pane)
	}
}

func (p *tool) tmuxEcho() func() {
	pane, n := p.tmuxBash(), 0
	return func() {
		n++ // The screen still shows the last answer.
		p.run("send-keys", "-t", pane, fmt.Sprint("echo hi", n), "Enter")
		p.awaitPane(pane, fmt.Sprint("\nhi", n, "\n"))
	}
}

func (p *tool) mcpEcho() func() {
	client := p.mcp("bench")
	call := func(tool, arguments string) ptycore.Reply {
		var result struct{ StructuredContent ptycore.Reply }
		client.call(tool, arguments, &result)
		return result.StructuredContent
	}
	session := call("pty_open", `{"command":"bash"}`).SessionID
	return func() {
		if reply := call("pty_send", `{"id":"`+session+`","data":"echo hi"}`); reply.Output != "hi\n" {
			p.t.Fatalf("got %+v", reply)
		}
	}
}

func BenchmarkEcho(b *testing.B) {
	b.Run("library-vs-bare-PTY", func(b *testing.B) { reportMedians(b, libraryEcho(b), bareEcho(b)) })
	b.Run("send-vs-tmux", func(b *testing.B) { reportMedians(b, newPtyctl(b).echo(), newTmux(b).tmuxEcho()) })
	b.Run("MCP-vs-library", func(b *testing.B) { reportMedians(b, newPtyctl(b).mcpEcho(), libraryEcho(b)) })
}

// BenchmarkQuestion times a reply from the moment at which a program blocks on its question, which
// the program prints. The peer is a round trip in the same shell.
func BenchmarkQuestion(b *testing.B) {
	for name, ask := range map[string]string{
		"builtin": `read -p "$EPOCHREALTIME? "`,
		"program": `bash -c 'read -p "$EPOCHREALTIME? "'`,
		"secret":  `bash -c 'read -sp "$EPOCHREALTIME? "'`,
		"late":    `bash -c 'sleep 0.2; read -p "$EPOCHREALTIME? "'`,
	} {
		b.Run(name, func(b *testing.B) {
			s := openBash(b)
			var ours, peer times
			for b.Loop() {
				reply, _ := s.Send(b.Context(), ask, ptycore.SendOptions{})
				now := time.Now()
				asked, err := strconv.ParseFloat(strings.TrimSuffix(reply.Output, "? "), 64)
				if err != nil || !reply.Status.Certain {
					b.Fatalf("got %+v", reply)
				}
				ours = append(ours, now.Sub(time.UnixMicro(int64(asked*1e6))))
				_, _ = s.Send(b.Context(), "yes", ptycore.SendOptions{})
				peer = append(peer, timed(func() { _, _ = s.Send(b.Context(), "echo hi", ptycore.SendOptions{}) }))
			}
			report(b, ours.percentile(50), peer.percentile(50))
		})
	}
}

func BenchmarkOpenVsTmux(b *testing.B) {
	p, m := newPtyctl(b), newTmux(b)
	p.configure("max_sessions = 10000")
	p.run("list")
	reportMedians(b, func() { p.run("open", "bash", "--clean") }, func() { m.tmuxBash() })
}

// The two floods take turns, since on a small machine each would starve the other.
// Their speeds are reported too, for a slower flood leaves more of the machine.
func BenchmarkEchoBesideAFloodVsTmux(b *testing.B) {
	b.Run("back-to-back", func(b *testing.B) { echoBesideAFlood(b, 200, 0) })
	b.Run("lone", func(b *testing.B) { echoBesideAFlood(b, 30, 120*time.Millisecond) })
}

func echoBesideAFlood(b *testing.B, rounds int, gap time.Duration) {
	b.Helper()
	const flood = "exec yes 'a line of a log, of the usual length or thereabouts'"
	type side struct {
		echoes  times
		flooded int
		took    time.Duration
	}
	beside := func(s *side, echo func(), flooding process) {
		before, began := flooding.written(), time.Now()
		for range rounds {
			time.Sleep(gap)
			s.echoes = append(s.echoes, timed(echo))
		}
		s.flooded, s.took = s.flooded+flooding.written()-before, s.took+time.Since(began)
	}
	var our, their side
	p, m := newPtyctl(b), newTmux(b)
	ourEcho, theirEcho := p.echo(), m.tmuxEcho()
	for b.Loop() {
		id := p.run("open", "bash", "--clean")
		pid, _ := strconv.Atoi(p.run("send", id, "echo $$"))
		p.run("send", id, flood, "--no-wait")
		beside(&our, ourEcho, process(pid))
		p.run("close", id)

		pane := m.tmuxBash()
		pid, _ = strconv.Atoi(m.run("display", "-p", "-t", pane, "#{pane_pid}"))
		m.run("send-keys", "-t", pane, flood, "Enter")
		beside(&their, theirEcho, process(pid))
		m.run("kill-pane", "-t", pane)
	}
	report(b, our.echoes.percentile(99), their.echoes.percentile(99))
	b.ReportMetric(float64(our.echoes.percentile(50))/float64(their.echoes.percentile(50)), "median-ratio")
	b.ReportMetric(float64(our.flooded)/1e6/our.took.Seconds(), "flood-MB/s")
	b.ReportMetric(float64(their.flooded)/1e6/their.took.Seconds(), "peer-flood-MB/s")
}

func BenchmarkThousandIdleSessions(b *testing.B) {
	const sessions, rest = 1000, 5 * time.Second
	p := newPtyctl(b)
	p.configure("max_sessions = 2000")
	crowded, alone := p.echo(), newPtyctl(b).echo()
	daemon := p.daemon()
	before := daemon.status("VmRSS")
	for range sessions {
		p.run("open", "bash", "--clean")
	}
	time.Sleep(rest) // The collector finishes.
	spent := daemon.cpu()
	time.Sleep(rest)
	spent, grown := daemon.cpu()-spent, daemon.status("VmRSS")-before

	reportMedians(b, crowded, alone)
	b.ReportMetric(float64(grown)/sessions, "KiB/session")
	b.ReportMetric(float64(daemon.status("Threads")), "threads")
	b.ReportMetric(100*spent.Seconds()/rest.Seconds(), "idle-%CPU")
}

// BenchmarkLongSession compares a round trip after 100,000 commands with one in a new session.
func BenchmarkLongSession(b *testing.B) {
	old := libraryEcho(b)
	for range 100_000 {
		old()
	}
	reportMedians(b, old, libraryEcho(b))
}
