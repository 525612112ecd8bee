package trial

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// events runs ptyctl events, and returns a function that reads up to a line with some text.
func (p *tool) events() (await func(text string)) {
	cmd := p.command("events", "--json")
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	bufio.NewScanner(stderr).Scan() // It says when it is watching.
	lines := bufio.NewScanner(stdout)
	return func(text string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		p.t.Fatalf("no event with %s", text)
	}
}

// BenchmarkEvent times an event from its cause, which is a pipe that lets a silent command
// go on, to its line from ptyctl events. The peer is a ptyctl wait that is already waiting.
func BenchmarkEvent(b *testing.B) {
	for name, turn := range map[string]struct{ then, kind, answer string }{
		"command-ends": {"true", `"kind":"prompt"`, ""},
		"question":     {"read -p 'Name: '", `"kind":"input"`, "Ann"},
	} {
		b.Run(name, func(b *testing.B) {
			var ours, peer times
			watched, waited := newPtyctl(b), newPtyctl(b)
			gate := filepath.Join(b.TempDir(), "gate")
			if err := syscall.Mkfifo(gate, 0o600); err != nil {
				b.Fatal(err)
			}
			// measure has a shell come to the gate, and times what follows its opening.
			measure := func(p *tool, prepare func() (await func())) time.Duration {
				p.run("send", "s", "read <"+gate+"; "+turn.then, "--no-wait")
				await := prepare()
				time.Sleep(50 * time.Millisecond) // Probes have become rare.
				took := timed(func() { _ = os.WriteFile(gate, []byte("\n"), 0); await() })
				if turn.answer != "" {
					p.run("send", "s", turn.answer)
				}
				return took
			}
			watched.run("open", "bash", "--clean", "--name", "s")
			waited.run("open", "bash", "--clean", "--name", "s")
			awaitEvent := watched.events()
			for b.Loop() {
				ours = append(ours, measure(watched, func() func() {
					awaitEvent(`"kind":"running"`)
					return func() { awaitEvent(turn.kind) }
				}))
				if turn.answer != "" {
					awaitEvent(`"kind":"prompt"`)
				}
				peer = append(peer, measure(waited, func() func() {
					wait := waited.command("wait", "s")
					_ = wait.Start()
					return func() { _ = wait.Wait() }
				}))
			}
			report(b, ours.percentile(50), peer.percentile(50))
			b.ReportMetric(ours.percentile(99).Seconds()*1000, "p99-ms")
		})
	}
}

// BenchmarkSubscriberToAThousandIdleSessions measures the daemon while a third of its
// sessions are at a prompt, a third ask, and a third run something silent.
func BenchmarkSubscriberToAThousandIdleSessions(b *testing.B) {
	const sessions, rest = 1000, 10 * time.Second
	p := newPtyctl(b)
	p.configure("max_sessions = 2000")
	for i := range sessions {
		id := p.run("open", "bash", "--clean")
		p.run("send", id, []string{"true", "read -p 'Name: '", "sleep 9999"}[i%3], "--no-wait")
	}
	daemon := p.daemon()
	share := func() float64 {
		time.Sleep(rest) // The collector finishes, and the last session settles.
		spent := daemon.cpu()
		time.Sleep(rest)
		return 100 * (daemon.cpu() - spent).Seconds() / rest.Seconds()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(share(), "unwatched-%CPU")
	b.ReportMetric(timed(func() { p.events() }).Seconds()*1000, "subscribe-ms")
	b.ReportMetric(share(), "watched-%CPU")
}
