//go:build unix

package ipc

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestHomeIsMadePrivateAndMustNotBeALink(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	if err := errors.Join(os.Chmod(dir, 0o755), os.Symlink(dir, link), Home(dir).Prepare()); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("folder = %v, %v", info.Mode(), err)
	}
	if err := Home(link).Prepare(); err == nil || !strings.Contains(err.Error(), "PTYCTL_HOME") {
		t.Errorf("a link as the folder: %v", err)
	}
}

func TestHomeIsWhereTheManualSays(t *testing.T) {
	host, _ := os.Hostname()
	for state, want := range map[string]string{"": "/me/.local/state/ptyctl/daemon-" + host, "/state": "/state/ptyctl/daemon-" + host} {
		t.Setenv("PTYCTL_HOME", "")
		t.Setenv("HOME", "/me")
		t.Setenv("XDG_STATE_HOME", state)
		if runtime.GOOS == "darwin" {
			want = "/me/Library/Caches/ptyctl/daemon"
		}
		if home, err := FindHome(); err != nil || string(home) != want {
			t.Errorf("got %s, %v; want %s", home, err, want)
		}
	}
}
