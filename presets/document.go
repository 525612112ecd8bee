package presets

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxConfigBytes = 256 << 10
	maxConfigKeys  = 4096
	maxProblems    = 20 // past this the file is probably not a config at all
)

// A Document is a config file's text, to be checked and edited. Edits are
// staged in memory, and Save writes all of them or none. The zero Document is
// empty, and has no file to be saved to. A Document is not safe for concurrent use.
type Document struct {
	path string
	read []byte // the file as it was read or last saved
	text string
}

// ReadDocument reads a config file, whatever is wrong inside it. A missing file
// is an empty document.
func ReadDocument(path string) (*Document, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return newDocument(path, data), nil
}

func newDocument(path string, data []byte) *Document {
	// Neither decoder can fail: bad UTF-16 becomes U+FFFD.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return &Document{path: path, read: data, text: string(decoded)}
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxConfigBytes+1))
	}
	switch {
	case err != nil:
		return nil, &ConfigError{Path: path, Message: fmt.Sprint("cannot read the config: ", errors.Unwrap(err))}
	case len(data) > maxConfigBytes:
		return nil, &ConfigError{Path: path, Message: fmt.Sprintf("a config is at most %d KiB; is this the right file?", maxConfigBytes>>10)}
	}
	return data, nil
}

// Version identifies the file's content as it was read or last saved. An editor
// that reads the file anew for each request compares it with the one it showed.
func (d *Document) Version() string {
	sum := sha256.Sum256(d.read)
	return hex.EncodeToString(sum[:8])
}

// Config returns the config with the edits so far. It treats problems as
// LoadConfig does.
func (d *Document) Config() (Config, error) {
	cfg, problems := d.decode()
	return cfg, joinProblems(problems)
}

// Problems lists what is wrong with the document, with the edits so far.
func (d *Document) Problems() []*ConfigError {
	_, problems := d.decode()
	return problems
}

func joinProblems(problems []*ConfigError) error {
	errs := make([]error, len(problems))
	for i, p := range problems {
		errs[i] = p
	}
	return errors.Join(errs...)
}

func (d *Document) entries() ([]entry, *ConfigError) {
	entries, problem := parse(d.text)
	if problem != nil {
		problem.Path = d.path
	}
	return entries, problem
}

func (d *Document) decode() (Config, []*ConfigError) {
	cfg := DefaultConfig()
	cfg.Path = d.path
	entries, problem := d.entries()
	if problem != nil {
		return cfg, []*ConfigError{problem}
	}

	if len(entries) > maxConfigKeys {
		return cfg, []*ConfigError{{Path: d.path, Message: fmt.Sprintf("a config has at most %d keys; is this the right file?", maxConfigKeys)}}
	}

	var (
		problems []*ConfigError
		bad      [][]string
	)
	report := func(message string, key ...string) {
		// What lies in or around a bad key would only repeat its problem.
		related := func(other []string) bool { return hasPrefix(key, other) || hasPrefix(other, key) }
		if len(problems) == maxProblems || slices.ContainsFunc(bad, related) {
			return
		}
		p := &ConfigError{Path: d.path, Key: joinKey(key), Message: message}
		if i := slices.IndexFunc(entries, func(e entry) bool { return hasPrefix(e.key, key) }); i >= 0 {
			p.Line = 1 + strings.Count(d.text[:entries[i].start], "\n")
		}
		problems, bad = append(problems, p), append(bad, key)
	}
	for _, e := range entries {
		if err := cfg.visit(e.key, func(f field) error { return f.set(e.value) }); err != nil {
			report(err.Error(), e.key...)
		}
	}
	cfg.crossCheck(report)
	return cfg, problems
}

func hasPrefix(key, prefix []string) bool {
	return len(key) >= len(prefix) && slices.Equal(key[:len(prefix)], prefix)
}

// A Setting is a key with the value that is in force.
type Setting struct {
	Key     string `json:"key"`     // dotted, as Set takes it
	Value   string `json:"value"`   // as Set takes it
	TOML    string `json:"toml"`    // the value as the file would have it
	Default bool   `json:"default"` // the file does not set it
}

// Settings lists every top-level key, and then the keys of the document's own
// presets and terminals in the file's order. A value that is refused is given as
// it was written, so that it can be fixed.
func (d *Document) Settings() []Setting {
	cfg, _ := d.decode()
	entries, _ := d.entries()
	var settings []Setting
	add := func(key []string, v value, isDefault bool) {
		s := Setting{Key: joinKey(key), Value: v.text, TOML: v.String(), Default: isDefault}
		if s.Value == "" && s.TOML != `""` {
			s.Value = s.TOML
		}
		settings = append(settings, s)
	}
	for _, f := range cfg.fields() {
		v, i := f.get(), slices.IndexFunc(entries, func(e entry) bool { return e.key[0] == f.name })
		if i >= 0 && !entries[i].isTable() && f.set(entries[i].value) != nil {
			v = entries[i].value
		}
		add([]string{f.name}, v, i < 0)
	}
	for _, e := range entries {
		if len(e.key) > 2 && !e.isTable() {
			add(e.key, e.value, false)
		}
	}
	return settings
}

// encode returns text in the encoding that the file came in.
func (d *Document) encode(text string) ([]byte, error) {
	encoding := unicode.UTF8
	switch {
	case bytes.HasPrefix(d.read, []byte("\xef\xbb\xbf")):
		encoding = unicode.UTF8BOM
	case bytes.HasPrefix(d.read, []byte("\xff\xfe")):
		encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(d.read, []byte("\xfe\xff")):
		encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.NewEncoder().Bytes([]byte(text))
}
