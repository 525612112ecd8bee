//go:build unix

package main

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

const nobody = 65534

// rootAndNobody returns root, in a home that belongs to nobody, and a way to run ptyctl there as nobody.
func rootAndNobody(t *testing.T) (root user, asNobody func(args ...string) (string, error)) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	dir, err := os.MkdirTemp("/tmp", "ptyctl-test-") //nolint:usetesting // t.TempDir is private
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	root = user{t: t, program: filepath.Join(dir, "ptyctl"), dir: dir, env: testEnv(dir)}
	if err := errors.Join(os.Chown(dir, nobody, nobody), exec.Command("cp", testenv.Need(t, "ptyctl"), root.program).Run()); err != nil {
		t.Fatal(err)
	}
	asNobody = func(args ...string) (string, error) {
		cmd := root.command(args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	t.Cleanup(func() { _, _ = asNobody("daemon", "stop", "--force") })
	return root, asNobody
}

func TestRootIsRefusedByAnotherUsersDaemonAndFolder(t *testing.T) {
	t.Parallel()
	root, asNobody := rootAndNobody(t)
	if output, err := asNobody("list"); err != nil {
		t.Fatal(output, err)
	}
	root.wantFailure("belongs to another user", "list")

	// This client makes no check of its own.
	conn, err := net.Dial("unix", filepath.Join(root.dir, "daemon", "socket"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	answer, _ := io.ReadAll(conn)
	log, _ := os.ReadFile(filepath.Join(root.dir, "daemon", "log"))
	if len(answer) > 0 || !strings.Contains(string(log), "another user (uid 0)") {
		t.Errorf("the daemon answered %q, and logged:\n%s", answer, log)
	}

	if output, err := asNobody("daemon", "stop"); err != nil {
		t.Fatal(output, err)
	}
	root.wantFailure("another user's folder", "list")
}

func TestClientSendsNothingToAStrangersSocket(t *testing.T) {
	t.Parallel()
	root, asNobody := rootAndNobody(t)
	socket := filepath.Join(root.dir, "daemon", "socket")
	root.shell().run("-c", "mkdir -m 777 daemon")
	listener, err := net.Listen("unix", socket)
	if err := errors.Join(err, os.Chmod(socket, 0o777)); err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if output, err := asNobody("list"); err == nil || !strings.Contains(output, "belongs to another user") {
		t.Fatalf("got %q, %v", output, err)
	}
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if sent, err := io.ReadAll(conn); err != nil || len(sent) > 0 {
		t.Errorf("it sent %q, %v", sent, err)
	}
}
