package trial

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/creack/pty"
)

var floods = []struct{ name, format string }{
	{"seq", "%d\n"},
	{"coloured", "\x1b[2m2026-01-02T15:04:05Z\x1b[0m \x1b[32mINFO\x1b[0m request \x1b[1m%d\x1b[0m served in \x1b[33m12ms\x1b[0m\n"},
	{"Chinese", "第 %d 行：正在编译模块，请稍候，这可能需要几分钟的时间。\n"},
}

// BenchmarkFlood prints 100 MB. Its time is beside that of reading a PTY and
// discarding, and the daemon's processor time beside the tmux server's.
func BenchmarkFlood(b *testing.B) {
	for _, flood := range floods {
		b.Run(flood.name, func(b *testing.B) {
			file, p := floodFile(b, flood.format), newPtyctl(b)
			id := p.run("open", "bash", "--clean")
			daemon := p.daemon()
			our, their := compare(b,
				func() { p.run("send", id, "cat "+file, "--max-bytes=1000", "--timeout=10m") },
				func() { discard(b, file) })
			report(b, our.percentile(50), their.percentile(50))

			m := newTmux(b)
			m.run("new", "-d", "-x120", "-y40", "cat "+file+"; tmux wait-for -S done", ";", "wait-for", "done")
			ours := daemon.cpu() / time.Duration(len(our))
			b.ReportMetric(float64(ours)/float64(m.tmuxServer().cpu()), "CPU-ratio-to-tmux")
		})
	}
}

// BenchmarkKeptFlood prints 100 MB with a transcript kept, beside the same with none.
func BenchmarkKeptFlood(b *testing.B) {
	for _, flood := range floods {
		b.Run(flood.name, func(b *testing.B) {
			file := floodFile(b, flood.format)
			with := func(config string) func() {
				p := newPtyctl(b)
				p.configure(config)
				id := p.run("open", "bash", "--clean")
				return func() { p.run("send", id, "cat "+file, "--max-bytes=1000", "--timeout=10m") }
			}
			reportMedians(b, with("keep_transcripts = '1h'"), with(""))
		})
	}
}

func floodFile(b *testing.B, format string) string {
	b.Helper()
	var text bytes.Buffer
	for i := 0; text.Len() < 100e6; i++ {
		fmt.Fprintf(&text, format, i)
	}
	file := filepath.Join(b.TempDir(), "flood")
	if err := os.WriteFile(file, text.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	return file
}

func discard(b *testing.B, file string) {
	b.Helper()
	cmd := exec.Command("cat", file)
	master, err := pty.Start(cmd)
	if err != nil {
		b.Fatal(err)
	}
	defer master.Close()
	_, _ = io.Copy(io.Discard, master) // It ends with EIO.
	if err := cmd.Wait(); err != nil {
		b.Fatal(err)
	}
}
