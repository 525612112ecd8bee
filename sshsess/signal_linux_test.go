package sshsess

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestAProcessIDThatIsAnothersByNowIsLeftAlone(t *testing.T) {
	r := startReport{pid: os.Getpid(), started: "-1"}
	cmd := exec.Command("sh", "-c", r.sameProcess()+"echo signalled")
	cmd.Env = append(os.Environ(), "SSH_CONNECTION=")
	if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestAProcessWithNoStartTimeIsLeftAlone(t *testing.T) {
	cmd := exec.Command("sh", "-c", startReport{pid: os.Getpid()}.sameProcess()+"echo signalled")
	cmd.Env = append(os.Environ(), "SSH_CONNECTION=")
	if output, err := cmd.CombinedOutput(); err == nil || !strings.HasPrefix(string(output), "nothing there tells") {
		t.Errorf("got %q, %v", output, err)
	}
}
