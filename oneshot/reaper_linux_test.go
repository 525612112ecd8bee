package oneshot_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/spawn"
)

// An entry that stayed would have the reaper end whichever session got that id later.
func TestCommandThatCannotStartUnderOtherLimitsLeavesTheReapersList(t *testing.T) {
	stop, err := proc.StartReaper()
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	spec := spawn.Spec{Executable: filepath.Join(t.TempDir(), "missing"), Limits: &spawn.Limits{Umask: 0o123}}
	if _, err := oneshot.Run(t.Context(), oneshot.Command{Spec: spec}); err == nil {
		t.Fatal("it started")
	}
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); strings.Contains(target, "memfd:ptyctl-reaper") {
			if list, err := os.ReadFile(path); err != nil || len(list) == 0 || len(bytes.Trim(list, "\x00")) > 0 {
				t.Errorf("the list is %q: %v", bytes.Trim(list, "\x00"), err)
			}
			return
		}
	}
	t.Error("there is no list")
}
