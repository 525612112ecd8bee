package attach

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	// The picker is on the alternate screen, with no cursor and no wrapping. It has pastes
	// bracketed, so that it can ignore them.
	openPicker  = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h"
	closePicker = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l"

	// escapeTime is how long the rest of an escape sequence may take to follow its ESC.
	escapeTime = 100 * time.Millisecond
)

// An Entry is a session in the picker. Its texts must have no control characters.
type Entry struct {
	ID                         string
	Owner, Name, State, Detail string
	Waits                      bool // for an answer
}

// A picker is the view in which a person chooses a session.
type picker struct {
	view
	sessions Sessions
	menu     menu

	unread  []byte // the start of an escape sequence
	paste   keyFilter
	finding bool // Enter has been pressed
	found   chan finding
}

// A finding is what came of Enter.
type finding struct {
	session Session
	err     error
}

// run returns the chosen session and errSwitched, or else why there is none. unsent counts
// the typed bytes that the last session did not take.
func (p *picker) run(ctx context.Context, unsent int) (Session, error) {
	ctx, p.end = context.WithCancelCause(ctx)
	defer p.end(nil)
	if unsent > 0 {
		p.menu.message = fmt.Sprintf("up to %d bytes that you typed were not read, and are dropped", unsent)
	}
	p.found = make(chan finding, 1)
	lists, chosen := make(chan []Entry), make(chan Session, 1)
	p.start(func() error {
		return p.sessions.Watch(ctx, func(entries []Entry) {
			select {
			case lists <- entries:
			case <-ctx.Done():
			}
		})
	})
	cause := p.wait(ctx, p.start(func() error { return p.show(ctx, lists, chosen) }))
	select {
	case session := <-chosen:
		return session, cause
	default:
		return nil, cause
	}
}

func (p *picker) show(ctx context.Context, lists <-chan []Entry, chosen chan<- Session) (err error) {
	out, resized := p.terminal.out, p.terminal.watchSize(ctx)
	_, _ = io.WriteString(out, openPicker) // if this fails, so does the next write
	defer io.WriteString(out, closePicker) //nolint:errcheck // A terminal that is gone needs nothing.
	var escaped <-chan time.Time
	for drawn := ""; err == nil; {
		if frame := p.menu.draw(p.terminal.Size()); frame != drawn {
			if _, err := io.WriteString(out, frame); err != nil {
				return err
			}
			drawn = frame
		}
		select {
		case entries := <-lists:
			p.menu.update(entries)
		case read := <-p.keys:
			err, escaped = p.feed(ctx, read), time.After(escapeTime)
		case <-escaped:
			if string(p.unread) == "\x1b" {
				return errDetached
			}
			p.unread = nil
		case f := <-p.found:
			if f.err == nil {
				chosen <- f.session
				return errSwitched
			}
			p.finding, p.menu.message = false, f.err.Error()
		case <-resized:
			drawn = ""
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

// feed takes what one read of the keyboard gave.
func (p *picker) feed(ctx context.Context, read []byte) error {
	p.unread = append(p.unread, read...)
	for n := keyLength(p.unread); n > 0; n = keyLength(p.unread) {
		key := p.unread[:n]
		p.unread = p.unread[n:]
		_, _ = p.paste.feed(key, time.Now())
		switch {
		case p.paste.pasting:
		case key[0] == 'q', key[0] == ctrlC, isDetachKey(key), string(key) == "\x1b":
			return errDetached
		case p.finding:
		case key[0] != '\r' && key[0] != '\n':
			p.menu.press(string(key))
		case p.menu.index() >= 0:
			id := p.menu.selected
			p.finding, p.menu.message = true, "attaching..."
			p.start(func() error {
				session, err := p.sessions.Find(ctx, id)
				p.found <- finding{session, err}
				return nil
			})
		}
	}
	return nil
}

// keyLength returns the length of the key or report that p starts with, or 0 if more must come.
func keyLength(p []byte) int {
	const mouseReport = len("\x1b[Mbxy") // The session may have had the mouse on.
	switch {
	case len(p) == 0, string(p) == "\x1b":
		return 0
	case p[0] != esc, p[1] == esc:
		return 1
	case p[1] != '[' && p[1] != 'O':
		return 2
	case bytes.HasPrefix(p, []byte("\x1b[M")):
		if len(p) < mouseReport {
			return 0
		}
		return mouseReport
	}
	if final := slices.IndexFunc(p[2:], func(b byte) bool { return b >= '@' }); final >= 0 {
		return final + 3
	}
	return 0
}
