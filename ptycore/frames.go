package ptycore

import (
	"context"
	"iter"
	"time"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// frameGap is the least time between two frames.
	frameGap = time.Second / 30

	// frameBackoff is how many times as long as a frame took the next one waits, so
	// that watching a flood or a huge screen takes a small share of one core.
	frameBackoff = 4
)

// A Frame is a screen for a program that draws it.
type Frame struct {
	Size   spawn.Size `json:"size"`
	Title  string     `json:"title"`
	Cursor Position   `json:"cursor"`

	CursorVisible bool `json:"cursorVisible"`

	// Lines has each row from its first column, less the blanks at its end.
	Lines [][]Cells `json:"lines"`

	// Wrapped has the rows whose lines go on in the next.
	Wrapped []int `json:"wrapped,omitempty"`

	// Mouse is the tracking mode that the program has asked for: 9, 1000, 1002 or 1003, as
	// xterm numbers them, or 0 for none. See [Session.Mouse].
	Mouse int `json:"mouse,omitempty"`
}

// Cells is text to draw in exactly Width columns: ASCII, or one other character.
type Cells struct {
	Text  string `json:"text"`
	Width int    `json:"width"`

	// FG and BG are "#rrggbb", or empty for the terminal's own colours.
	FG string `json:"fg,omitempty"`
	BG string `json:"bg,omitempty"`

	Bold      bool `json:"bold,omitempty"`
	Italic    bool `json:"italic,omitempty"`
	Underline bool `json:"underline,omitempty"`
	Strike    bool `json:"strike,omitempty"`
}

// Frames yields the screen at once and again after output, at most 30 times a
// second. Each frame is the latest: none is queued for a slow caller. It ends
// with the last screen of a session that has exited, or when ctx is done.
func (s *Session) Frames(ctx context.Context) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		defer s.log.Hold()()
		for ctx.Err() == nil {
			output, live, start := s.tracker.output.Next(), s.live(), time.Now()
			if frame, err := s.frame(ctx); err != nil || !yield(frame) || !live {
				return
			}
			wake.Sleep(ctx, min(max(frameGap, frameBackoff*time.Since(start)), time.Second))
			select {
			case <-output:
			case <-s.life.exited:
			case <-ctx.Done():
			}
		}
	}
}

func (s *Session) frame(ctx context.Context) (_ Frame, err error) {
	defer s.recoverAsError(&err)
	now := s.tracker.state()
	drawn, err := s.screen.Frame(ctx, now.Whole)
	frame := newFrame(drawn.Snapshot)
	frame.Wrapped, frame.Mouse = drawn.Wrapped, int(now.Modes.Mouse)
	return frame, err
}

func newFrame(shot vt.Snapshot) Frame {
	f := Frame{Size: shot.Size, Title: shot.Title, Cursor: Position(shot.Cursor), CursorVisible: shot.CursorVisible}
	plainFG, plainBG := vt.Style{}.Colors()
	for _, runs := range shot.Lines {
		line := []Cells{}
		for _, run := range runs {
			has := func(attr vt.Attrs) bool { return run.Style.Attrs&attr != 0 }
			cells := Cells{Bold: has(vt.Bold), Italic: has(vt.Italic), Underline: has(vt.Underline), Strike: has(vt.Strike)}
			if cells.FG, cells.BG = run.Style.Colors(); cells.FG == plainFG {
				cells.FG = ""
			}
			if cells.BG == plainBG {
				cells.BG = ""
			}
			for _, piece := range run.Pieces() {
				cells.Text, cells.Width = piece.Text, piece.Width
				line = append(line, cells)
			}
		}
		f.Lines = append(f.Lines, line)
	}
	return f
}
