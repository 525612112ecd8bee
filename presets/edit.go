package presets

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Set stages a value for a dotted key, and leaves the rest of the text as it
// is; comments inside the old value move above the key. The value is written as
// on a command line: text without quotes, and a list as in TOML. An error is a
// *ConfigError, and stages nothing.
func (d *Document) Set(key, value string) error {
	entries, parts, err := d.prepare(key)
	if err != nil {
		return err
	}
	var written string
	err = new(Config).visit(parts, func(f field) error {
		v, err := parseTyped(f, key, value)
		if err == nil {
			err = f.set(v)
		}
		if err == nil && f.kind == unstable.Integer {
			v = f.get()
		}
		written = v.String()
		return err
	})
	if err != nil {
		return &ConfigError{Path: d.path, Key: key, Message: err.Error()}
	}
	return d.stage(key, editor{d.text, entries}.assign(parts, written))
}

// parseTyped reads a value that was typed for a field.
func parseTyped(f field, key, s string) (value, error) {
	switch {
	case !utf8.ValidString(s):
		return value{}, errors.New("the value is not UTF-8")
	case f.kind == unstable.Table:
		return value{}, fmt.Errorf("this is a table; set its keys one by one, as in %s.KEY", key)
	case f.kind == unstable.Integer, f.kind == unstable.Bool && (s == "true" || s == "false"):
		return value{kind: f.kind, text: s}, nil
	case f.kind == unstable.Array && strings.HasPrefix(s, "["):
		entries, problem := parse("list = " + s)
		if problem != nil || len(entries) != 1 {
			return value{}, fmt.Errorf(`%s is not a list; write one as ["a", "b"], with a Windows path in single quotes`, s)
		}
		return entries[0].value, nil
	}
	return text(s), nil
}

// Unset stages the removal of a key, or of a whole table such as presets.NAME.
// Comments stay. An error is a *ConfigError, and stages nothing.
func (d *Document) Unset(key string) error {
	entries, parts, err := d.prepare(key)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(entries, func(e entry) bool { return hasPrefix(e.key, parts) }) {
		if err := new(Config).visit(parts, func(field) error { return nil }); err != nil {
			return &ConfigError{Path: d.path, Key: key, Message: err.Error()}
		}
		return nil
	}
	// Removing a preset's last key removes the preset.
	if len(parts) > 2 && !slices.ContainsFunc(entries, func(e entry) bool {
		return !e.isTable() && hasPrefix(e.key, parts[:2]) && !hasPrefix(e.key, parts)
	}) {
		parts = parts[:2]
	}
	return d.stage(key, editor{d.text, entries}.remove(parts))
}

func (d *Document) prepare(key string) (entries []entry, parts []string, err error) {
	entries, problem := d.entries()
	if problem != nil {
		return nil, nil, problem
	}
	parts, ok := splitKey(key)
	if !ok || !utf8.ValidString(key) {
		return nil, nil, &ConfigError{Path: d.path, Message: fmt.Sprintf("%q is not a key; write one as max_sessions or presets.NAME.cwd", key)}
	}
	return entries, parts, nil
}

func (d *Document) stage(key, text string) error {
	if data, err := d.encode(text); err == nil && len(data) > maxConfigBytes {
		return &ConfigError{Path: d.path, Key: key, Message: fmt.Sprintf("a config is at most %d KiB, and this would make it larger", maxConfigBytes>>10)}
	}
	if _, problem := parse(text); problem != nil {
		return &ConfigError{Path: d.path, Key: key, Message: "this clashes with what the file has (" + problem.Message + "); unset that first"}
	}
	d.text = text
	return nil
}
