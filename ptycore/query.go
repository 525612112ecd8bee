package ptycore

import (
	"bytes"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// maxQueries bounds the unanswered queries of a program that reads no answers.
const maxQueries = 512

// A query is a question that the program asked of its terminal.
type query struct {
	sequence  []byte
	offset    int64
	modes     vt.Modes
	byCommand bool // rather than by the shell, or a program that is none
	commands  int  // how many had ended before it
}

// ask queues a query. The caller holds s.mu.
func (s *Session) ask(event vt.Event) {
	if len(s.queries) == 0 {
		go s.answerQueries()
	}
	if len(s.queries) < maxQueries {
		s.queries = append(s.queries, query{
			sequence: bytes.Clone(event.Data), offset: event.End, modes: s.scanner.Modes(),
			byCommand: s.shell.Phase == turn.Executing, commands: s.shell.Commands,
		})
	}
}

// answerQueries runs beside the pump, which must not wait for a program to take
// its input. It returns when no query is left.
func (s *Session) answerQueries() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queries) > 0 {
		// The answer to a command that has ended would land in the shell's line.
		if q := s.queries[0]; !q.byCommand || q.commands == s.shell.Commands {
			s.input.answered = s.input.answered || q.byCommand
			size := s.size
			s.mu.Unlock()
			s.answer(q, size)
			s.mu.Lock()
		}
		s.queries = s.queries[1:]
	}
}

func (s *Session) answer(q query, size spawn.Size) {
	var cursor vt.Cursor
	if vt.NeedsScreen(q.sequence) {
		cursor = s.screen.cursorAt(q.offset)
	}
	if answer := vt.Answer(q.sequence, size, q.modes, cursor); answer != nil {
		_, _ = s.write(s.life, answer) // It fails only when the session is ending.
	}
}
