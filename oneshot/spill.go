package oneshot

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	spillPrefix = "ptyctl-spill-"

	// A folder's spill files are removed, oldest first, past this age or total size.
	maxSpillAge   = 24 * time.Hour
	maxSpillTotal = 1 << 30
)

// A spill is a private file with the start of a stream. Trouble with it never
// fails a command: the file is then incomplete.
type spill struct {
	dir, name string
	limit     int64

	path       string
	file       *os.File // nil when it takes no more
	size       int64
	incomplete bool
}

func (s *spill) create() {
	if s.limit < 0 {
		return
	}
	if file, err := os.CreateTemp(s.dir, spillPrefix+"*."+s.name); err == nil {
		s.file, s.path = file, file.Name()
		removeOldSpills(filepath.Dir(s.path))
	}
}

func (s *spill) write(p []byte) {
	n := 0
	if s.file != nil {
		n, _ = s.file.Write(p[:min(int64(len(p)), s.limit-s.size)])
	}
	if s.size += int64(n); n < len(p) {
		s.incomplete = true
		s.close()
	}
}

func (s *spill) close() {
	if s.file != nil {
		s.incomplete = s.file.Close() != nil || s.incomplete
		s.file = nil
	}
}

// read returns as much as the file has of n bytes from an offset.
func (s *spill) read(offset, n int64) []byte {
	if offset >= s.size {
		return nil
	}
	file, err := os.Open(s.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	text := make([]byte, min(n, s.size-offset))
	got, _ := file.ReadAt(text, offset) // The caller counts what is missing.
	return text[:got]
}

// check returns the file's path, and whether it has the whole stream. It looks, because
// anyone may have removed the file, or cut it short.
func (s *spill) check() (path string, whole bool) {
	info, err := os.Stat(s.path)
	if err != nil {
		return "", false
	}
	return s.path, !s.incomplete && info.Size() == s.size
}

// removeOldSpills removes a folder's old spill files. It runs only when a new one
// is created, so a command with little output never pays for the search.
func removeOldSpills(dir string) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), spillPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var used int64
	for _, info := range files {
		if used > maxSpillTotal || time.Since(info.ModTime()) > maxSpillAge {
			_ = os.Remove(filepath.Join(dir, info.Name())) // it may be another user's
		}
		used += info.Size()
	}
}
