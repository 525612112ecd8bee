package vt

import "bytes"

// An EventKind says what a [Scanner] has found.
type EventKind uint8

// The kinds of event.
const (
	Mark          EventKind = iota + 1 // OSC 133; Data is what follows "133;"
	PasteOn                            // every request for bracketed paste
	PasteOff                           // every request to end it
	AltScreenOn                        // a change to the alternate screen
	AltScreenOff                       // a change back
	ProgramStatus                      // OSC 7501; Data is what follows "7501;"
	Query                              // a question for the terminal; see [Answer]
)

// An Event is an escape sequence that matters to a session.
type Event struct {
	Kind       EventKind
	Start, End int64  // offsets in the stream
	Data       []byte // the sequence, except for a Mark or a ProgramStatus; valid only during emit
}

// A Scanner watches a terminal's output for marks, modes and queries. The zero
// value is at the start of a stream.
type Scanner struct {
	joiner joiner
	whole  int64
	modes  Modes
}

// Scan reads the next bytes of the stream and calls emit for each event. How
// the stream is split between calls makes no difference.
func (s *Scanner) Scan(p []byte, emit func(Event)) {
	s.joiner.feed(p, func(p []byte) int {
		n := s.scan(p, emit)
		s.whole += int64(n)
		return n
	})
}

// Whole returns the offset up to which the stream has no half character or
// half escape sequence. It is less than [MaxSequence] behind.
func (s *Scanner) Whole() int64 { return s.whole }

// Modes returns the current modes; during emit, those just after the event.
func (s *Scanner) Modes() Modes { return s.modes }

func (s *Scanner) scan(p []byte, emit func(Event)) int {
	for i := 0; ; {
		skip := nextSequence(p[i:])
		if skip < 0 {
			return wholeRunes(p)
		}
		i += skip
		f, n := measure(p[i:])
		if f == unfinished {
			return i
		}
		if f != csi || p[i+n-1] != 'm' || p[i+2] == '?' { // nearly all are colours
			start := s.whole + int64(i)
			s.inspect(f, Event{Start: start, End: start + int64(n), Data: p[i : i+n]}, emit)
		}
		i += n
	}
}

func (s *Scanner) inspect(f form, e Event, emit func(Event)) {
	report := func(kind EventKind) {
		e.Kind = kind
		emit(e)
	}
	wasAlt := s.modes.AltScreen
	if isQuery(f, e.Data) {
		report(Query)
	}
	switch {
	case f == osc:
		var number []byte
		switch number, e.Data, _ = bytes.Cut(payload(e.Data), []byte(";")); string(number) {
		case "133":
			report(Mark)
		case programStatus:
			report(ProgramStatus)
		}
	case f == short && e.Data[1] == 'c':
		s.modes = Modes{}
	case f == short && (e.Data[1] == '=' || e.Data[1] == '>'):
		s.modes.AppKeypad = e.Data[1] == '='
	case f == csi && e.Data[len(e.Data)-1] >= 'h':
		if pasteNamed := s.setModes(parseCommand(e.Data)); pasteNamed && s.modes.BracketedPaste {
			report(PasteOn)
		} else if pasteNamed {
			report(PasteOff)
		}
	}
	if s.modes.AltScreen && !wasAlt {
		report(AltScreenOn)
	} else if wasAlt && !s.modes.AltScreen {
		report(AltScreenOff)
	}
}

func (s *Scanner) setModes(c command) (pasteNamed bool) {
	switch {
	case c.middle == ' ' && c.final == 'q':
		s.modes.CursorShape = c.params[0]
	case c.middle == '!' && c.final == 'p': // soft reset
		s.modes.AppCursor, s.modes.AppKeypad, s.modes.CursorHidden = false, false, false
	}
	modes, on := c.privateModes()
	for _, mode := range modes {
		s.modes.set(mode, on)
		pasteNamed = pasteNamed || mode == modePaste
	}
	return pasteNamed
}
