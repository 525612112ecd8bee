package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

type byteCounter int

func (n *byteCounter) Write(p []byte) (int, error) {
	*n += byteCounter(len(p))
	return len(p), nil
}

func TestFloodWithNoNewlineLeavesTheDaemonSmallAndAnswering(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	u := newUser(t)
	u.program = staticBuild(t) // the race detector would multiply its memory
	id := u.run("open", "--", "sh", "-c", `stty -opost; read go; head -c 600000000 /dev/zero | tr '\0' x`)
	u.run("send", id, "go", "--no-wait")
	if list := u.run("list"); !strings.Contains(list, id) {
		t.Errorf("list during the flood:\n%s", list)
	}
	for _, args := range [][]string{{"wait", id, "--exit", "--timeout=5m"}, {"tail", id}, {"tail", id, "--raw", "--since=0"}, {"tail", id, "-f", "--since=0"}} {
		var printed byteCounter
		var notes strings.Builder
		cmd := u.command(args...)
		cmd.Stdout, cmd.Stderr = &printed, &notes
		if err := cmd.Run(); err != nil || printed < 32<<20 || !strings.Contains(notes.String(), "bytes left the log") {
			t.Errorf("%q: %v; printed %d bytes, and noted %q", args, err, printed, &notes)
		}
	}

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", u.daemon().PID))
	if err != nil {
		t.Fatal(err)
	}
	var peakKiB int
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &peakKiB); err != nil || peakKiB >= 64<<10 {
		t.Errorf("the daemon's peak memory is %d KiB (%v), want under 64 MiB", peakKiB, err)
	}
	t.Logf("peak memory: %d KiB", peakKiB)
}
