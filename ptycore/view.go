package ptycore

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/internal/wine"
)

const (
	// chunkBytes is how much of the log is rendered at a time.
	chunkBytes = 64 << 10

	// contextBytes is how much output before a span is replayed, for the lines
	// that the span goes back to redraw.
	contextBytes = 8 << 10

	// longestLine is the length at which grep and paging give up on finding a
	// line's end.
	longestLine = 256 << 10
)

type viewKind int

const (
	transcriptView viewKind = iota // text, with prompts and commands
	replyView                      // text, without them
	rawView                        // the bytes as they came
)

// A view is one way to read a session's log.
type view struct {
	session *Session
	kind    viewKind
	grep    *regexp.Regexp // if set, only the lines that match
}

func (s *Session) view(kind viewKind) view { return view{session: s, kind: kind} }

// render streams span to emit, and returns how much of it had left the log.
func (v view) render(span turn.Span, emit func([]byte) error) (dropped int64, err error) {
	if v.grep != nil {
		lines := lineFilter{pattern: v.grep, emit: emit}
		v.grep = nil
		if dropped, err = v.render(span, lines.write); err != nil {
			return dropped, err
		}
		return dropped, lines.flush()
	}
	if v.kind == rawView {
		return v.session.log.stream(span, emit)
	}

	// Bytes that left the log count as dropped whether or not they would have shown.
	dropped = min(max(0, v.session.log.bounds().From-span.From), span.To-span.From)
	span.From += dropped
	for _, part := range v.parts(turn.Span{From: span.From - contextBytes, To: span.To}) {
		if part.To > span.From {
			lost, err := v.renderPart(part, max(part.From, span.From), emit)
			if dropped += lost; err != nil {
				return dropped, err
			}
		}
	}
	return dropped, nil
}

// parts returns the stretches of span that the view shows.
func (v view) parts(span turn.Span) []turn.Span {
	s := v.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.painting != nil {
		span.To = min(span.To, *s.painting)
	}
	parts := s.painted.Outside(span)
	if v.kind != replyView {
		return parts
	}
	var shown []turn.Span
	for _, part := range parts {
		shown = append(shown, s.drawn.Outside(part)...)
	}
	return shown
}

// renderPart emits the text of a part from an offset on. What lies before that
// has been read, and comes again only where it is redrawn.
func (v view) renderPart(part turn.Span, from int64, emit func([]byte) error) (dropped int64, err error) {
	s := v.session
	s.mu.Lock()
	text := s.newTextView()
	s.mu.Unlock()
	context := s.log.peek(turn.Span{From: part.From, To: from})
	text.Write(context)
	text.Take()

	severed := len(context) == 0 && from > 0 // A loss may have taken half a character.
	dropped, err = s.log.stream(turn.Span{From: from, To: part.To}, func(raw []byte) error {
		for i := 0; severed && i < utf8.UTFMax-1 && len(raw) > 0 && !utf8.RuneStart(raw[0]); i++ {
			raw = raw[1:]
		}
		severed = false
		text.Write(raw)
		return emitSome(emit, text.Settled())
	})
	if err != nil {
		return dropped, err
	}
	return dropped, emitSome(emit, text.Take())
}

// newTextView returns a text view that fits the terminal. The caller holds s.mu.
func (s *Session) newTextView() *vt.TextView {
	text := vt.NewTextView(s.size)
	text.HardWraps = s.pid != 0 && wine.Running()
	return text
}

func emitSome(emit func([]byte) error, text []byte) error {
	if len(text) == 0 {
		return nil
	}
	return emit(text)
}

// stream passes span to emit in chunks, and returns how much of it was dropped.
func (l *outputLog) stream(span turn.Span, emit func([]byte) error) (dropped int64, err error) {
	var chunk []byte
	for span.From < span.To && err == nil {
		to := min(max(span.From, l.bounds().From)+chunkBytes, span.To)
		chunk = l.read(chunk, turn.Span{From: span.From, To: to})
		dropped += to - span.From - int64(len(chunk))
		span.From = to
		err = emitSome(emit, chunk)
	}
	return dropped, err
}

// lastLineEnd returns the offset after the last newline near the end of span,
// or else the start of span.
func (l *outputLog) lastLineEnd(span turn.Span) (offset int64, found bool) {
	for _, reach := range []int64{256, longestLine} {
		raw := l.peek(turn.Span{From: max(span.From, span.To-reach), To: span.To})
		if i := bytes.LastIndexByte(raw, '\n'); i >= 0 {
			return span.To - int64(len(raw)-i-1), true
		}
	}
	return span.From, false
}

// A lineFilter passes on the lines that match.
type lineFilter struct {
	pattern *regexp.Regexp
	emit    func([]byte) error
	line    []byte
}

func (f *lineFilter) write(text []byte) error {
	var matches []byte
	for line := range bytes.Lines(text) {
		f.line = append(f.line, line...)
		if line[len(line)-1] == '\n' || len(f.line) >= longestLine {
			matches = f.take(matches)
		}
	}
	return emitSome(f.emit, matches)
}

func (f *lineFilter) flush() error { return emitSome(f.emit, f.take(nil)) }

func (f *lineFilter) take(matches []byte) []byte {
	if f.pattern.Match(bytes.TrimRight(f.line, "\r\n")) {
		matches = append(matches, f.line...)
	}
	f.line = f.line[:0]
	return matches
}
