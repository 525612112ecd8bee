package ptycore

import (
	"io"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
)

// maxReaders bounds the named readers of one session.
const maxReaders = 1024

// A reader names a position in the log.
type reader struct {
	name    string
	replies bool
}

// replies is the reader that Send, Keys and Wait share.
var replies = reader{replies: true}

func (s *Session) position(r reader) int64 {
	s.reading.Lock()
	defer s.reading.Unlock()
	return s.readers[r]
}

// claim moves a reader over the span that choose picks from its position, so that
// each byte goes to one caller however many race.
func (s *Session) claim(r reader, choose func(from int64) turn.Span) (turn.Span, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	from, known := s.readers[r]
	if !known && !r.replies && len(s.readers) >= maxReaders {
		return turn.Span{}, fault.Errorf(ErrInvalid, "session %s has %d readers already; use one of those, or a cursor", s.id, maxReaders)
	}
	if s.readers == nil {
		s.readers = map[reader]int64{}
	}
	span := choose(from)
	s.readers[r] = span.To
	return span, nil
}

// unclaim gives back a span that could not be delivered.
func (s *Session) unclaim(r reader, span turn.Span) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.readers[r] == span.To {
		s.readers[r] = span.From
	}
}

// deliver runs produce, and sends what it emits to w, or else into the reply.
func (r *Reply) deliver(w io.Writer, produce func(emit func([]byte) error) error) error {
	var text strings.Builder
	if w == nil {
		w = &text
	}
	err := produce(func(piece []byte) error {
		_, err := w.Write(piece)
		return err
	})
	r.Output = text.String()
	return err
}
