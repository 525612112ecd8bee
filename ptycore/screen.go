package ptycore

import (
	"sync"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// catchUpBytes is how much of the log the screen takes at a time. The more it
	// sees at once, the more scrolling text it can skip.
	catchUpBytes = 1 << 20

	// maxResizes bounds the resizes that wait for the screen to catch up.
	maxResizes = 256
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
}

// A Position is a cell of the screen, counted from 0.
type Position struct {
	Row int `json:"row"`
	Col int `json:"col"`
}

// Screen returns what the terminal shows now. An empty format means text.
func (s *Session) Screen(format ScreenFormat) (Screen, error) {
	var write func(vt.Snapshot) string
	switch format {
	case ScreenText, "":
		write = vt.Snapshot.Text
	case ScreenANSI:
		write = vt.Snapshot.ANSI
	case ScreenSVG:
		write = vt.Snapshot.SVG
	default:
		return Screen{}, fault.Errorf(ErrInvalid, "unknown screen format %q; there are text, ansi and svg", format)
	}
	shot := s.snapshot()
	s.mu.Lock()
	fullScreen := s.painting != nil
	s.mu.Unlock()
	return Screen{Text: write(shot), Cursor: Position(shot.Cursor), Title: shot.Title, Size: shot.Size, FullScreen: fullScreen}, nil
}

func (s *Session) snapshot() vt.Snapshot {
	s.screen.mu.Lock()
	defer s.screen.mu.Unlock()
	s.mu.Lock()
	end := s.whole()
	s.mu.Unlock()
	return s.screen.advance(end).Snapshot()
}

// A lazyScreen is made, and caught up from the log, only when somebody asks for
// it or the log is about to drop bytes. Its lock is taken before the session's.
type lazyScreen struct {
	log *outputLog

	mu      sync.Mutex
	size    spawn.Size // at the start
	screen  *vt.Screen
	offset  int64    // how much of the log it has seen
	resizes []resize // those it has not
	buffer  []byte   // kept once the log overflows, or a flood would keep the collector busy
}

type resize struct {
	offset int64
	size   spawn.Size
}

func (l *lazyScreen) catchUp(offset int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buffer == nil {
		l.buffer = make([]byte, catchUpBytes)
	}
	l.advance(offset)
}

func (l *lazyScreen) cursorAt(offset int64) vt.Cursor {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.advance(offset).Cursor()
}

// resize runs apply, and notes the new size at the offset that it returns.
func (l *lazyScreen) resize(size spawn.Size, apply func() (offset int64, err error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	offset, err := apply()
	if err != nil {
		return err
	}
	if l.resizes = append(l.resizes, resize{offset, size}); len(l.resizes) > maxResizes {
		l.advance(offset)
	}
	return nil
}

// advance brings the screen up to offset. The caller holds l.mu.
func (l *lazyScreen) advance(offset int64) *vt.Screen {
	if l.screen == nil {
		l.screen = vt.NewScreen(l.size)
	}
	chunk := l.buffer
	for {
		for len(l.resizes) > 0 && l.resizes[0].offset <= l.offset {
			l.screen.Resize(l.resizes[0].size)
			l.resizes = l.resizes[1:]
		}
		if l.offset >= offset {
			return l.screen
		}
		to := min(offset, l.offset+catchUpBytes)
		if len(l.resizes) > 0 {
			to = min(to, l.resizes[0].offset)
		}
		chunk = l.log.read(chunk, turn.Span{From: l.offset, To: to})
		l.screen.Write(chunk)
		l.offset = to
	}
}
