package daemon

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"

	"github.com/ptyctl/ptyctl/internal/leftover"
)

// A tempFolder holds one daemon's temporary files, and its notes of those that it makes
// in its callers' folders. A Home can have several, as when one daemon starts while another
// stops, so each is locked for as long as its daemon lives.
type tempFolder struct {
	path string
	lock *flock.Flock
}

func tempFolderAt(path string) tempFolder { return tempFolder{path, flock.New(path + ".lock")} }

func tempPath(h Home) string { return filepath.Join(string(h), "tmp") }

func newTempFolder(h Home) (tempFolder, error) {
	t := tempFolderAt(filepath.Join(tempPath(h), rand.Text()[:8]))
	if err := os.MkdirAll(tempPath(h), 0o700); err != nil {
		return t, err
	}
	if err := t.lock.Lock(); err != nil { // first, or another daemon could take the folder for abandoned
		return t, err
	}
	return t, t.create()
}

// create makes the folder, also after somebody has cleaned it away.
func (t tempFolder) create() error { return os.MkdirAll(t.path, 0o700) }

// makeDefault has os.TempDir return the folder.
func (t tempFolder) makeDefault() {
	key := "TMPDIR"
	if runtime.GOOS == "windows" {
		key = "TMP"
	}
	_ = os.Setenv(key, t.path) // it fails only for a NUL
}

// remove removes the folder and all that is noted in it. The caller holds its lock.
func (t tempFolder) remove() {
	leftover.Journal(t.path).Sweep()
	_ = t.lock.Close()
	_ = os.Remove(t.lock.Path()) // at worst an empty file stays
}

// removeAbandoned removes what killed daemons have left.
func removeAbandoned(h Home) {
	entries, _ := os.ReadDir(tempPath(h))
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		t := tempFolderAt(filepath.Join(tempPath(h), entry.Name()))
		if abandoned, _ := t.lock.TryLock(); abandoned {
			t.remove()
		}
	}
}
