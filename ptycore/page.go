package ptycore

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
)

// A limit bounds some text. A zero field is no bound.
type limit struct{ bytes, lines int }

var errTooMuch = errors.New("over the limit")

// A tally measures text against a limit.
type tally struct {
	limit           limit
	bytes, newlines int
	unfinished      bool // the last line has no newline
}

func (t *tally) add(text []byte) error {
	t.bytes += len(text)
	t.newlines += bytes.Count(text, []byte("\n"))
	t.unfinished = text[len(text)-1] != '\n'
	if t.limit.bytes > 0 && t.bytes > t.limit.bytes || t.limit.lines > 0 && t.lines() > t.limit.lines {
		return errTooMuch
	}
	return nil
}

func (t *tally) lines() int {
	if t.unfinished {
		return t.newlines + 1
	}
	return t.newlines
}

// collect returns the text of span, unless it is over the limit.
func (v view) collect(span turn.Span, bound limit) (text []byte, dropped int64, fits bool) {
	count := tally{limit: bound}
	dropped, err := v.render(span, func(piece []byte) error {
		text = append(text, piece...)
		return count.add(piece)
	})
	return text, dropped, err == nil
}

// head returns the start of span, as much as keeps within the limit, ending at a
// newline where it can. It is never empty, so that paging always gets on.
func (v view) head(span turn.Span, bound limit) turn.Span {
	log := v.session.log
	first := max(span.From, log.bounds().From)
	cut := func(n int64) (turn.Span, bool) {
		part := turn.Span{From: span.From, To: min(first+n, span.To)}
		if end, found := log.lastLineEnd(turn.Span{From: first, To: part.To}); found {
			return turn.Span{From: span.From, To: end}, true
		}
		if v.grep != nil && n < longestLine { // Half a line might not match.
			return turn.Span{From: span.From, To: log.nextLine(turn.Span{From: first, To: span.To})}, true
		}
		raw := log.peek(turn.Span{From: max(first, part.To-vt.MaxSequence), To: part.To})
		part.To -= int64(len(raw) - vt.WholePrefix(raw))
		return part, false
	}
	part := v.largest(span, bound, cut)
	for n := int64(1); part.To <= first && part.To < span.To; n += 1 + n/8 {
		if part, _ = cut(n); first+n >= span.To || n > vt.MaxSequence {
			part.To = min(first+n, span.To)
		}
	}
	return part
}

// tail returns the end of span, as much as keeps within the limit, starting at a
// line where it can.
func (v view) tail(span turn.Span, bound limit) turn.Span {
	return v.largest(span, bound, func(n int64) (turn.Span, bool) {
		part := turn.Span{From: span.To - n, To: span.To}
		if start := v.session.log.nextLine(turn.Span{From: part.From - 1, To: part.To}); n > 0 && start < part.To {
			return turn.Span{From: start, To: span.To}, true
		}
		return part, false
	})
}

// largest searches for a large part of span that keeps within the limit. How
// much text raw bytes make is known only by rendering them. cut gives a part of
// about n bytes, and says whether it was cut between lines.
func (v view) largest(span turn.Span, bound limit, cut func(n int64) (turn.Span, bool)) turn.Span {
	// Matching lines may be few and far between, so no whole line is searched again
	// once it is known to fit.
	var known turn.Span
	knownCount := tally{limit: bound}
	measure := func(part turn.Span) (tally, bool) {
		count := knownCount
		_, err := v.render(beyond(part, known), count.add)
		return count, err == nil
	}
	if _, fits := measure(span); fits {
		return span
	}
	best, _ := cut(0)
	low, high := int64(0), span.To-span.From // the most that fits, and the least that does not
	for n := int64(cmp.Or(bound.bytes, contextBytes)); high-low > 1; n = 2 * low {
		if n <= low || n >= high {
			n = (low + high) / 2
		}
		part, betweenLines := cut(n)
		count, fits := measure(part)
		if !fits {
			high = n
			continue
		}
		best, low = part, n
		if betweenLines && v.grep != nil {
			known, knownCount = part, count
		}
		if bound.bytes > 0 && count.bytes >= bound.bytes*3/4 || betweenLines && bound.lines > 0 && count.lines() == bound.lines {
			break
		}
	}
	return best
}

// beyond returns the rest of a part that begins or ends with known.
func beyond(part, known turn.Span) turn.Span {
	switch {
	case known.From == known.To:
	case part.From == known.From:
		part.From = min(known.To, part.To)
	default:
		part.To = max(known.From, part.From)
	}
	return part
}

// nextLine returns the offset after the first newline near the start of span,
// or else the end of span.
func (l *outputLog) nextLine(span turn.Span) int64 {
	for _, reach := range []int64{256, longestLine} {
		near := turn.Span{From: span.From, To: min(span.From+reach, span.To)}
		raw := l.peek(near)
		if i := bytes.IndexByte(raw, '\n'); i >= 0 {
			return near.To - int64(len(raw)-i-1)
		}
	}
	return span.To
}
