package daemon

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ptyctl/ptyctl/internal/leftover"
)

func TestOnlyADeadDaemonsFilesAreRemoved(t *testing.T) {
	home, elsewhere := Home(t.TempDir()), t.TempDir()
	live, liveErr := newTempFolder(home)
	dead, deadErr := newTempFolder(home)
	if err := errors.Join(liveErr, deadErr, dead.lock.Close()); err != nil {
		t.Fatal(err)
	}
	defer live.remove()
	stays := map[string]bool{live.path: true, dead.path: false, dead.lock.Path(): false}
	for name, noter := range map[string]tempFolder{"ptyctl-live": live, "ptyctl-dead": dead, "not-ours": dead} {
		path := filepath.Join(elsewhere, name)
		if err := os.MkdirAll(filepath.Join(path, "sub"), 0o700); err != nil {
			t.Fatal(err)
		}
		leftover.Journal(noter.path).Note(path)
		stays[path] = name != "ptyctl-dead"
	}
	removeAbandoned(home)
	for path, want := range stays {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: should stay: %v; stat: %v", path, want, err)
		}
	}
}
