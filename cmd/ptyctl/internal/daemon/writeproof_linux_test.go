package daemon

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/ipc"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/sandbox"
	"github.com/ptyctl/ptyctl/spawn"
)

// admitted reports whether the daemon serves a client that hands over a file.
func admitted(t *testing.T, home Home, path string, flag int) bool {
	t.Helper()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: home.Address()})
	if err != nil {
		t.Errorf("the socket is out of reach, so this shows nothing: %v", err)
		return false
	}
	defer conn.Close()
	var rights []byte
	if file, err := os.OpenFile(path, flag, 0o600); err == nil {
		defer file.Close()
		rights = unix.UnixRights(int(file.Fd()))
	}
	_, _, err = conn.WriteMsgUnix([]byte{0}, rights, nil)
	_, readErr := ipc.ReadMessage(bufio.NewReader(conn), new(bytes.Buffer), ipc.KindAdmitted)
	return cmp.Or(err, readErr) == nil
}

func TestConfinedClientIsRefusedWhereItCanReachTheSocket(t *testing.T) {
	older := sandbox.Landlock{MaxABI: 8}
	if _, err := older.Check(); err != nil {
		testenv.Missing(t, err.Error())
	}
	client, _ := start(t, newServer(t, stubHost{}))
	home, workspace := client.Home, t.TempDir()
	if wantRunning(t, client); !admitted(t, home, filepath.Join(string(home), "pass"), os.O_WRONLY) {
		t.Fatal("an unconfined client was refused")
	}

	// The function runs on the confined thread, and so is the confined client.
	err := older.Confine(spawn.Spec{}, []string{workspace}, func(spawn.Spec) error {
		for _, flag := range []int{os.O_WRONLY, os.O_RDONLY, unix.O_PATH | os.O_WRONLY, unix.O_ACCMODE} {
			if admitted(t, home, filepath.Join(string(home), "pass"), flag) {
				t.Errorf("admitted with the pass opened as %#x", flag)
			}
		}
		if admitted(t, home, filepath.Join(workspace, "pass"), os.O_WRONLY|os.O_CREATE) {
			t.Error("admitted with a file of its own")
		}
		_, err := home.Dial(t.Context())
		return err
	})
	if !errors.Is(err, os.ErrPermission) {
		t.Errorf("ptyctl's own client got %v", err)
	}
}
