package turn

import (
	"bytes"
	"slices"
)

const (
	// longestPrompt bounds how far output is searched for either end of a prompt.
	longestPrompt = 4 << 10

	// windowSlack is how much a window outgrows its need, so that a flood does not
	// move it at every read.
	windowSlack = 16 << 10
)

// A window is the end of the output, which is all that a Tracker reads again.
type window struct {
	start int64
	data  []byte
}

func (w *window) end() int64 { return w.start + int64(len(w.data)) }

// get returns as much of span as the window holds. Whatever is missing is missing
// from the front.
func (w *window) get(span Span) []byte {
	from, to := max(span.From, w.start), min(span.To, w.end())
	if from >= to {
		return nil
	}
	return w.data[from-w.start : to-w.start]
}

// lineStart returns where the line that ends at offset begins.
func (w *window) lineStart(offset int64) int64 {
	line := w.get(Span{offset - longestPrompt, offset})
	return offset - int64(len(line)-bytes.LastIndexByte(line, '\n')-1)
}

// lineEnd returns the offset after the first newline of span.
func (w *window) lineEnd(span Span) (offset int64, found bool) {
	i := bytes.IndexByte(w.get(span), '\n')
	return max(span.From, w.start) + int64(i) + 1, i >= 0
}

// forget lets go of what lies before offset.
func (w *window) forget(offset int64) {
	excess := offset - w.start
	if excess < windowSlack {
		return
	}
	w.start, w.data = offset, w.data[:copy(w.data, w.data[excess:])]
	if cap(w.data) > len(w.data)+8*windowSlack {
		w.data = slices.Clone(w.data)
	}
}
