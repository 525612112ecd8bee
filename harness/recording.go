package harness

import (
	"errors"
	"io/fs"
	"os"
)

// A recording is the file of `open --record`.
type recording struct {
	*os.File
	created bool
}

// createRecording never overwrites. It does take an empty file, as mktemp makes.
func createRecording(path string) (recording, error) {
	flags := os.O_WRONLY
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		flags |= os.O_CREATE | os.O_EXCL
	case err != nil: // opening it will say why
	case !info.Mode().IsRegular(): // a pipe could block the session
		return recording{}, invalid("cannot record to %s: it is not a regular file", path)
	case info.Size() > 0:
		return recording{}, invalid("cannot record to %s: it exists; remove it, or choose another name", path)
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return recording{}, invalid("cannot record: %v", err)
	}
	return recording{file, flags&os.O_CREATE != 0}, nil
}

// discard undoes createRecording, as far as it can.
func (r recording) discard() {
	r.Close()
	if r.created {
		_ = os.Remove(r.Name())
	} else {
		_ = os.Truncate(r.Name(), 0)
	}
}
