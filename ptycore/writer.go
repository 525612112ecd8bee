package ptycore

import (
	"context"
	"slices"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
)

const (
	// firstPatience is how long a program gets to become ready for some input,
	// before it is typed ahead. nextPatience is the same for each further line.
	firstPatience = 50 * time.Millisecond
	nextPatience  = 250 * time.Millisecond

	// writeBytes is written at a time, so that a slow reader can be told from none.
	writeBytes = 4 << 10
)

// An inputWriter gives one call's input in the way that whoever reads the terminal
// takes literally, and tells the tracker what echo to expect.
type inputWriter struct {
	session  *Session
	call     *call
	deadline time.Time // the call's

	textLeft int      // bytes that are not delivered yet
	keysLeft []string // by name
	blocked  bool     // the last write gave up on a terminal that took nothing

	secret bool // the text is given when a secret was asked for

	seen      turn.State // when it last looked
	listening bool       // the program was ready for input then
}

func newInputWriter(c *call, deadline time.Time, in input) *inputWriter {
	return &inputWriter{session: c.session, call: c, deadline: deadline, textLeft: len(in.text) + len(newlineIf(in.enter)), keysLeft: in.keys}
}

func (w *inputWriter) give(ctx context.Context, in input) error {
	if in.hook {
		return w.hook(ctx)
	}
	patience := time.Duration(0)
	if in.hasText {
		if err := w.text(ctx, in.text, in.enter); err != nil {
			return err
		}
		w.textLeft, patience = 0, firstPatience
	}
	if len(in.keys) == 0 {
		return nil
	}
	w.awaitReader(ctx, patience)
	return w.keys(ctx)
}

// unsent returns how many bytes of the input have not been written.
func (w *inputWriter) unsent() int {
	n := max(w.textLeft, 0)
	for _, name := range w.keysLeft {
		n += len(w.session.key(name))
	}
	return max(n, 1)
}

// awaitReader waits briefly for the program to listen, and commits that it does.
func (w *inputWriter) awaitReader(ctx context.Context, patience time.Duration) {
	s := w.session
	w.seen, w.listening = s.waitUntilReading(ctx, patience)
	if w.seen.Phase > turn.Executing {
		s.hook.noteLoaded() // before this input can replace the shell
	}
	if w.listening {
		s.tracker.update(func(t *turn.Tracker) {
			t.CommitIdle(w.seen, w.seen.AtUnmarkedPrompt())
			w.seen.Phase = t.State(time.Now()).Phase
		})
	}
}

// next is awaitReader between two inputs. A program that has once failed to listen is
// not waited for again.
func (w *inputWriter) next(ctx context.Context) {
	if w.listening {
		w.awaitReader(ctx, nextPatience)
	}
}

// write tells the tracker of an input, and writes the bytes that give it.
func (w *inputWriter) write(ctx context.Context, event turn.InputEvent, data string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	event.Listening, event.TTY, event.Line, event.Secret = w.listening, w.seen.TTY, w.seen.Line, w.secret
	var before turn.State
	var id int
	w.session.tracker.update(func(t *turn.Tracker) {
		now := time.Now()
		before, id = t.State(now), t.Input(event, now)
	})
	w.call.own(id, before, w.listening)

	written := 0
	for piece := range slices.Chunk([]byte(data), writeBytes) {
		began := time.Now()
		pieceCtx, cancel := context.WithDeadline(ctx, later(w.deadline, began.Add(blockedTime)))
		n, err := w.session.write(pieceCtx, piece)
		cancel()
		if written += n; err != nil {
			if event.Encoded == "" { // Half of that is worth nothing.
				w.textLeft -= min(written, len(event.Text))
			}
			w.blocked = time.Since(began) >= blockedTime
			return err
		}
	}
	w.textLeft -= len(event.Text) + len(event.Keys) + len(newlineIf(event.Submits))
	return nil
}
