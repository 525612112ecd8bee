package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
)

// A Limit bounds some text. A zero field is no bound.
type Limit struct{ Bytes, Lines int }

var errTooMuch = errors.New("over the limit")

// A tally measures text against a limit.
type tally struct {
	limit           Limit
	bytes, newlines int
	unfinished      bool // the last line has no newline
}

func (t *tally) add(text []byte) error {
	t.bytes += len(text)
	t.newlines += bytes.Count(text, []byte("\n"))
	t.unfinished = text[len(text)-1] != '\n'
	if t.limit.Bytes > 0 && t.bytes > t.limit.Bytes || t.limit.Lines > 0 && t.lines() > t.limit.Lines {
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

// collect returns the text of span, or of as much as there is time for, unless that
// is over the limit.
func (v View) collect(ctx context.Context, span Span, bound Limit) (text []byte, result Result, fits bool) {
	count := tally{limit: bound}
	result, err := v.Render(ctx, span, func(piece []byte) error {
		text = append(text, piece...)
		return count.add(piece)
	})
	return text, result, err == nil
}

// HasText reports whether span has any text, or has lost some.
func (v View) HasText(span Span) bool {
	result, err := v.Render(context.Background(), span, func([]byte) error { return errTooMuch })
	return err != nil || result.Dropped > 0
}

// First returns the start of span, as much as keeps within the limit, ending at a
// newline where it can. It is never empty, so that paging always gets on.
func (v View) First(ctx context.Context, span Span, bound Limit) Span {
	log := v.Log
	first, betweenLines := max(span.From, v.start()), true
	cut := func(n int64) (Span, bool) {
		part := Span{From: span.From, To: min(first+n, span.To)}
		if end, found := log.LastLineEnd(Span{From: first, To: part.To}); found && betweenLines {
			return Span{From: span.From, To: end}, true
		}
		if v.Grep != nil && n < outlog.LongestLine { // Half a line might not match.
			return Span{From: span.From, To: log.NextLine(Span{From: first, To: span.To})}, true
		}
		raw := log.Read(nil, Span{From: max(first, part.To-vt.MaxSequence), To: part.To})
		part.To -= int64(len(raw) - vt.WholePrefix(raw))
		return part, false
	}
	part := v.largest(ctx, span, bound, cut)
	if betweenLines = !v.missesText(part, span); !betweenLines {
		part = v.largest(ctx, span, bound, cut)
	}
	for n := int64(1); part.To <= first && part.To < span.To; n += 1 + n/8 {
		if part, _ = cut(n); first+n >= span.To || n > vt.MaxSequence {
			part.To = min(first+n, span.To)
		}
	}
	return part
}

// Last returns the end of span, as much as keeps within the limit, starting at a
// line where it can.
func (v View) Last(ctx context.Context, span Span, bound Limit) Span {
	betweenLines := true
	cut := func(n int64) (Span, bool) {
		part := Span{From: span.To - n, To: span.To}
		if start := v.Log.NextLine(Span{From: part.From - 1, To: part.To}); betweenLines && n > 0 && start < part.To {
			return Span{From: start, To: span.To}, true
		}
		return part, false
	}
	part := v.largest(ctx, span, bound, cut)
	if betweenLines = !v.missesText(part, span); !betweenLines {
		part = v.largest(ctx, span, bound, cut)
	}
	return part
}

// missesText reports whether a part of span has only the prompt or echo beside a long line.
func (v View) missesText(part, span Span) bool {
	return v.Grep == nil && part != span && !v.HasText(part)
}

// largest searches for a large part of span that keeps within the limit. How
// much text raw bytes make is known only by rendering them. cut gives a part of
// about n bytes, and says whether it was cut between lines. Once ctx is done, only a
// part that is quick to render fits.
func (v View) largest(ctx context.Context, span Span, bound Limit, cut func(n int64) (Span, bool)) Span {
	// Matching lines may be few and far between, so no whole line is searched again
	// once it is known to fit.
	var known Span
	knownCount := tally{limit: bound}
	measure := func(part Span) (tally, bool) {
		count := knownCount
		rest := beyond(part, known)
		result, err := v.Render(ctx, rest, count.add)
		return count, err == nil && result.End == rest.To
	}
	if _, fits := measure(span); fits {
		return span
	}
	best, _ := cut(0)
	low, high := int64(0), span.To-span.From // the most that fits, and the least that does not
	for n := int64(cmp.Or(bound.Bytes, contextBytes)); high-low > 1 && (ctx.Err() == nil || low == 0); n = 2 * low {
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
		if betweenLines && v.Grep != nil {
			known, knownCount = part, count
		}
		if bound.Bytes > 0 && count.bytes >= bound.Bytes*3/4 || betweenLines && bound.Lines > 0 && count.lines() == bound.Lines {
			break
		}
	}
	return best
}

// beyond returns the rest of a part that begins or ends with known.
func beyond(part, known Span) Span {
	switch {
	case known.From == known.To:
	case part.From == known.From:
		part.From = min(known.To, part.To)
	default:
		part.To = max(known.From, part.From)
	}
	return part
}

// OffsetOf returns the offset from which span has yet to be read by one who has had the
// first n bytes of its text: that of the first line which they lack some of.
func (v View) OffsetOf(span Span, n int64) int64 {
	if n == 0 || v.start() > span.From { // After a loss the text is not what it was.
		return span.From
	}
	offset := span.To
	lines := lineSplitter{each: func(line []byte, start int64) error {
		if n -= int64(len(line)); n < 0 {
			offset = max(start, span.From)
			return errTooMuch
		}
		return nil
	}}
	if _, err := v.render(context.Background(), span, true, lines.write); err == nil {
		_ = lines.flush() // It has set offset if it fails.
	}
	return offset
}
