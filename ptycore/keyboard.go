package ptycore

import (
	"context"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/vt"
)

// Press is Type for a person whose keyboard is not a terminal's. The key is
// named as for Keys, and is sent as the program has asked for it to be.
func (s *Session) Press(ctx context.Context, key string) error {
	code, err := vt.Key(key, s.modes())
	if err != nil {
		return fault.Errorf(ErrInvalid, "%v", err)
	}
	if string(code) == "\x1b" {
		defer time.Sleep(escapeGap)
	}
	return s.Type(ctx, code)
}

// Paste is Type for a person's clipboard. A program that has asked for bracketed
// paste takes the text literally; any other gets Enter for each line end.
func (s *Session) Paste(ctx context.Context, text string) error {
	if len(text) > MaxInput {
		return fault.Errorf(ErrInvalid, "the paste is %d bytes long; the limit is %d, so put it in a file", len(text), MaxInput)
	}
	text = strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text)
	if s.modes().BracketedPaste {
		text = paste(text)
	}
	return s.Type(ctx, []byte(text))
}

func (s *Session) modes() vt.Modes {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scanner.Modes()
}
