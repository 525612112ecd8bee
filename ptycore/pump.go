package ptycore

import (
	"time"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
)

const (
	// The pump's buffer starts small, because most sessions are idle, and grows
	// for one that fills it.
	firstReadSize = 1 << 10
	lastReadSize  = 32 << 10
)

// pump moves the terminal's output into the log until it ends. It waits for no
// reader. Only a recording that falls behind holds it up, and a screen that has
// yet to draw what the log is about to drop.
func (s *Session) pump() {
	buffer := make([]byte, firstReadSize)
	for total, bursts := int64(0), int64(0); ; {
		n, err := s.term.Read(buffer)
		if n > 0 {
			s.filter.write(buffer[:n])
		}
		if err != nil {
			s.filter.flushed(nil)
			return
		}
		if total += int64(n); total/burstBytes > bursts {
			bursts++
			s.registry.throttle.pause(s.ID(), bursts)
		}
		if n == len(buffer) && n < lastReadSize {
			buffer = make([]byte, 2*n)
		}
	}
}

func (s *Session) takeOutput(output []byte) {
	s.log.Append(output)
	news := s.track(output)
	if news.Hooked {
		s.hook.noteLoaded()
	}
	if news.Query {
		go s.contain(s.answerQueries)
	}
	s.tracker.output.Wake()
	if news.Prompt {
		s.tracker.prompt.Wake()
	}
	s.recorder.keepUp(s.life.ending)
}

func (s *Session) track(output []byte) (news turn.News) {
	s.tracker.feeding.Lock()
	defer s.tracker.feeding.Unlock()
	s.tracker.update(func(t *turn.Tracker) { news = t.Output(output, time.Now()) })
	s.recorder.output(output, news.Whole)
	return news
}

// answerQueries runs beside the pump, which must not wait for a program to take
// its input. It returns when no query is left.
func (s *Session) answerQueries() {
	for answered := false; ; answered = true {
		var query turn.Query
		var ok bool
		s.tracker.update(func(t *turn.Tracker) { query, ok = t.NextQuery(answered) })
		if !ok {
			return
		}
		if answer := s.answer(query); answer != nil {
			_, _ = s.write(s.life.ending, answer) // It fails only when the session is ending.
		}
	}
}

func (s *Session) answer(query turn.Query) []byte {
	if query.Hook != "" {
		return []byte(hook.Typed{Nonce: query.Hook}.Script(query.Shell, s.hook.env))
	}
	var cursor vt.Cursor
	if vt.NeedsScreen(query.Sequence) {
		cursor, _ = s.screen.Cursor(s.life.ending, query.Offset) // It fails only when the session is ending.
	}
	return vt.Answer(query.Sequence, query.Size, query.Modes, cursor)
}
