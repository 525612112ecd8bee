package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// startBlockedTree starts a cmd.exe whose own child waits for input, and
// returns their output, which ends only when both have.
func startBlockedTree(t *testing.T) (*exec.Cmd, *Job, io.Reader) {
	t.Helper()
	cmd := exec.Command(filepath.Join(os.Getenv("SystemRoot"), `System32\cmd.exe`), "/d", "/c", "cmd", "/d", "/k", "echo", "ready")
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	job, err := StartInJob(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { job.Close(); _ = cmd.Wait() })
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return cmd, job, stdout
}

func TestJobIsNotEmptyWhileAGrandchildRuns(t *testing.T) {
	cmd, job, _ := startBlockedTree(t)
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := job.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Wait = %v, want the deadline", err)
	}
}

func TestKilledJobEmpties(t *testing.T) {
	cmd, job, _ := startBlockedTree(t)
	if err := errors.Join(job.Kill(), job.Wait(t.Context())); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != KilledCode {
		t.Errorf("the process ended with %v, want code %d", err, KilledCode)
	}
}

func TestClosingAJobEndsItsProcesses(t *testing.T) {
	_, job, output := startBlockedTree(t)
	if err := errors.Join(job.Close(), job.Close(), job.Kill()); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(output); err != nil {
		t.Error(err)
	}
}
