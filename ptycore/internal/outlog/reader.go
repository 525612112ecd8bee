package outlog

import (
	"slices"
	"sync"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// A Reader knows which output has been given out, so that each byte goes to one
// caller however many race. That is mostly all up to a position, but a caller may
// leave a span to another, or give one back. The zero value has read nothing.
type Reader struct {
	mu   sync.Mutex
	read turn.Spans
}

// Position returns the offset of the first byte that is unread.
func (r *Reader) Position() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if all := r.read.All(); len(all) > 0 && all[0].From == 0 {
		return all[0].To
	}
	return 0
}

// Unread returns, in order, the unread spans before end that are not in except.
func (r *Reader) Unread(end int64, except *turn.Spans) []Span {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unread(end, except)
}

func (r *Reader) unread(end int64, except *turn.Spans) (spans []Span) {
	for _, span := range r.read.Outside(Span{To: end}) {
		spans = append(spans, except.Outside(span)...)
	}
	return spans
}

// Claim is Unread, and counts those spans as read.
func (r *Reader) Claim(end int64, except *turn.Spans) []Span {
	r.mu.Lock()
	defer r.mu.Unlock()
	spans := r.unread(end, except)
	for _, span := range spans {
		r.read.Add(span)
	}
	return spans
}

// ClaimExactly counts spans as read, unless another caller has had some of them.
func (r *Reader) ClaimExactly(spans []Span) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, span := range spans {
		if !slices.Equal(r.read.Outside(span), []Span{span}) {
			return false
		}
	}
	for _, span := range spans {
		r.read.Add(span)
	}
	return true
}

// GiveBack counts what spans hold from an offset on as unread again.
func (r *Reader) GiveBack(spans []Span, from int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, span := range spans {
		r.read.Remove(Span{From: max(span.From, from), To: span.To})
	}
}
