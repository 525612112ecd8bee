package render

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxLiterals bounds the passes over a text.
const maxLiterals = 32

// A prefilter finds the places where a pattern may match, by literals of which every match has
// one. Package regexp does that only for a prefix, and otherwise reads some 30 MB a second.
type prefilter struct {
	pattern  *regexp.Regexp
	literals [][]byte // none if any place may match
	folds    bool     // they are in lower case, and stand for either
	inLine   bool     // a match depends on one line alone

	text    []byte
	lowered []byte
	found   []int // for each literal, where it next occurs, as far as is known
}

func newPrefilter(pattern *regexp.Regexp) *prefilter {
	f := &prefilter{pattern: pattern}
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil { // It is POSIX syntax.
		return f
	}
	f.folds = has(tree, func(re *syntax.Regexp) bool { return re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase != 0 })
	f.inLine = !has(tree, looksPastLine)
	for _, literal := range required(tree) {
		if f.folds {
			literal = lowerASCII(nil, literal)
		}
		f.literals = append(f.literals, literal)
	}
	return f
}

func has(re *syntax.Regexp, is func(*syntax.Regexp) bool) bool {
	return is(re) || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return has(sub, is) })
}

func looksPastLine(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, '\n')
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			if bounds[0] <= '\n' && '\n' <= bounds[1] {
				return true
			}
		}
		return false
	default:
		return re.Op == syntax.OpAnyChar || re.Op == syntax.OpBeginText || re.Op == syntax.OpEndText
	}
}

// required returns literals of which every match has one, or none if there are no such.
func required(re *syntax.Regexp) (literals [][]byte) {
	switch re.Op {
	case syntax.OpLiteral:
		if run := longestExactRun(re); len(run) > 0 {
			return [][]byte{run}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		if re.Op != syntax.OpRepeat || re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if candidate := required(sub); shortest(candidate) > shortest(literals) {
				literals = candidate
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			branch := required(sub)
			if literals = append(literals, branch...); branch == nil || len(literals) > maxLiterals {
				return nil
			}
		}
	default:
	}
	return literals
}

func shortest(literals [][]byte) int {
	if literals == nil {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b []byte) int { return len(a) - len(b) }))
}

// longestExactRun returns the part of a literal that can be found by its bytes, if need be after lowerASCII.
// U+FFFD cannot, since it stands for any bad byte, nor a letter with another case outside ASCII, as k has.
func longestExactRun(literal *syntax.Regexp) (longest []byte) {
	var run []byte
	for _, r := range literal.Rune {
		other := unicode.SimpleFold(r)
		exact := literal.Flags&syntax.FoldCase == 0 || other == r || max(r, other) < utf8.RuneSelf && unicode.SimpleFold(other) == r
		if run = utf8.AppendRune(run, r); !exact || r == utf8.RuneError {
			run = nil
		}
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

func lowerASCII(buffer, text []byte) []byte {
	buffer = append(buffer[:0], text...)
	for i, b := range buffer {
		if b-'A' < 26 {
			buffer[i] = b + 'a' - 'A'
		}
	}
	return buffer
}

// reset begins on another text.
func (f *prefilter) reset(text []byte) {
	if f.text, f.found = text, f.found[:0]; f.folds && f.literals != nil {
		f.lowered = lowerASCII(f.lowered, text)
		f.text = f.lowered
	}
	for range f.literals {
		f.found = append(f.found, -1)
	}
}

// next returns the first place from an index on where the text may match, or else its length.
func (f *prefilter) next(from int) int {
	if f.literals == nil {
		return from
	}
	for i, literal := range f.literals {
		if f.found[i] >= from {
			continue
		}
		if f.found[i] = len(f.text); from < len(f.text) {
			if n := bytes.Index(f.text[from:], literal); n >= 0 {
				f.found[i] = from + n
			}
		}
	}
	return slices.Min(f.found)
}

// match is the pattern's Match.
func (f *prefilter) match(text []byte) bool {
	f.reset(text)
	if f.literals == nil || !f.inLine {
		return (f.literals == nil || f.next(0) < len(text)) && f.pattern.Match(text)
	}
	for at := f.next(0); at < len(text); {
		start := bytes.LastIndexByte(text[:at], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], []byte("\n"))
		if f.pattern.Match(line) {
			return true
		}
		at = f.next(start + len(line))
	}
	return false
}
