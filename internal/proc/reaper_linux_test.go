package proc

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestReaperKnowsAStartingCommandByItsPipe(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	entry := formatEntry(0, pipeName(w))
	var want []int
	// A mere writer may be of any session, and a leader with another stdout is not known.
	for _, test := range []struct{ leads, writes bool }{{false, true}, {true, false}, {true, true}} {
		cmd := exec.Command(testenv.Need(t, "sleep"), "300")
		if cmd.Stderr, cmd.SysProcAttr = w, (&syscall.SysProcAttr{Setsid: test.leads}); test.writes {
			cmd.Stdout = w
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
		if test.leads && test.writes {
			want = []int{cmd.Process.Pid}
		}
		if got := leadersOf(entry); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
