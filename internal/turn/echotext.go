package turn

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/vt"
)

const (
	// shortestRow is the least text that an editor puts in a row that it breaks itself.
	shortestRow = 16

	// searchBudget bounds the bytes that are searched for rows which are not where the
	// last one ended. A flood beside a long command would otherwise take their product.
	searchBudget = 32 << 20
)

// An echoText is the text that a line editor may be echoing. A nil one is none.
type echoText struct {
	command   string   // without white space
	lastLines []string // of each source, without white space
	keys      string   // the echoKey of each line, between newlines
	resumed   bool     // other text has come into the echo, so a row may hold only its rest
	next      int      // where in keys the last row was found, since rows come in order
	searched  int      // bytes

	ascii *echoText // of the same sources without their other characters, once it is needed
}

// newEchoText returns the echoText of some sources, the command first.
func newEchoText(sources []string) *echoText {
	if sources == nil {
		return nil
	}
	e := &echoText{command: squash(sources[0])}
	var keys strings.Builder
	for _, source := range sources {
		e.lastLines = append(e.lastLines, squash(lastLine(source)))
		for line := range strings.Lines(source) {
			keys.WriteString("\n" + echoKey(line))
		}
	}
	e.keys = keys.String() + "\n"
	return e
}

func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }

// prefix returns how many bytes at the start of a raw line are echo. Text from elsewhere
// is written at once, so it can only be what follows the editor's last move of the cursor.
func (e *echoText) prefix(line []byte) int {
	start, edited := 0, false
	var text []byte
	var offsets []int // in line, of each byte of text
	for i, token := range vt.Tokens(bytes.TrimRight(line, "\r\n")) {
		switch token.Kind {
		case vt.Text:
			text = append(text, token.Data...)
			for j := range token.Data {
				offsets = append(offsets, i+j)
			}
		case vt.Move, vt.RowMove:
			start, text, offsets, edited = i+len(token.Data), text[:0], offsets[:0], true
		default:
			edited = true
		}
	}
	if e.explains(string(text), edited || e.resumed || !bytes.HasSuffix(line, []byte("\n"))) {
		return len(line)
	}
	for _, last := range e.lastLines { // The other text follows the echo, on its row.
		if n := squashedPrefix(text, last); n == len(text) {
			return len(line)
		} else if n > 0 {
			return offsets[n]
		}
	}
	return start
}

// explains reports whether all of a row's text is echo. A plain, whole row must be a whole
// line; partial says that an editor was at work on this one, which may be any part of a line.
func (e *echoText) explains(text string, partial bool) bool {
	if e.explainsRow(text, partial) {
		return true
	}
	if octalByte().MatchString(text) { // Readline in the C locale, as in most containers, spells out letters too.
		if e.ascii == nil {
			e.ascii = &echoText{keys: strings.Map(onlyASCII, e.keys)}
		}
		return e.ascii.explainsLines(cutOctalByte().ReplaceAllString(text, "<"), partial)
	}
	return strings.Contains(text, "^J") && e.explainsLines(text, partial)
}

var (
	octalByte    = pattern(`\\[23][0-7]{2}`)
	cutOctalByte = pattern(`^<[0-7]{1,3}`) // at the start of a row that is scrolled sideways
)

func onlyASCII(r rune) rune {
	if r > unicode.MaxASCII {
		return -1
	}
	return r
}

// explainsLines is for a row that may hold several lines. With no terminfo, Readline shows a newline as ^J.
func (e *echoText) explainsLines(text string, partial bool) bool {
	for line := range strings.SplitSeq(text, "^J") {
		if !e.explainsRow(line, partial) {
			return false
		}
	}
	return true
}

func (e *echoText) explainsRow(text string, partial bool) bool {
	key := echoKey(text)
	row := strings.Trim(key, "<>.:") // Editors mark a row that is continued or cut off with these.
	switch {
	case blank(text), row == "" && (partial || strings.ContainsAny(key, "<>")):
		return true
	case key == "":
		return e.command == squash(text) || e.has("\n\n")
	}
	return e.has("\n"+key+"\n") || row != "" && (partial || len(row) >= shortestRow) && e.has(row)
}

func (e *echoText) has(key string) bool {
	near := e.keys[e.next:min(len(e.keys), e.next+2*len(key)+longestPrompt)]
	if i := strings.Index(near, key); i >= 0 {
		e.next += i
		return true
	}
	if e.searched += len(e.keys); e.searched > searchBudget {
		return false
	}
	i := strings.Index(e.keys, key)
	if i >= 0 {
		e.next = i
	}
	return i >= 0
}

// spelledOut matches the ways in which editors show a character that does not print.
var spelledOut = pattern(`<[0-9a-fA-F]{2,8}>|\^[@-_?]|\\[23][0-7]{2}`)

// echoKey returns the part of text that every editor echoes as it was typed.
func echoKey(text string) string {
	if strings.ContainsAny(text, `<^\`) {
		text = spelledOut().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if ' ' < r && r <= '~' || unicode.IsLetter(r) {
			return r
		}
		return -1
	}, text)
}

// squashedPrefix returns the length of the prefix of text that is want but for
// white space, or 0.
func squashedPrefix(text []byte, want string) int {
	for i, b := range text {
		switch {
		case want == "":
			return i
		case b == want[0]:
			want = want[1:]
		case b != ' ' && b != '\t':
			return 0
		}
	}
	if want != "" {
		return 0
	}
	return len(text)
}
