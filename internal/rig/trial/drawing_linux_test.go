package trial

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/vt"
)

const drawingBytes = 16e6

// scattered is coloured words at random places.
func scattered(*testing.B) []byte {
	drawing, random := []byte("\x1b[?1049h"), rand.New(rand.NewPCG(1, 1))
	for len(drawing) < drawingBytes {
		drawing = fmt.Appendf(drawing, "\x1b[%d;%dH\x1b[38;5;%dmcell %d\x1b[0m", 1+random.IntN(40), 1+random.IntN(100), random.IntN(256), len(drawing))
	}
	return drawing
}

// recorded returns what a program draws in its first megabyte while keys are pressed over and over.
func recorded(keys string, argv ...string) func(*testing.B) []byte {
	return func(b *testing.B) []byte {
		b.Helper()
		cmd := exec.Command(testenv.Need(b, argv[0]), argv[1:]...)
		cmd.Env = append(testenv.Env(b.TempDir()), "TERM=xterm-256color")
		master, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
		if err != nil {
			b.Fatal(err)
		}
		defer func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), master.Close() }()
		go func() {
			for err := error(nil); err == nil; time.Sleep(2 * time.Millisecond) { // Both skip drawing while keys wait.
				_, err = master.WriteString(keys[:1])
				keys = keys[1:] + keys[:1]
			}
		}()
		drawing, _ := io.ReadAll(io.LimitReader(master, 1e6))
		return vt.StripQueries(drawing[:vt.WholePrefix(drawing)])
	}
}

// BenchmarkDrawing prints 16 MB of a full-screen program's output, and then reads the screen.
func BenchmarkDrawing(b *testing.B) {
	scroll := strings.Repeat("\x05", 40) + "\x06\x06\x04" + strings.Repeat("\x19", 40) + "\x15\x02\x02"
	for name, draw := range map[string]func(*testing.B) []byte{
		"scattered": scattered,
		"htop":      recorded("tPMTIp", "htop", "--readonly", "-d1"),
		"vim":       recorded(scroll, "vim", "--clean", "-Rn", "+set number", "../../vt/text.go"),
	} {
		b.Run(name, func(b *testing.B) {
			file, drawing := filepath.Join(b.TempDir(), "drawing"), draw(b)
			if err := os.WriteFile(file, bytes.Repeat(drawing, (drawingBytes-1)/len(drawing)+1), 0o600); err != nil {
				b.Fatal(err)
			}
			p, m := newPtyctl(b), newTmux(b)
			id, pane := p.run("open", "bash", "--clean"), m.tmuxBash()
			reportMedians(b, func() {
				p.run("send", id, "cat "+file, "--max-bytes=1000", "--timeout=10m")
				p.run("screen", id)
			}, func() {
				m.run("send-keys", "-t", pane, "cat "+file+"; tmux wait-for -S done", "Enter", ";", "wait-for", "done")
				m.run("capture-pane", "-p", "-t", pane)
			})
		})
	}
}
