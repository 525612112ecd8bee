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
// is. The value is written as on a command line: text without quotes, and a
// list as in TOML. An error is a *ConfigError, and stages nothing.
func (d *Document) Set(key, value string) error {
	entries, parts, err := d.prepare(key)
	if err != nil {
		return err
	}
	var written string
	err = new(Config).visit(parts, func(f field) error {
		v, err := typed(f, key, value)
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

// typed reads a value that was typed for a field.
func typed(f field, key, s string) (value, error) {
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
	// A preset goes with its last key.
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
	if len(text) > maxConfigBytes {
		return &ConfigError{Path: d.path, Key: key, Message: fmt.Sprintf("a config is at most %d KiB", maxConfigBytes>>10)}
	}
	if _, problem := parse(text); problem != nil {
		return &ConfigError{Path: d.path, Key: key, Message: "this clashes with what the file has (" + problem.Message + "); unset that first"}
	}
	d.text = text
	return nil
}

// An editor returns a document's text with one change.
type editor struct {
	text    string
	entries []entry
}

func (ed editor) newline() string {
	if strings.Contains(ed.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (ed editor) lineStart(at int) int { return strings.LastIndexByte(ed.text[:at], '\n') + 1 }

// lineEnd returns the offset after the line break that follows at.
func (ed editor) lineEnd(at int) int {
	if i := strings.IndexByte(ed.text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(ed.text)
}

func (ed editor) splice(start, end int, s string) string { return ed.text[:start] + s + ed.text[end:] }

// insertLines adds lines at the start of a line, or at the end of the text.
func (ed editor) insertLines(at int, lines ...string) string {
	if at > 0 && ed.text[at-1] != '\n' {
		lines = slices.Insert(lines, 0, "")
	}
	return ed.splice(at, at, strings.Join(lines, ed.newline())+ed.newline())
}

func (ed editor) assign(key []string, value string) string {
	assignment := func(scope int) string { return joinKey(key[scope:]) + " = " + value }

	// The key itself, or else the innermost inline table around it.
	for _, e := range slices.Backward(ed.entries) {
		switch {
		case e.valueStart > 0 && slices.Equal(e.key, key):
			return ed.splice(e.valueStart, e.end, value)
		case e.value.kind == unstable.InlineTable && hasPrefix(key, e.key):
			for _, member := range slices.Backward(ed.entries) {
				if member.inline && member.scope == len(e.key) && hasPrefix(member.key, e.key) {
					return ed.splice(member.end, member.end, ", "+assignment(len(e.key)))
				}
			}
			return ed.splice(e.valueStart+1, e.valueStart+1, " "+assignment(len(e.key))+" ")
		}
	}

	if after, scope, ok := ed.neighbour(key); ok {
		line := ed.text[ed.lineStart(after.start):]
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		return ed.insertLines(ed.lineEnd(after.end), indent+assignment(scope))
	}
	switch {
	case len(key) == 1 && len(ed.entries) > 0:
		return ed.insertLines(ed.aboveComments(ed.entries[0].start), assignment(0), "")
	case len(key) == 1:
		return ed.insertLines(len(ed.text), assignment(0))
	case ed.text == "":
		return ed.insertLines(0, "["+joinKey(key[:2])+"]", assignment(2))
	}
	return ed.insertLines(len(ed.text), "", "["+joinKey(key[:2])+"]", assignment(2))
}

// neighbour returns the entry that a new key is best put after: the last of its
// closest relatives in a table that can hold it. scope is that table's depth.
func (ed editor) neighbour(key []string) (after entry, scope int, ok bool) {
	closest := min(len(key)-1, 2) // a preset's key needs a relative in that preset
	for _, e := range ed.entries {
		depth := e.scope
		if e.valueStart == 0 {
			depth = len(e.key) // a header
		}
		if e.inline || depth >= len(key) || !hasPrefix(key, e.key[:depth]) {
			continue
		}
		shared := 0
		for shared < min(len(key), len(e.key)) && key[shared] == e.key[shared] {
			shared++
		}
		if shared >= closest {
			after, scope, ok, closest = e, depth, true, shared
		}
	}
	return after, scope, ok
}

// aboveComments returns the start of the line at an offset, or of the comment
// lines that stand right above it and so belong to it.
func (ed editor) aboveComments(at int) int {
	at = ed.lineStart(at)
	for at > 0 && strings.HasPrefix(strings.TrimSpace(ed.text[ed.lineStart(at-1):at]), "#") {
		at = ed.lineStart(at - 1)
	}
	return at
}

func (ed editor) remove(key []string) string {
	// From the end, so that the offsets still to be used stay right.
	for _, e := range slices.Backward(ed.entries) {
		switch {
		case !hasPrefix(e.key, key):
		case e.inline && e.scope >= len(key): // it goes with the table around it
		case e.inline:
			ed.text = ed.removeMember(e)
		default:
			ed.text = ed.removeLine(e)
		}
	}
	return ed.text
}

func (ed editor) removeLine(e entry) string {
	start, end := ed.lineStart(e.start), ed.lineEnd(e.end)
	if i := strings.IndexByte(ed.text[e.end:end], '#'); i >= 0 {
		end = e.end + i
	} else if e.valueStart == 0 && start > 0 && strings.TrimSpace(ed.text[ed.lineStart(start-1):start]) == "" {
		start = ed.lineStart(start - 1) // the blank line above a header
	}
	return ed.splice(start, end, "")
}

// removeMember removes an entry of an inline table, with one comma.
func (ed editor) removeMember(e entry) string {
	if rest, ok := strings.CutPrefix(strings.TrimLeft(ed.text[e.end:], " \t\r\n"), ","); ok {
		return ed.text[:e.start] + strings.TrimLeft(rest, " \t")
	}
	before := strings.TrimRight(ed.text[:e.start], " \t")
	return strings.TrimSuffix(before, ",") + ed.text[e.end:]
}
