package sshtest

import (
	"cmp"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// StartDropbear starts that server for an account with this login shell, which needs root
// on Linux. Of the result, the host keys and Temp are not set.
func StartDropbear(t testing.TB, shell string) *Server {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux can the server have accounts of its own")
	}
	dropbear := cmp.Or(lookPath("/usr/sbin/dropbear"), lookPath("dropbear"))
	if dropbear == "" {
		testenv.Missing(t, "dropbear is not installed")
	}
	dir := t.TempDir()
	hostKey := filepath.Join(dir, "host-key")
	if output, err := exec.Command(testenv.Need(t, "dropbearkey"), "-t", "ed25519", "-f", hostKey).CombinedOutput(); err != nil {
		t.Fatalf("dropbearkey: %v: %s", err, output)
	}
	s := &Server{User: "tester", Home: t.TempDir(), Key: NewKey(t, "ed25519", ""), listener: Listen(t), open: map[*net.TCPConn]bool{}}
	s.Port, s.AuthorizedKeys = Port(s.listener), filepath.Join(s.Home, ".ssh", "authorized_keys")
	s.Authorize(t, s.Key.Public)

	isolated := make(chan error)
	s.running.Go(func() {
		err := isolate(dir, s, Options{Shell: shell})
		if isolated <- err; err == nil {
			s.serve(dropbear, "-i", "-s", "-r", hostKey)
		}
	})
	t.Cleanup(s.stop)
	if err := <-isolated; err != nil {
		testenv.Missing(t, fmt.Sprintf("the server needs root to have accounts of its own: %v", err))
	}
	return s
}
