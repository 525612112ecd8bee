package transcript

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
)

const (
	copyBytes = 256 << 10

	// journalSlack is how far a journal outgrows twice its first size before it is written anew.
	journalSlack = 1 << 20
)

// A Writer copies a live session's log and index to its folder. Whatever it fails to write,
// as on a full disk, it tries again at the next Flush. It is not safe for concurrent use.
type Writer struct {
	store  Store
	header Header
	dir    string
	lock   *flock.Flock // is held while the session lives
	log    *outlog.Log
	index  *outlog.Index

	files   []outlog.Span // of the output, oldest first
	unswept int64         // bytes written since the store's total was checked

	// journalLimit is the size at which the journal is written anew, and zero if it has to be.
	journalSize, journalLimit int64
}

// Create starts a session's transcript.
func (s Store) Create(header Header, log *outlog.Log, index *outlog.Index) (*Writer, error) {
	header.Format, header.Version, header.KeepMs = formatName, version, max(s.Keep.Milliseconds(), 1)
	w := &Writer{store: s, header: header, dir: filepath.Join(s.Dir, header.ID), log: log, index: index}
	if err := errors.Join(os.MkdirAll(s.Dir, 0o700), os.Mkdir(w.dir, 0o700)); err != nil {
		return nil, err
	}
	w.lock = flock.New(filepath.Join(w.dir, lockName))
	err := w.lock.Lock()
	if err == nil {
		err = w.writeJournal(nil)
	}
	if err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// Discard removes the transcript of a session that has not started. w may be nil.
func (w *Writer) Discard() {
	if w != nil {
		_ = w.lock.Close()
		_ = os.RemoveAll(w.dir) // A sweep will, if this cannot.
	}
}

// Flush writes what is new.
func (w *Writer) Flush() error { return errors.Join(w.writeOutput(), w.writeJournal(nil)) }

// SetQuirks records those of the terminal, which are known only once that has started.
func (w *Writer) SetQuirks(quirks turn.Quirks) {
	if quirks.HardWraps || quirks.NumbersRows {
		w.header.HardWraps, w.header.NumbersRows, w.journalLimit = quirks.HardWraps, quirks.NumbersRows, 0
	}
}

// Touch shows that the session still lives. The last such sign stands for the end of one that is interrupted.
func (w *Writer) Touch() error {
	return os.Chtimes(filepath.Join(w.dir, journalName), time.Time{}, time.Now())
}

// End writes the rest, and how the session ended. It may be tried again.
func (w *Writer) End(end End) error {
	end.Cursor = w.log.Bounds().To
	return errors.Join(w.writeOutput(), w.writeJournal(&end))
}

// Close lets others read the transcript.
func (w *Writer) Close() error { return w.lock.Close() }

func (w *Writer) writeOutput() error {
	limits, held := w.store.limits(), w.log.Bounds()
	var buffer []byte
	for {
		last := outlog.Span{}
		if len(w.files) > 0 {
			last = w.files[len(w.files)-1]
		}
		if last.To >= held.To {
			return nil
		}
		to := min(max(last.To, w.log.Bounds().From)+copyBytes, held.To)
		buffer = w.log.Read(buffer, outlog.Span{From: last.To, To: to})
		if len(buffer) == 0 { // The log has dropped even those, so a later flush starts after them.
			return nil
		}
		if from := to - int64(len(buffer)); len(w.files) == 0 || from > last.To || last.To-last.From >= limits.File {
			w.files = append(w.files, outlog.Span{From: from, To: from})
			w.makeRoom()
		}
		if err := w.appendOutput(buffer); errors.Is(err, fs.ErrNotExist) && last.To > 0 {
			w.removeOldest(len(w.files)) // Somebody has deleted a file, so all that the log has is written again.
		} else if err != nil {
			return err
		}
	}
}

func (w *Writer) appendOutput(p []byte) error {
	last := &w.files[len(w.files)-1]
	n, err := writeAt(filepath.Join(w.dir, outputName(last.From)), p, last.To-last.From)
	last.To, w.unswept = last.To+int64(n), w.unswept+int64(n)
	return err
}

// writeAt opens the file for each write, so that an idle session holds only its lock.
func writeAt(path string, p []byte, offset int64) (int, error) {
	flags := os.O_WRONLY
	if offset == 0 { // Later, a new file would have a hole in place of what the old one held.
		flags |= os.O_CREATE
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := file.WriteAt(p, offset)
	return n, errors.Join(err, file.Close())
}

// makeRoom removes the oldest output as a new file is begun: this session's own beyond its
// limit or before a gap, and then whatever the store's total needs.
func (w *Writer) makeRoom() {
	limits, excess := w.store.limits(), int64(0)
	if w.unswept >= limits.Total/sweepsPerTotal {
		w.unswept, excess = 0, w.store.Sweep()
	}
	newest := w.files[len(w.files)-1]
	afterGap := len(w.files) > 1 && w.files[len(w.files)-2].To < newest.From
	for len(w.files) > 1 && (afterGap || excess > 0 || newest.From-w.files[1].From >= limits.Session) {
		excess -= w.files[0].To - w.files[0].From
		w.removeOldest(1)
	}
}

func (w *Writer) removeOldest(n int) {
	for _, file := range w.files[:n] {
		_ = os.Remove(filepath.Join(w.dir, outputName(file.From))) // Windows refuses while somebody reads it.
	}
	w.files = w.files[n:]
}

// writeJournal adds a line. After a failure, which may have torn one, and once most of the
// lines are out of date, it replaces the file.
func (w *Writer) writeJournal(end *End) error {
	anew := w.journalSize >= w.journalLimit
	changes, changed := w.index.TakeChanges(anew)
	if !changed && end == nil {
		return nil
	}
	e := entryOf(changes)
	e.End = end
	text, err := json.Marshal(e)
	if text = append(text, '\n'); err == nil && anew {
		err = w.replaceJournal(text)
	} else if err == nil {
		_, err = writeAt(filepath.Join(w.dir, journalName), text, w.journalSize)
		w.journalSize += int64(len(text))
	}
	if err != nil {
		w.journalLimit = 0
	}
	return err
}

func (w *Writer) replaceJournal(entry []byte) error {
	header, err := json.Marshal(w.header)
	if err != nil {
		return err
	}
	path, text := filepath.Join(w.dir, journalName), append(append(header, '\n'), entry...)
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return err
	}
	w.journalSize, w.journalLimit = int64(len(text)), 2*int64(len(text))+journalSlack
	return os.Rename(path+".new", path)
}
