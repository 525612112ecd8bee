package presets

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// Save writes the staged edits, all at once or not at all. It refuses with
// ErrConfigChanged if the file is no longer as it was read, and with
// ErrInvalidConfig if the edits bring a problem. Problems that the file had before
// do not stop it, so that they can be fixed one at a time.
func (d *Document) Save() error {
	if newDocument(d.path, d.read).text == d.text {
		return nil
	}
	if err := joinProblems(d.newProblems()); err != nil {
		return fmt.Errorf("not saved, because of what the change would leave: %w", err)
	}
	if d.path == "" {
		return &ConfigError{Message: "there is no place for a config; set PTYCTL_HOME or HOME"}
	}
	data, err := d.encode(d.text)
	if err == nil {
		err = d.replaceFile(data)
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", d.path, err)
	}
	d.read = data
	return nil
}

// newProblems lists the problems that the staged edits bring.
func (d *Document) newProblems() []*ConfigError {
	old := newDocument(d.path, d.read).Problems()
	return slices.DeleteFunc(d.Problems(), func(p *ConfigError) bool {
		return slices.ContainsFunc(old, func(o *ConfigError) bool { return o.Key == p.Key && o.Message == p.Message })
	})
}

func (d *Document) replaceFile(data []byte) error {
	if err := os.MkdirAll(filepath.Dir(d.path), 0o700); err != nil {
		return err
	}
	// Without the lock, two savers could both find the file unchanged.
	lock := flock.New(d.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	// A link into someone's dotfiles stays a link.
	path, mode := d.path, fs.FileMode(0o600)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if target, err := os.Readlink(path); err == nil {
		return fmt.Errorf("it is a link to %s, which does not exist; create that, or remove the link", target)
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if mode&0o200 == 0 {
		return errors.New("the file is read-only; make it writable first")
	}

	temp, err := os.CreateTemp(filepath.Dir(path), ".config-*.toml")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := cmp.Or(err, temp.Sync(), temp.Close(), os.Chmod(temp.Name(), mode)); err != nil {
		return err
	}
	current, err := readFile(path)
	if err != nil {
		return err
	}
	if !bytes.Equal(current, d.read) {
		return fmt.Errorf("%w; nothing was written, so try again", ErrConfigChanged)
	}
	return os.Rename(temp.Name(), path)
}
