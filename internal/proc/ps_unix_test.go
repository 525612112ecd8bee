//go:build unix

package proc

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// Linux has no need of ps, but can show that its answer is read rightly.
func TestPSShowsAChildInItsOwnSession(t *testing.T) {
	testenv.Need(t, "/bin/ps")
	child := exec.Command(testenv.Need(t, "sh"), "-c", "while :; do :; done")
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := Start(child); err != nil {
		t.Fatal(err)
	}
	pid := child.Process.Pid
	table, working := askPS(), Working(pid)
	if err := FindTree(pid).End(syscall.SIGKILL, 0); err != nil {
		t.Error(err)
	}
	if exit := Wait(child.Process); exit.Signal != "SIGKILL" || exit.Code != 137 {
		t.Errorf("it ended with %+v", exit)
	}

	i := slices.IndexFunc(table, func(p process) bool { return p.pid == pid })
	if i < 0 || table[i].parent != os.Getpid() || table[i].group != pid || table[i].session != pid || table[i].started == "" {
		t.Fatalf("process %d is not right in %+v", pid, table)
	}
	if !working && table[i].state != 'R' {
		t.Errorf("a busy loop is in state %c", table[i].state)
	}
}
