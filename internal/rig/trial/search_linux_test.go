package trial

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// BenchmarkSearch looks for a line at the end of a build's 64 MiB, beside grep -E on the text that tail gives.
func BenchmarkSearch(b *testing.B) {
	const found = "src/net/socket.c:41:7: error: expected ';' before 'return'"
	for kind, format := range map[string]string{
		"plain":    "[%d/900000] Building C object src/net/CMakeFiles/net.dir/socket.c.o\n",
		"coloured": "[%d/900000] \x1b[32mBuilding C object src/net/CMakeFiles/net.dir/socket.c.o\x1b[0m\n",
	} {
		var log bytes.Buffer
		for i := 0; log.Len()+i < 63<<20; i++ { // The terminal adds a byte to each line.
			fmt.Fprintf(&log, format, i)
		}
		log.WriteString(found + "\n")
		raw, text := filepath.Join(b.TempDir(), "raw"), filepath.Join(b.TempDir(), "text")
		if os.WriteFile(raw, log.Bytes(), 0o600) != nil || os.WriteFile(text, regexp.MustCompile("\x1b\\[[0-9]*m").ReplaceAll(log.Bytes(), nil), 0o600) != nil {
			b.Fatal("the logs cannot be written")
		}
		p := newPtyctl(b)
		id := p.run("open", "bash", "--clean")
		for name, pattern := range map[string]string{"word": "error", "words": "error|FAILED|panic", "shape": `[a-z]+\.c:[0-9]+:[0-9]+: `} {
			grep := func() {
				cmd := exec.Command(testenv.Need(b, "grep"), "-E", pattern, text)
				cmd.Env = p.env
				if output, _ := cmd.Output(); string(output) != found+"\n" {
					b.Fatalf("grep gave %.100q", output)
				}
			}
			flood := func() { // It is all in the log, and unread, before the search begins.
				p.run("send", id, "cat "+raw+"; : >"+raw+".done; sleep 600", "--no-wait")
				for os.Remove(raw+".done") != nil {
					p.run("list")
				}
			}
			search := func(b *testing.B, args ...string) {
				b.Helper()
				var ours, peer times
				for b.Loop() {
					flood()
					ours = append(ours, timed(func() {
						if output := p.run(append(args, pattern)...); !strings.HasSuffix(output, found) {
							b.Fatalf("%q gave %.100q", args, output)
						}
					}))
					peer = append(peer, timed(grep))
					_, _, _ = p.try("keys", id, "C-c", "--max-bytes=1000")
				}
				report(b, ours.percentile(50), peer.percentile(50))
			}
			b.Run(kind+"/grep-"+name, func(b *testing.B) { search(b, "tail", id, "--command=-1", "--grep") })
			b.Run(kind+"/until-"+name, func(b *testing.B) { search(b, "wait", id, "--max-bytes=1000", "--until") })
		}
	}
}
