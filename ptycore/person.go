package ptycore

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
)

// Type passes on what a person types at a terminal that mirrors the session.
func (s *Session) Type(ctx context.Context, p []byte) (err error) {
	defer s.recoverAsError(&err)
	if !s.live() {
		return s.errExited()
	}
	err = s.exclusively(ctx, ctx, isSignalKey(string(p)), func(ctx context.Context) error {
		if err := s.checkTypeable(p); err != nil {
			return err
		}
		event := turn.InputEvent{By: turn.ByPerson, Keys: string(p), Line: s.cursorLine()}
		// Only a whole line is worth a probe, which tells an answer from a command typed ahead.
		if bytes.ContainsAny(p, "\r\n") && s.tracker.state().Phase <= turn.Executing {
			event.TTY, _ = s.prober.Probe()
		} else {
			event.TTY, _ = s.prober.ReadTermios()
		}
		event.Listening = event.TTY.Waiting()
		s.tracker.update(func(t *turn.Tracker) { t.Input(event, time.Now()) })
		_, err := s.write(ctx, p)
		return err
	})
	if errors.Is(err, errInterrupted) { // A signal key discards pending input in any terminal, so this is no error.
		return nil
	}
	return err
}

// Press is Type for a person whose keyboard is not a terminal's. The key is
// named as for Keys, and is sent as the program has asked for it to be.
func (s *Session) Press(ctx context.Context, key string) error {
	code, err := vt.Key(key, s.tracker.state().Modes)
	if err != nil {
		return fault.Errorf(ErrInvalid, "%v", err)
	}
	if string(code) == "\x1b" {
		defer time.Sleep(escapeGap)
	}
	return s.Type(ctx, code)
}

// A MouseEvent is what a person did with the mouse, at a cell that counts from 0.
type MouseEvent struct {
	Action string `json:"action"`           // press, release or move
	Button string `json:"button,omitempty"` // left, middle, right, wheel-up or wheel-down; empty for a move with none held
	Row    int    `json:"row"`
	Col    int    `json:"col"`
	Alt    bool   `json:"alt,omitempty"`
	Ctrl   bool   `json:"ctrl,omitempty"`
}

// Mouse is Type for a person's mouse. It sends nothing unless the program has asked for such events.
func (s *Session) Mouse(ctx context.Context, event MouseEvent) error {
	report, err := vt.Mouse(vt.MouseEvent(event), s.tracker.state().Modes)
	if err != nil {
		return fault.Errorf(ErrInvalid, "%v", err)
	}
	if len(report) == 0 {
		return nil
	}
	return s.Type(ctx, report)
}

// Paste is Type for a person's clipboard. A program that has asked for bracketed
// paste takes the text literally; any other gets Enter for each line end.
func (s *Session) Paste(ctx context.Context, text string) error {
	if len(text) > MaxInput {
		return fault.Errorf(ErrInvalid, "the paste is %d bytes long; the limit is %d, so put it in a file", len(text), MaxInput)
	}
	text = strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text)
	if s.tracker.state().Modes.BracketedPaste {
		text = vt.Bracket(text)
	}
	return s.Type(ctx, []byte(text))
}
