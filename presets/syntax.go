package presets

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const windowsPathHint = `a backslash in double quotes starts an escape; put a Windows path in single quotes, as in 'C:\tools'`

// A value is a TOML value, as far as a config has use for it.
type value struct {
	kind  unstable.Kind
	text  string  // a string's content, or another scalar as written
	items []value // of an array
}

// An entry is a table header or an assignment, with its place in the text.
type entry struct {
	key        []string // in full, from the top of the document
	value      value    // of kind Table for a header
	scope      int      // how many parts of key come from the tables around it
	inline     bool     // it sits in an inline table
	start, end int
	valueStart int
}

func (e entry) isTable() bool {
	return e.value.kind == unstable.Table || e.value.kind == unstable.InlineTable
}

// parse lists a document's entries in order. An inline table is followed by
// the entries inside it.
func parse(text string) ([]entry, *ConfigError) {
	// The parser below checks only syntax; decoding also finds repeated keys.
	if err := toml.Unmarshal([]byte(text), new(any)); err != nil {
		return nil, syntaxProblem(text, err)
	}
	var (
		parser  unstable.Parser
		entries []entry
		table   []string
	)
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			entries = appendAssignment(entries, text, node, table, false)
			continue
		}
		header := entryForKey(node, nil)
		header.value.kind = node.Kind
		table = header.key
		entries = append(entries, header)
	}
	return entries, nil
}

// entryForKey returns an entry that spans the node's key.
func entryForKey(node *unstable.Node, table []string) entry {
	e := entry{key: append([]string(nil), table...), scope: len(table)}
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		if len(e.key) == e.scope {
			e.start = int(part.Raw.Offset)
		}
		e.key = append(e.key, string(part.Data))
		e.end = int(part.Raw.Offset + part.Raw.Length)
	}
	return e
}

func appendAssignment(entries []entry, text string, node *unstable.Node, table []string, inline bool) []entry {
	e := entryForKey(node, table)
	e.valueStart = len(text) - len(strings.TrimLeft(text[e.end:], " \t="))
	e.end = int(node.Raw.Offset + node.Raw.Length)
	e.value, e.inline = valueOf(node.Value()), inline
	entries = append(entries, e)
	if e.value.kind == unstable.InlineTable {
		for members := node.Value().Children(); members.Next(); {
			entries = appendAssignment(entries, text, members.Node(), e.key, true)
		}
	}
	return entries
}

func valueOf(node *unstable.Node) value {
	v := value{kind: node.Kind, text: string(node.Data)}
	if node.Kind == unstable.Array {
		for items := node.Children(); items.Next(); {
			v.items = append(v.items, valueOf(items.Node()))
		}
	}
	return v
}

// comments returns those in and after a header or an assignment.
func comments(statement string) (found []string) {
	var collect func(*unstable.Node)
	collect = func(node *unstable.Node) {
		for ; node.Valid(); node = node.Next() {
			if node.Kind == unstable.Comment {
				found = append(found, string(node.Data))
			}
			collect(node.Child())
		}
	}
	parser := unstable.Parser{KeepComments: true}
	for parser.Reset([]byte(statement)); parser.NextExpression(); {
		collect(parser.Expression())
	}
	return found
}

// syntaxProblem adds the likely fix to the parser's error.
func syntaxProblem(text string, err error) *ConfigError {
	p := &ConfigError{Message: strings.TrimPrefix(err.Error(), "toml: ")}
	line := ""
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		p.Line, _ = decodeErr.Position()
		if lines := strings.Split(text, "\n"); p.Line <= len(lines) {
			line = lines[p.Line-1]
		}
	}
	key, rest, assigns := strings.Cut(line, "=")
	if rest = strings.TrimSpace(rest); assigns {
		p.Key = strings.TrimSpace(key)
	}
	switch {
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		p.Message = "the file is not UTF-8; save it as UTF-8"
	case strings.Contains(strings.TrimSuffix(line, "\r"), "\r"):
		p.Key, p.Message = "", "lines end in a bare CR; save the file with LF or CRLF line ends"
	case strings.Contains(p.Message, "already"):
		p.Message += "; keep only one"
	case strings.Contains(rest, `"`) && strings.Contains(rest, `\`):
		p.Message += "; " + windowsPathHint
	case strings.ContainsAny(line, "“”‘’＂＝，［］【】＃\u00a0\u3000"):
		p.Message = "the line has curly quotes, or full-width or no-break characters; type plain ones"
	case strings.Contains(p.Message, "key") && strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII }):
		p.Message = `a name that is not ASCII needs quotes, as in [presets."工作"]`
	case assigns && (rest == "" || rest[0] == '#'):
		p.Message = "the value is missing; give one, or remove the line"
	case strings.EqualFold(rest, "true") || strings.EqualFold(rest, "false"):
		p.Message += "; write " + strings.ToLower(rest) + " in lower case"
	case rest != "" && !strings.ContainsAny(rest[:1], `"'[{`):
		p.Message += "; text needs quotes, as in " + p.Key + " = " + quote(rest)
	case !assigns:
		p.Message += "; a line is key = value, [presets.NAME] or # a comment"
	}
	return p
}

// splitKey reads a dotted key such as presets."my shell".cwd.
func splitKey(key string) ([]string, bool) {
	if !strings.ContainsAny(key, `"'`) {
		parts := strings.Split(key, ".")
		return parts, key != ""
	}
	entries, problem := parse(key + " = 0")
	if problem != nil || len(entries) != 1 {
		return nil, false
	}
	return entries[0].key, true
}

func joinKey(key []string) string {
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = part
		if part == "" || strings.ContainsFunc(part, needsQuotes) {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, ".")
}

func needsQuotes(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
}

// quote writes a TOML string, in single quotes where that spares escapes.
func quote(s string) string {
	if strings.ContainsAny(s, `\"`) && !strings.Contains(s, "'") && !strings.ContainsFunc(s, unicode.IsControl) {
		return "'" + s + "'"
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// String writes the value as TOML.
func (v value) String() string {
	switch v.kind {
	case unstable.String:
		return quote(v.text)
	case unstable.Array:
		items := make([]string, len(v.items))
		for i, item := range v.items {
			items[i] = item.String()
		}
		return "[" + strings.Join(items, ", ") + "]"
	case unstable.Table, unstable.InlineTable:
		return "a table"
	case unstable.ArrayTable:
		return "double brackets"
	default:
		return v.text
	}
}
