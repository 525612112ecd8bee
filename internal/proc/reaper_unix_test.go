//go:build unix

package proc

import (
	"syscall"
	"testing"
)

func TestReaperSparesAProcessThatHasOnlyTheSamePid(t *testing.T) {
	for want, sameStart := range map[string]bool{"SIGTERM": true, "SIGKILL": false} {
		leader := startLeader(t, "echo; exec sleep 300").Process
		started := "earlier"
		if sameStart {
			started = startedOf(leader.Pid)
		}
		entries := make([]byte, 3*slotBytes)
		copy(entries[slotBytes:], formatEntry(leader.Pid, started))
		reap(entries)
		_ = leader.Signal(syscall.SIGKILL)
		if exit := Wait(leader); exit.Signal != want {
			t.Errorf("started %q: it ended with %+v", started, exit)
		}
	}
}

func TestAnyStartTimeFitsASlot(t *testing.T) {
	binary := string(make([]byte, 16)) // as FreeBSD's
	if entry := formatEntry(1<<31-1, binary); len(entry) >= slotBytes {
		t.Errorf("%q is too long", entry)
	}
}
