package turn

import (
	"slices"
	"sort"
)

// A Span is the output from one offset up to another.
type Span struct{ From, To int64 }

// Empty reports whether the span holds no output.
func (s Span) Empty() bool { return s.From >= s.To }

// Spans is a set of offsets. The zero value is empty.
type Spans struct {
	sorted []Span // neither overlapping nor touching
}

// Add puts the offsets of a span into the set.
func (s *Spans) Add(span Span) {
	if span.Empty() {
		return
	}
	first := sort.Search(len(s.sorted), func(i int) bool { return s.sorted[i].To >= span.From })
	last := first
	for ; last < len(s.sorted) && s.sorted[last].From <= span.To; last++ {
		span = Span{min(span.From, s.sorted[last].From), max(span.To, s.sorted[last].To)}
	}
	s.sorted = slices.Replace(s.sorted, first, last, span)
}

// Remove takes the offsets of a span out of the set.
func (s *Spans) Remove(span Span) {
	if span.Empty() {
		return
	}
	first := sort.Search(len(s.sorted), func(i int) bool { return s.sorted[i].To > span.From })
	last := sort.Search(len(s.sorted), func(i int) bool { return s.sorted[i].From >= span.To })
	if first == last {
		return
	}
	left := slices.DeleteFunc([]Span{{s.sorted[first].From, span.From}, {span.To, s.sorted[last-1].To}}, Span.Empty)
	s.sorted = slices.Replace(s.sorted, first, last, left...)
}

// All returns the set as sorted spans. It is valid until the set changes.
func (s *Spans) All() []Span { return s.sorted }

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
