//go:build unix

package harness_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
)

func TestQuestionThatIsOnlyGuessedRunsToTheDeadline(t *testing.T) {
	a, _ := withHost(t)
	ran := a.exec(`{"shell": "ssh:prod", "command": "printf 'A: '; read a; printf 'B: '; read b", "send": ["y"], "timeoutMs": 4000}`)
	if !ran.TimedOut || ran.Unanswered || !strings.Contains(ran.Stdout, "A:") {
		t.Errorf("got %+v", ran)
	}
}

// A lateReader counts the x's that it is given, and calls wait before it takes any.
type lateReader struct {
	wait func()
	xs   int
}

func (r *lateReader) Write(p []byte) (int, error) {
	r.wait()
	r.xs += strings.Count(string(p), "x")
	return len(p), nil
}

func TestAnsweredCommandCountsTheOutputThatCouldNotBeKept(t *testing.T) {
	a := newAgent(t)
	t.Setenv("TMPDIR", filepath.Join(a.Dir, "missing")) // With no file, a transcript keeps far less.
	a.exec(`{"shell": "sh", "command": "mkfifo go done"}`)
	stdout := &lateReader{wait: sync.OnceFunc(func() {
		_ = os.WriteFile(filepath.Join(a.Dir, "go"), nil, 0o600)
		_, _ = os.ReadFile(filepath.Join(a.Dir, "done"))
	})}
	var stderr strings.Builder
	_, err := a.host.Call(t.Context(), harness.Request{
		Caller: a.Caller, Operation: "exec", Output: stdout, Stderr: &stderr,
		Input: json.RawMessage(`{"shell": "sh", "send": ["y"], "command": "echo first; cat go; head -c 3000000 /dev/zero | tr '\\0' x; : >done"}`),
	})
	var dropped int
	if _, scanErr := fmt.Sscanf(stderr.String(), "[%d bytes of output came too fast", &dropped); err != nil || scanErr != nil || stdout.xs+dropped != 3000000 {
		t.Errorf("%d bytes arrived, and it said %q: %v", stdout.xs, stderr.String(), err)
	}
}
