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
	var lists []byte
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); strings.Contains(target, "memfd:ptyctl-reaper") {
			list, _ := os.ReadFile(path)
			lists = append(lists, list...)
		}
	}
	if entries := bytes.Trim(lists, "\x00"); len(lists) == 0 || len(entries) > 0 {
		t.Errorf("the lists have %d bytes: %q", len(lists), entries)
	}
}
