package ptycore

import (
	"context"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
)

// menuBytes is more than a menu takes to draw itself.
const menuBytes = 16 << 10

// A ReplyScreen is what a reply's text does not tell of the screen.
type ReplyScreen struct {
	// Bytes is how much of the end of Output is the screen, less the empty rows at its
	// foot. It is zero for a menu that is drawn among other output.
	Bytes int `json:"bytes"`

	// Cut says that MaxBytes has left room only for the screen's start.
	Cut bool `json:"cut,omitempty"`

	Cursor     Position    `json:"cursor"`
	Highlights []Highlight `json:"highlights,omitempty"`
}

// showScreen returns the screen at an offset, for the reply to end in. If that is not
// drawn before ctx is done, the reply says More. A zero maxBytes is no limit.
func (r *Reply) showScreen(ctx context.Context, s *Session, offset int64, maxBytes int) string {
	shot, err := s.screen.Snapshot(ctx, offset)
	if err != nil {
		r.More = true
		return ""
	}
	text := strings.TrimRight(shot.Text(), "\n") + "\n"
	cut := maxBytes > 0 && len(text) > maxBytes
	if cut {
		text = strings.ToValidUTF8(text[:maxBytes], "")
	}
	r.Screen = &ReplyScreen{Bytes: len(text), Cut: cut, Cursor: Position(shot.Cursor), Highlights: highlights(shot)}
	return text
}

// showMenu tells what a program that waits for a key has highlighted in a span of output.
// Moving the choice in such a menu may change no text at all.
func (r *Reply) showMenu(ctx context.Context, s *Session, now observation, span turn.Span) {
	if now.status.Kind != Input || now.TTY.Discipline.Lines() || now.status.Hookable {
		return
	}
	command, _ := s.index.Command(now.LastEnded + 1) // A prompt before it has backgrounds too.
	raw := s.log.Read(nil, turn.Span{From: min(max(span.From, span.To-menuBytes, command.Output.From), span.To), To: span.To})
	if !vt.MayHighlight(raw) {
		return
	}
	shot, err := s.screen.Snapshot(ctx, now.Whole)
	if err != nil {
		return
	}
	var written strings.Builder
	for _, token := range vt.Tokens(raw) {
		if token.Kind == vt.Text {
			written.Write(token.Data)
		}
	}
	drawn := slices.DeleteFunc(highlights(shot), func(h Highlight) bool {
		return slices.ContainsFunc(strings.Fields(h.Text), func(word string) bool { return !strings.Contains(written.String(), word) })
	})
	if len(drawn) > 0 {
		r.Screen = &ReplyScreen{Cursor: Position(shot.Cursor), Highlights: drawn}
	}
}
