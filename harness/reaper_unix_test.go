//go:build unix

package harness_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/spawn"
)

// With this variable, the test binary plays a program that embeds the library. Its
// command holds the named pipe that the variable names.
const embedderPipe = "PTYCTL_TEST_EMBEDDER_PIPE"

func init() {
	pipe := os.Getenv(embedderPipe)
	if pipe == "" {
		return
	}
	if _, err := harness.StartReaper(); err == nil {
		spec := spawn.Spec{Executable: "/bin/sh", Args: []string{"-c", `exec 3>"$0"; sleep 100 & echo started; wait`, pipe}}
		_, _ = oneshot.Run(context.Background(), oneshot.Command{Spec: spec, Stdout: os.Stdout})
	}
	os.Exit(1)
}

func TestCommandsEndWithAKilledProgramThatStartedTheReaper(t *testing.T) {
	t.Parallel()
	pipe := t.TempDir() + "/pipe"
	self, err := os.Executable()
	if err != nil || exec.Command("mkfifo", pipe).Run() != nil {
		t.Fatal("cannot set up:", err)
	}
	program := exec.Command(self)
	program.Env = append(os.Environ(), embedderPipe+"="+pipe)
	output, _ := program.StdoutPipe()
	if err := program.Start(); err != nil {
		t.Fatal(err)
	}
	released := make(chan error, 1)
	go func() {
		file, err := os.Open(pipe)
		if err == nil {
			_, err = io.Copy(io.Discard, file)
			file.Close()
		}
		released <- err
	}()
	line, _ := bufio.NewReader(output).ReadString('\n')
	if _, _ = program.Process.Kill(), program.Wait(); line != "started\n" {
		t.Fatalf("it printed %q", line)
	}
	select {
	case err := <-released:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(30 * time.Second):
		t.Error("the command's processes run on")
	}
}
