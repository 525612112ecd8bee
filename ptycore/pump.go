package ptycore

import (
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
)

const (
	// The pump's buffer starts small, because most sessions are idle, and grows
	// for one that fills it.
	firstReadSize = 2 << 10
	lastReadSize  = 32 << 10
)

// pump moves the terminal's output into the log until it ends. It only stores
// and scans, and waits for no reader.
func (s *Session) pump() {
	buffer := make([]byte, firstReadSize)
	for bursts := int64(0); ; {
		n, err := s.term.Read(buffer)
		if n > 0 {
			s.log.append(buffer[:n])
			s.recorder.output(s.log, s.scan(buffer[:n]))
		}
		if err != nil {
			s.recorder.output(s.log, s.end)
			return
		}
		if s.end/burstBytes > bursts { // Only this goroutine changes s.end.
			bursts++
			s.registry.floor.giveWay(s.id, bursts)
		}
		if n == len(buffer) && n < lastReadSize {
			buffer = make([]byte, 2*n)
		}
	}
}

// scan takes note of what output means, and returns how far it can be read.
func (s *Session) scan(output []byte) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.echo.Write(output)
	s.scanner.Scan(output, s.handle)
	s.end += int64(len(output))
	s.lastOutput = time.Now()
	s.onOutput.wake()
	return s.scanner.Whole()
}

func (s *Session) handle(event vt.Event) {
	span := turn.Span{From: event.Start, To: event.End}
	switch event.Kind {
	case vt.Mark:
		s.shell.Mark(event.Data, span)
		if s.shell.Phase > turn.Executing {
			s.endPainting(span.From) // A program that was killed does not leave its screen.
			s.hook.Remove()
			s.watchProgram()
		}
		if s.shell.Phase.AtPrompt() {
			s.onMark.wake()
		}
	case vt.PasteOn, vt.PasteOff:
		s.shell.Paste(event.Kind == vt.PasteOn, span)
	case vt.AltScreenOn:
		s.painting = &span.From
	case vt.AltScreenOff:
		s.endPainting(span.To)
	case vt.Query:
		s.ask(event)
	}
}

func (s *Session) endPainting(offset int64) {
	if s.painting != nil {
		s.painted.Add(turn.Span{From: *s.painting, To: offset})
		s.painting = nil
	}
}

// whole returns how far the log can be read: half a character or escape sequence
// is held back until the rest comes or the session ends. The caller holds s.mu.
func (s *Session) whole() int64 {
	if s.live() {
		return s.scanner.Whole()
	}
	return s.end
}
