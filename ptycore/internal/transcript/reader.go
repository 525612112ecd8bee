package transcript

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
)

// ReasonInterrupted is that of a transcript that stops before its session's end.
const ReasonInterrupted = "interrupted"

// maxLine is longer than the largest index makes one.
const maxLine = 64 << 20

var errNewer = errors.New("it was written by a newer ptyctl")

// A Kept is the transcript of a session that is over.
type Kept struct {
	Header
	End   End
	Index *outlog.Index

	// Cursor is where the output ends that was kept.
	Cursor int64

	dir   string
	files []outlog.Span // the last of the output that has no gap
}

// readHeader returns the first line of a journal, and the rest.
func readHeader(file io.Reader) (header Header, rest *bufio.Scanner, err error) {
	rest = bufio.NewScanner(file)
	rest.Buffer(nil, maxLine)
	rest.Scan()
	var kind struct {
		Format  string
		Version int
	}
	switch {
	case json.Unmarshal(rest.Bytes(), &kind) == nil && kind.Format == formatName && kind.Version > version:
		return header, nil, errNewer
	case json.Unmarshal(rest.Bytes(), &header) != nil || header.Format != formatName || header.Version != version || header.Size.Check() != nil:
		return header, nil, fmt.Errorf("%s is damaged, or is no transcript", journalName)
	}
	return header, rest, nil
}

// read returns what a folder holds. A line that is torn ends its journal.
func (f folder) read() (*Kept, error) {
	file, err := f.openJournal()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	header, lines, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	header.ID = filepath.Base(f.dir)
	kept := &Kept{Header: header, Index: outlog.NewIndex(header.Size), dir: f.dir, files: f.output()}
	if len(kept.files) > 0 {
		kept.Cursor = kept.files[len(kept.files)-1].To
	}
	kept.End = End{Time: f.written, Cursor: kept.Cursor, Reason: ReasonInterrupted}
	for lines.Scan() {
		var e entry
		if json.Unmarshal(lines.Bytes(), &e) != nil || !e.valid() {
			break
		}
		if kept.Index.Apply(e.changes()); e.End != nil {
			kept.End = *e.End
		}
	}
	if kept.End.Cursor > kept.Cursor { // Its last output is missing, so the status must not pass for that of a whole one.
		kept.End = End{Time: kept.End.Time, Cursor: kept.Cursor, Reason: ReasonInterrupted}
	}
	kept.endCommands()
	return kept, nil
}

// endCommands ends, as the session did, those that were running or whose output is not all there.
func (k *Kept) endCommands() {
	for _, c := range k.Index.Commands(0) {
		if c.Running() || c.Output.To > k.Cursor {
			c.Ended, c.Last, c.ExitCode = k.End.Time, true, nil
			c.Output = turn.Span{From: min(c.Output.From, k.Cursor), To: k.Cursor}
			k.Index.PutCommand(c.Command)
		}
	}
}

// OpenLog opens the output. What it cannot open counts as dropped, with all before that.
func (k *Kept) OpenLog() *outlog.Log {
	start := k.Cursor
	var files []outlog.File
	for _, span := range slices.Backward(k.files) {
		file, err := os.Open(filepath.Join(k.dir, outputName(span.From)))
		if err != nil {
			break
		}
		start, files = span.From, append(files, outlog.File{File: file, Size: span.To - span.From})
	}
	slices.Reverse(files)
	return outlog.OfFiles(start, files)
}

// A folder is one session's, as a listing shows it.
type folder struct {
	dir     string
	files   []fs.FileInfo // the regular ones, by name
	size    int64
	written time.Time // last
}

func readFolder(dir string) (f folder, err error) {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return f, fs.ErrNotExist
	}
	entries, err := os.ReadDir(dir)
	f = folder{dir: dir, size: leastSize}
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil && file.Mode().IsRegular() {
			f.files, f.size = append(f.files, file), f.size+file.Size()
			if file.Name() != lockName && file.ModTime().After(f.written) {
				f.written = file.ModTime()
			}
		}
	}
	if f.written.IsZero() {
		f.written = info.ModTime()
	}
	return f, err
}

func (f folder) has(name string) bool {
	return slices.ContainsFunc(f.files, func(file fs.FileInfo) bool { return file.Name() == name })
}

func (f folder) openJournal() (*os.File, error) {
	if !f.has(journalName) { // A pipe by that name would never open.
		return nil, fmt.Errorf("it has no %s", journalName)
	}
	return os.Open(filepath.Join(f.dir, journalName))
}

// output returns the spans of the newest files that follow each other with no gap.
func (f folder) output() (files []outlog.Span) {
	for _, file := range f.files {
		from, err := strconv.ParseInt(strings.TrimSuffix(file.Name(), outputSuffix), 10, 64)
		if err != nil || from < 0 || file.Name() != outputName(from) || file.Size() == 0 {
			continue
		}
		if len(files) > 0 && files[len(files)-1].To != from {
			files = nil
		}
		files = append(files, outlog.Span{From: from, To: from + file.Size()})
	}
	return files
}
