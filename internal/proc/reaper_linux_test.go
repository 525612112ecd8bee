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
	for _, leads := range []bool{false, true} { // A mere writer may be of any session.
		cmd := exec.Command(testenv.Need(t, "sleep"), "300")
		cmd.Stdout, cmd.SysProcAttr = w, &syscall.SysProcAttr{Setsid: leads}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
		if leads {
			want = []int{cmd.Process.Pid}
		}
		if got := leadersOf(entry); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
