package trial

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/ptycore"
)

// newRemotePtyctl returns a ptyctl whose ssh config calls a server far0, far1 and so on, through one link.
func newRemotePtyctl(b *testing.B) (*tool, *sshtest.Server, *sshtest.Link) {
	b.Helper()
	server, client := sshtest.Start(b, sshtest.Options{}), sshtest.NewClient(b)
	link := sshtest.NewLink(b, server.Port)
	client.Add(b, "far*", server, fmt.Sprint("Port ", link.Port))
	p := newPtyctl(b)
	p.env = append(p.env, "HOME="+client.Home)
	p.configure("max_sessions = 200")
	b.Cleanup(func() { p.run("close", "--all") })
	return p, server, link
}

// BenchmarkRemoteSend counts the round trips of a send, as its time over a local one's, with 50 ms of delay each way.
func BenchmarkRemoteSend(b *testing.B) {
	const delay = 50 * time.Millisecond
	p, _, link := newRemotePtyctl(b)
	far, near := p.run("open", "ssh:far0", "--remote-daemon", "--clean"), p.run("open", "bash", "--clean")
	link.Delay.Store(int64(delay))
	var ours, peer []time.Duration
	for b.Loop() {
		ours = append(ours, timed(func() { p.run("send", far, "echo hi") }))
		peer = append(peer, timed(func() { p.run("send", near, "echo hi") }))
	}
	slices.Sort(ours)
	slices.Sort(peer)
	b.ReportMetric(float64(ours[len(ours)/2]-peer[len(peer)/2])/float64(2*delay), "round-trips")
}

// BenchmarkRemoteFlood counts the bytes on the link for 39 MB of output, of which a reply has 4 KiB. The peer is a plain ssh session.
func BenchmarkRemoteFlood(b *testing.B) {
	p, _, link := newRemotePtyctl(b)
	for unit, flags := range map[string][]string{"link-bytes": {"--remote-daemon"}, "ssh-link-bytes": nil} {
		id := p.run(append([]string{"open", "ssh:far0", "--clean"}, flags...)...)
		before := link.Bytes.Load()
		if output := p.run("send", id, "seq 5000000", "--max-bytes", "4096", "--timeout", "5m"); !strings.HasSuffix(output, "\n5000000") {
			b.Fatalf("the flood gave %q", output)
		}
		b.ReportMetric(float64(link.Bytes.Load()-before), unit)
		p.run("close", id)
	}
}

// BenchmarkRemoteDaemons counts the connections of 200 sessions in 20 daemons, and times a list of them.
func BenchmarkRemoteDaemons(b *testing.B) {
	p, server, _ := newRemotePtyctl(b)
	var ids []string
	for i := range 200 {
		ids = append(ids, p.run("open", fmt.Sprint("ssh:far", i%20), "--remote-daemon", "--clean"))
	}
	for _, id := range ids {
		if got := p.run("send", id, "echo $PTYCTL_SESSION"); got != id {
			b.Fatalf("%s says that it is %s", id, got)
		}
	}
	for b.Loop() {
		p.run("list")
	}
	accepted, _ := server.Connections()
	b.ReportMetric(float64(accepted), "connections")
	b.ReportMetric(float64(p.daemon().status("VmRSS"))/1024, "near-MiB")
}

type turnScenario struct {
	Name  string
	Steps []struct {
		Send      *string
		Keys      []string
		State     ptycore.Kind
		ExitCode  *int `json:"exit_code"`
		Output    *string
		Contains  string
		AfterMs   int `json:"after_ms"`
		TimeoutMs int `json:"timeout_ms"`
	}
}

// BenchmarkRemoteTurns plays the scenarios of testdata/turns here and in a remote daemon, and counts the steps that are right.
func BenchmarkRemoteTurns(b *testing.B) {
	p, _, _ := newRemotePtyctl(b)
	counts := map[string]int{}
	for _, file := range []string{"bash.jsonl", "hard.jsonl"} {
		data, err := os.ReadFile(filepath.Join("../../../testdata/turns", file))
		if err != nil {
			b.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var scenario turnScenario
			if err := json.Unmarshal([]byte(line), &scenario); err != nil {
				b.Fatal(err)
			}
			counts["steps"] += len(scenario.Steps)
			near := make(chan int)
			go func() { near <- p.play(scenario, "bash") }()
			counts["right-far"] += p.play(scenario, "ssh:far0", "--remote-daemon", "--env", "PATH="+os.Getenv("PATH"))
			counts["right-near"] += <-near
		}
	}
	for unit, count := range counts {
		b.ReportMetric(float64(count), unit)
	}
}

func (p *tool) play(scenario turnScenario, preset ...string) (right int) {
	id := p.run(append([]string{"open", "--clean", "--cwd", p.t.TempDir()}, preset...)...)
	defer p.run("close", id)
	for i, step := range scenario.Steps {
		if step.TimeoutMs == 0 {
			step.TimeoutMs = step.AfterMs + 3000
		}
		verb, words := "keys", step.Keys
		if step.Send != nil {
			verb, words = "send", []string{*step.Send}
		}
		stdout, _, _ := p.try(append([]string{"--json", verb, fmt.Sprintf("--timeout=%dms", step.TimeoutMs), "--", id}, words...)...)
		var reply ptycore.Reply
		_ = json.Unmarshal([]byte(stdout), &reply)
		code, hasCode := reply.Status.Code()
		if reply.Status.Kind == step.State && (step.ExitCode == nil || hasCode && code == *step.ExitCode) &&
			(step.Output == nil || reply.Output == *step.Output) && strings.Contains(reply.Output, step.Contains) {
			right++
		} else {
			p.t.Logf("%s, step %d, in %s: %.300s", scenario.Name, i, preset[0], stdout)
		}
	}
	return right
}
