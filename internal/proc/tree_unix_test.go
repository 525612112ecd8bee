//go:build unix

package proc

import (
	"io"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestAnEndedShellDoesNotGoOnToItsNextCommand(t *testing.T) {
	for range 30 {
		shell := exec.Command(testenv.Need(t, "sh"), "-c", `sh -c 'echo; exec sleep 300'; echo went on`)
		shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		output, _ := shell.StdoutPipe()
		shell.Stderr = shell.Stdout
		if err := Start(shell); err != nil {
			t.Fatal(err)
		}
		_, _ = output.Read(make([]byte, 1))
		if err := FindTree(shell.Process.Pid).End(syscall.SIGTERM, time.Minute); err != nil {
			t.Error(err)
		}
		rest, _ := io.ReadAll(output)
		if _ = shell.Wait(); len(rest) > 0 {
			t.Fatalf("it printed %q", rest)
		}
	}
}
