package vt

import (
	"bytes"
	"iter"
	"strings"
)

// A TokenKind says what a [Token] does on a terminal.
type TokenKind uint8

// The kinds of token.
const (
	Text    TokenKind = iota // characters and tabs
	Move                     // moves the cursor from where it is
	RowMove                  // moves the cursor to a numbered row
	Paste                    // is a bracket of a paste, in input
	Report                   // is a terminal's report of the focus, the mouse or a query's answer, in input
	Other                    // any other control character or sequence
)

// A Token is a stretch of text, one control character or one escape sequence.
type Token struct {
	Kind TokenKind
	Data []byte
}

// Tokens yields the tokens of a terminal's output or input, each with its index in p.
func Tokens(p []byte) iter.Seq2[int, Token] {
	return func(yield func(int, Token) bool) {
		for i := 0; i < len(p); {
			kind, n := nextToken(p[i:])
			if !yield(i, Token{kind, p[i : i+n]}) {
				return
			}
			i += n
		}
	}
}

func nextToken(p []byte) (kind TokenKind, n int) {
	for n < len(p) && (p[n] >= ' ' && p[n] != del || p[n] == '\t') {
		n++
	}
	switch {
	case n > 0:
		return Text, n
	case p[0] == '\r', p[0] == '\n', p[0] == '\b':
		return Move, 1
	case p[0] != esc:
		return Other, 1
	}
	f, n := measure(p)
	if f == unfinished {
		return Other, len(p)
	}
	return sequenceKind(f, p[:n]), n
}

func sequenceKind(f form, seq []byte) TokenKind {
	finalIn := func(finals string) bool { return strings.IndexByte(finals, seq[len(seq)-1]) >= 0 }
	switch {
	case f == osc, f == dcs:
		return Report
	case f == short && len(seq) == 2 && finalIn("8DEM"):
		return Move
	case f != csi:
		return Other
	case string(seq) == PasteStart, string(seq) == PasteEnd:
		return Paste
	case len(seq) == 3 && finalIn("IO"), seq[2] == '<' && finalIn("Mm"), finalIn("Rcnty"):
		return Report
	case finalIn("Hdf"):
		return RowMove
	case finalIn("ABCDEFG`ae"), string(seq) == "\x1b[u":
		return Move
	}
	return Other
}

// MovesToRow reports whether output moves the cursor to a numbered row.
func MovesToRow(p []byte) bool {
	for {
		i := bytes.IndexByte(p, esc)
		if i < 0 {
			return false
		}
		kind, n := nextToken(p[i:])
		if kind == RowMove {
			return true
		}
		p = p[i+n:]
	}
}

// The brackets around a paste, for a program that has asked for them.
const (
	PasteStart = "\x1b[200~"
	PasteEnd   = "\x1b[201~"
)

// Bracket makes text a bracketed paste, which nothing in the text can end early.
func Bracket(text string) string {
	if text == "" {
		return ""
	}
	return PasteStart + strings.ReplaceAll(text, PasteEnd, PasteEnd[:3]+PasteEnd+PasteStart+PasteEnd[3:]) + PasteEnd
}
