// Package leftover keeps notes of temporary files and folders, so that a later process
// can remove those of one that was killed.
package leftover

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	notePrefix = "note-"

	// ownPrefix starts the name of all that ptyctl makes. Nothing else is removed,
	// whatever a torn note says.
	ownPrefix = "ptyctl-"

	// noteEnd follows the path in a note that was written whole.
	noteEnd = "\x00"
)

// A Journal is a private folder of notes. The empty Journal keeps none.
type Journal string

func (j Journal) notePath(path string) string {
	return filepath.Join(string(j), notePrefix+filepath.Base(path))
}

// Note records an absolute path whose last part is random, unless it is empty. Without
// the note the path would at worst stay, so a failure is no error.
func (j Journal) Note(path string) {
	if j != "" && path != "" {
		_ = os.WriteFile(j.notePath(path), []byte(path+noteEnd), 0o600)
	}
}

// Remove removes a path, unless it is empty, and its note.
func (j Journal) Remove(path string) {
	if path == "" {
		return
	}
	removeAll(path)
	if j != "" {
		_ = os.Remove(j.notePath(path))
	}
}

// Sweep removes all that is noted, and then the journal's folder with whatever is in it.
func (j Journal) Sweep() {
	entries, _ := os.ReadDir(string(j))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), notePrefix) {
			continue
		}
		note, _ := os.ReadFile(filepath.Join(string(j), entry.Name()))
		RemoveNoted(note)
	}
	removeAll(string(j))
}

// RemoveNoted removes the path in a note, which is an absolute path and then a zero byte.
// Any other note, or a path that ptyctl cannot have made, is ignored.
func RemoveNoted(note []byte) {
	if path, _, whole := strings.Cut(string(note), noteEnd); whole && filepath.IsAbs(path) && strings.HasPrefix(filepath.Base(path), ownPrefix) {
		removeAll(path)
	}
}

// removeAll also removes read-only folders, such as those of Go's module cache. At worst
// something stays.
func removeAll(path string) {
	if os.RemoveAll(path) == nil {
		return
	}
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return
	}
	_ = os.Chmod(path, 0o700)
	if root, err := os.OpenRoot(path); err == nil { // so that no symlink leads out of it
		_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700)
			}
			return nil
		})
		_ = root.Close()
	}
	_ = os.RemoveAll(path)
}
