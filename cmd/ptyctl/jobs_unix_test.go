//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestAKilledReaderOfAJobTakesOnlyWhatItPrinted(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	var all strings.Builder
	for i := 1; i <= 25_000; i++ {
		fmt.Fprintln(&all, i)
	}
	for _, asJSON := range []string{"--json=false", "--json"} {
		u := newUser(t)
		job := u.run("exec", "--shell", "bash", "--background", "seq 25000; seq 25000 >&2")
		u.run("jobs", "wait", job, "--since", "0")
		pipe, stdout, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer pipe.Close()
		client := u.command("jobs", "wait", job, asJSON)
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

		var again, errOut string
		eventually(t, "the output is unread again", func() bool {
			out, notes, _ := u.try("jobs", "wait", job)
			again, errOut = again+out, errOut+notes
			return again != "" && errOut != ""
		})
		printed := len(first) + len(rest)
		if asJSON == "--json" {
			printed = 0
		}
		// A kill between a write and its receipt has that one write come again.
		if twice := printed + len(again) - all.Len(); !strings.HasSuffix(all.String(), again) || twice < 0 || twice > 4096 || errOut != all.String() {
			t.Errorf("%s: of %d bytes, %d were printed and %d came again, with %d of stderr", asJSON, all.Len(), printed, len(again), len(errOut))
		}
		if ran := runJSON[api.Ran](u, "jobs", "output", job); ran.From != ran.Cursor {
			t.Errorf("%s: still unread: %s to %s", asJSON, ran.From, ran.Cursor)
		}
	}
}
