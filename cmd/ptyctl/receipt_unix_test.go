//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

func TestAKilledClientConsumesOnlyWhatItPrinted(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	var all strings.Builder
	for i := 1; i <= 25_000; i++ {
		fmt.Fprintln(&all, i)
	}
	for _, test := range []struct{ command, asJSON, reread string }{
		{"send", "--json=false", "wait"}, {"send", "--json", "wait"}, {"wait", "--json=false", "wait"}, {"tail", "--json=false", "tail"},
	} {
		u := newUser(t)
		args := []string{test.command, "s", test.asJSON}
		if test.command == "send" {
			u.run("open", "bash", "--clean", "--name=s")
			args = append(args, "seq 25000")
		} else {
			u.run("open", "--name=s", "--", "sh", "-c", "stty -echo; read go; seq 25000")
			eventually(t, "it asks", func() bool { return strings.Contains(u.run("list", "--json"), `"kind":"secret"`) })
			u.run("send", "s", "go", "--no-wait")
			eventually(t, "it has exited", func() bool { return u.daemon().Sessions == 0 })
		}
		pipe, stdout, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer pipe.Close()
		client := u.command(args...)
		if client.Stdout = stdout; client.Start() != nil {
			t.Fatal("the client did not start")
		}
		stdout.Close()
		first := make([]byte, 10_000) // The rest is more than a pipe holds.
		if _, err := io.ReadFull(pipe, first); err != nil {
			t.Fatal(err)
		}
		_, _ = client.Process.Kill(), client.Wait()
		rest, _ := io.ReadAll(pipe)

		var again string
		for again == "" { // The daemon may not have noticed yet.
			again = runJSON[ptycore.Reply](u, test.reread, "s").Output
		}
		// A kill between a write and its receipt has that one write come again.
		printed := len(first) + len(rest)
		if test.asJSON == "--json" {
			printed = 0
		}
		if twice := printed + len(again) - all.Len(); !strings.HasSuffix(all.String(), again) || twice < 0 || twice > 4096 {
			t.Errorf("%q: of %d bytes, %d were printed and %d came again", args, all.Len(), printed, len(again))
		}
	}
}

func TestThePictureOfAHugeScreenIsStreamed(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "awk")
	u := newUser(t)
	id := u.run("open", "--size", "400x250", "--", "awk", `BEGIN { for (i = 0; i < 100000; i++) printf "\033[4%dmx", i % 7 + 1 }`)
	u.run("wait", id, "--exit", "--max-bytes", "100")
	if svg := u.run("screen", id, "--format", "svg"); len(svg) < 8<<20 || strings.Count(svg, ">x</text>") != 100_000 || !strings.HasSuffix(svg, "</svg>") {
		t.Errorf("got %d bytes with %d cells", len(svg), strings.Count(svg, ">x</text>"))
	}
}
