package ptycore

import (
	"context"
	"io"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/ptycore/internal/transcript"
	"github.com/ptyctl/ptyctl/spawn"
)

// A ScreenFormat is a way to write a screen down.
type ScreenFormat string

// The formats of a screen.
const (
	ScreenText ScreenFormat = "text" // plain lines, without trailing blanks
	ScreenANSI ScreenFormat = "ansi" // the same with colours, for a terminal
	ScreenSVG  ScreenFormat = "svg"  // a picture
)

// A Screen is what a person would see in the terminal.
type Screen struct {
	Text       string     `json:"text"`
	Cursor     Position   `json:"cursor"`
	Title      string     `json:"title"`
	Size       spawn.Size `json:"size"`
	FullScreen bool       `json:"fullScreen"`

	// Partial says that it is drawn from a kept transcript that lacks its start or its end.
	Partial bool `json:"partial,omitempty"`

	// Highlights is nil if there are none. It is a pointer so that screens can be compared.
	Highlights *[]Highlight `json:"highlights,omitempty"`
}

// A Highlight is text that stands out by its background, as a menu's choice does.
type Highlight struct {
	Row  int    `json:"row"`
	Col  int    `json:"col"`
	Text string `json:"text"`
}

func highlights(shot vt.Snapshot) (all []Highlight) {
	for _, h := range shot.Highlights() {
		all = append(all, Highlight(h))
	}
	return all
}

// A Position is a cell of the screen, counted from 0.
type Position struct {
	Row int `json:"row"`
	Col int `json:"col"`
}

// Screen returns what the terminal shows now. An empty format means text.
func (s *Session) Screen(format ScreenFormat) (Screen, error) {
	var text strings.Builder
	screen, err := s.WriteScreen(context.Background(), &text, format)
	screen.Text = text.String()
	return screen, err
}

// WriteScreen is Screen with the Text written to w, a piece at a time: the picture of
// a large screen can take tens of megabytes. It gives up when ctx is done.
func (s *Session) WriteScreen(ctx context.Context, w io.Writer, format ScreenFormat) (_ Screen, err error) {
	defer s.recoverAsError(&err)
	defer s.log.Hold()()
	if format != "" && format != ScreenText && format != ScreenANSI && format != ScreenSVG {
		return Screen{}, fault.Errorf(ErrInvalid, "unknown screen format %q; there are text, ansi and svg", format)
	}
	now := s.tracker.state()
	shot, err := s.screen.Snapshot(ctx, now.Whole)
	switch {
	case err != nil:
		return Screen{}, err
	case format == ScreenSVG:
		err = shot.WriteSVG(w)
	case format == ScreenANSI:
		_, err = io.WriteString(w, shot.ANSI())
	default:
		_, err = io.WriteString(w, shot.Text())
	}
	screen := Screen{Cursor: Position(shot.Cursor), Title: shot.Title, Size: shot.Size, FullScreen: now.FullScreen}
	if _, kept := s.prober.(keptTerminal); kept {
		screen.Partial = s.log.Bounds().From > 0 || s.life.exit.Reason == transcript.ReasonInterrupted
	}
	if all := highlights(shot); all != nil {
		screen.Highlights = &all
	}
	return screen, err
}
