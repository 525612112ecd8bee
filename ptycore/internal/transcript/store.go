package transcript

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// leastSize is what a transcript counts for besides its bytes, which bounds their number.
	leastSize = 128 << 10

	// sweepsPerTotal is how often a writer checks the total while it writes that much.
	sweepsPerTotal = 64
)

// Limits are the sizes of output in a store. Only tests change them.
type Limits struct{ File, Session, Total int64 }

// A Store is a folder with a transcript in each of its folders. Several processes may use one.
type Store struct {
	Dir string

	// Keep is how long a transcript lasts after its last write. Each also has the time that
	// held when it was begun, and the shorter counts. Zero leaves it to that one.
	Keep time.Duration

	Limits Limits
}

func (s Store) limits() Limits {
	return cmp.Or(s.Limits, Limits{File: 4 << 20, Session: 64 << 20, Total: 1 << 30})
}

// isID reports whether a name is a session's id, and so no path and nobody else's file.
func isID(name string) bool {
	digits, ok := strings.CutPrefix(name, "pty-")
	return ok && digits != "" && strings.Trim(digits, "0123456789abcdef") == ""
}

// folders returns those of the sessions, the least recently written first.
func (s Store) folders() (all []folder) {
	entries, _ := os.ReadDir(s.Dir) // None may have been kept yet.
	for _, entry := range entries {
		if !isID(entry.Name()) {
			continue
		}
		if f, err := readFolder(filepath.Join(s.Dir, entry.Name())); err == nil {
			all = append(all, f)
		}
	}
	slices.SortFunc(all, func(a, b folder) int { return a.written.Compare(b.written) })
	return all
}

// live reports whether a writer has the folder.
func (f folder) live() bool {
	if !f.has(lockName) {
		return false
	}
	lock := flock.New(filepath.Join(f.dir, lockName), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// expired reports whether a folder's time is over. One that a newer version has written is that one's to judge.
func (s Store) expired(f folder) (expired, newer bool) {
	keep := s.Keep
	if file, err := f.openJournal(); err == nil {
		defer file.Close()
		header, _, err := readHeader(file)
		if errors.Is(err, errNewer) {
			return false, true
		}
		if own := time.Duration(header.KeepMs) * time.Millisecond; err == nil && own > 0 {
			keep = min(cmp.Or(keep, own), own)
		}
	}
	return keep > 0 && time.Since(f.written) > keep, false
}

// Sweep removes the transcripts whose time is over, and the oldest beyond the total. It returns
// by how much those of live sessions are over that.
func (s Store) Sweep() (excess int64) {
	all := s.folders()
	excess = -s.limits().Total
	for _, f := range all {
		excess += f.size
	}
	for _, f := range all {
		if expired, newer := s.expired(f); newer || (expired || excess > 0) && !f.live() && os.RemoveAll(f.dir) == nil {
			excess -= f.size
		}
	}
	return excess
}

// Read returns a session's transcript. The error is fs.ErrNotExist if there is none, or the
// session lives.
func (s Store) Read(id string) (*Kept, error) {
	if !isID(id) || s.Dir == "" {
		return nil, fs.ErrNotExist
	}
	f, err := readFolder(filepath.Join(s.Dir, id))
	if err != nil || f.live() {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	if f, err = readFolder(f.dir); err != nil { // It may have grown until a moment ago.
		return nil, err
	}
	if expired, _ := s.expired(f); expired {
		return nil, fs.ErrNotExist
	}
	return f.read()
}

// IDs returns those of the sessions that have a folder, the least recently written first.
func (s Store) IDs() []string {
	return convert(s.folders(), func(f folder) string { return filepath.Base(f.dir) })
}
