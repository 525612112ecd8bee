package turn

import (
	"bytes"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// maxQueries bounds the unanswered queries of a program that reads no answers.
const maxQueries = 512

// A Query is a question that the program asked of its terminal, and what the
// terminal was like then.
type Query struct {
	Sequence []byte
	Offset   int64
	Modes    vt.Modes
	Size     spawn.Size

	// Hook, if set, makes it a request for the typed hook with that nonce, from a shell
	// that calls itself Shell.
	Hook, Shell string

	byCommand bool // rather than by the shell, or a program that is no shell
	prompts   int  // how many the shell had come to
}

func (t *Tracker) addQuery(event vt.Event) {
	if len(t.queries) < maxQueries {
		t.queries = append(t.queries, Query{
			Sequence: bytes.Clone(event.Data), Offset: event.End, Modes: t.scanner.Modes(), Size: t.config.Size,
			byCommand: t.shell.phase == Executing, prompts: t.shell.prompts,
		})
	}
}

// NextQuery returns the oldest query that should be answered. answered says that
// the one which it returned before has been.
func (t *Tracker) NextQuery(answered bool) (q Query, ok bool) {
	if answered {
		t.queries, t.input.answeredAt = t.queries[1:], new(t.recent.end())
	}
	for ; len(t.queries) > 0; t.queries = t.queries[1:] {
		// The answer to a command that has ended would land in the shell's line.
		if q = t.queries[0]; !q.byCommand || q.prompts == t.shell.prompts {
			t.input.strayAnswer = t.input.strayAnswer || q.byCommand
			return q, true
		}
	}
	return Query{}, false
}
