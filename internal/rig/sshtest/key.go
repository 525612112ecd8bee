package sshtest

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// A Key is a key pair from ssh-keygen.
type Key struct {
	File   string // the private half; the public one is beside it
	Public string // as a line of authorized_keys
}

// NewKey makes a key of a kind such as "ed25519". The flags are ssh-keygen's.
func NewKey(t testing.TB, kind, passphrase string, flags ...string) Key {
	t.Helper()
	file := filepath.Join(t.TempDir(), "id_"+kind)
	Keygen(t, append([]string{"-t", kind, "-N", passphrase, "-a", "1", "-C", "", "-f", file}, flags...)...)
	public, err := os.ReadFile(file + ".pub")
	if err != nil {
		t.Fatal(err)
	}
	return Key{file, strings.TrimSpace(string(public))}
}

// Certify has an authority sign a key, and returns the certificate's file.
func (authority Key) Certify(t testing.TB, key Key, flags ...string) string {
	t.Helper()
	Keygen(t, append(append([]string{"-s", authority.File, "-I", "test"}, flags...), key.File+".pub")...)
	return key.File + "-cert.pub"
}

// Keygen runs ssh-keygen.
func Keygen(t testing.TB, args ...string) {
	t.Helper()
	if output, err := exec.Command(testenv.Need(t, "ssh-keygen"), append([]string{"-q"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("ssh-keygen %q: %v: %s", args, err, output)
	}
}

// Agent starts an ssh-agent that holds some keys, and returns its socket.
func Agent(t testing.TB, keys ...Key) string {
	t.Helper()
	socket := filepath.Join(shortTempDir(t), "socket")
	agent := exec.Command(testenv.Need(t, "ssh-agent"), "-D", "-a", socket)
	stdout, _ := agent.StdoutPipe()
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = agent.Process.Kill(), agent.Wait() })
	_, _ = bufio.NewReader(stdout).ReadString('\n') // It prints a line once it listens.

	add := exec.Command(testenv.Need(t, "ssh-add"))
	add.Env = []string{"SSH_AUTH_SOCK=" + socket}
	for _, key := range keys {
		add.Args = append(add.Args, key.File)
	}
	if len(keys) == 0 {
		t.Fatal("with no keys named, ssh-add would load the user's own")
	}
	if output, err := add.CombinedOutput(); err != nil {
		t.Fatalf("ssh-add: %v: %s", err, output)
	}
	return socket
}

// AddRestricted gives an agent a key that is only for some destinations, as ssh-add -h
// takes them. hosts is a known hosts file with the names that they use.
func AddRestricted(t testing.TB, socket string, key Key, hosts string, destinations ...string) {
	t.Helper()
	add := exec.Command(testenv.Need(t, "ssh-add"), "-H", hosts)
	add.Env = []string{"SSH_AUTH_SOCK=" + socket}
	for _, destination := range destinations {
		add.Args = append(add.Args, "-h", destination)
	}
	add.Args = append(add.Args, key.File)
	if output, err := add.CombinedOutput(); err != nil {
		t.Fatalf("ssh-add: %v: %s", err, output)
	}
}
