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
	for _, asJSON := range []string{"--json=false", "--json"} {
		u := newUser(t)
		id := u.run("open", "bash", "--clean")
		pipe, stdout, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer pipe.Close()
		client := u.command("send", id, "seq 25000", asJSON)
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
			again = runJSON[ptycore.Reply](u, "wait", id).Output
		}
		// A kill between a write and its receipt has that one write come again.
		printed := len(first) + len(rest)
		if asJSON == "--json" {
			printed = 0
		}
		if twice := printed + len(again) - all.Len(); !strings.HasSuffix(all.String(), again) || twice < 0 || twice > 4096 {
			t.Errorf("%s: of %d bytes, %d were printed and %d came again", asJSON, all.Len(), printed, len(again))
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
