package presets

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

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

// indent returns the blanks that begin the line at an offset.
func (ed editor) indent(at int) string {
	line := ed.text[ed.lineStart(at):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// commentsIn returns the comments inside an entry's value, as text to put where
// the entry starts.
func (ed editor) commentsIn(e entry) string {
	var lines strings.Builder
	for _, comment := range comments(ed.text[e.start:e.end]) {
		lines.WriteString(comment + ed.newline() + ed.indent(e.start))
	}
	return lines.String()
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
			return ed.splice(e.start, e.end, ed.commentsIn(e)+ed.text[e.start:e.valueStart]+value)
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
		return ed.insertLines(ed.lineEnd(after.end), ed.indent(after.start)+assignment(scope))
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
	var kept strings.Builder
	for _, comment := range comments(ed.text[start:end]) {
		kept.WriteString(ed.indent(start) + comment + ed.newline())
	}
	if kept.Len() == 0 && e.valueStart == 0 && start > 0 && strings.TrimSpace(ed.text[ed.lineStart(start-1):start]) == "" {
		start = ed.lineStart(start - 1) // the blank line above a header
	}
	return ed.splice(start, end, kept.String())
}

// removeMember removes an entry of an inline table, with one comma.
func (ed editor) removeMember(e entry) string {
	if rest, ok := strings.CutPrefix(strings.TrimLeft(ed.text[e.end:], " \t\r\n"), ","); ok {
		return ed.text[:e.start] + ed.commentsIn(e) + strings.TrimLeft(rest, " \t")
	}
	before := strings.TrimRight(ed.text[:e.start], " \t")
	return strings.TrimSuffix(before, ",") + ed.commentsIn(e) + ed.text[e.end:]
}
