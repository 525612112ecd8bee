package turn

import (
	"slices"
	"sort"
)

// maxSpans bounds the memory of a Spans, at some thousands of commands. Beyond
// it the oldest are forgotten.
const maxSpans = 1 << 14

// A Span is the output from one offset up to another.
type Span struct{ From, To int64 }

// Spans is a set of offsets. The zero value is empty.
type Spans struct {
	sorted []Span // neither overlapping nor touching
}

// Add puts the offsets of a span into the set.
func (s *Spans) Add(span Span) {
	if span.From >= span.To {
		return
	}
	first := sort.Search(len(s.sorted), func(i int) bool { return s.sorted[i].To >= span.From })
	last := first
	for ; last < len(s.sorted) && s.sorted[last].From <= span.To; last++ {
		span = Span{min(span.From, s.sorted[last].From), max(span.To, s.sorted[last].To)}
	}
	s.sorted = slices.Replace(s.sorted, first, last, span)
	if len(s.sorted) > maxSpans {
		s.sorted = slices.Delete(s.sorted, 0, maxSpans/2)
	}
}

// Outside returns, in order, the parts of span that are not in the set.
func (s *Spans) Outside(span Span) []Span {
	var parts []Span
	first := sort.Search(len(s.sorted), func(i int) bool { return s.sorted[i].To > span.From })
	for _, inside := range s.sorted[first:] {
		if inside.From >= span.To {
			break
		}
		if inside.From > span.From {
			parts = append(parts, Span{span.From, inside.From})
		}
		span.From = inside.To
	}
	if span.From < span.To {
		parts = append(parts, span)
	}
	return parts
}
