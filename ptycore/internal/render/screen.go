package render

import (
	"context"
	"errors"
	"math"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/spawn"
)

// catchUpBytes is how much of the log the screen takes at a time. The more it sees
// at once, the more scrolling text it can skip.
const catchUpBytes = 1 << 20

var errNoScreen = errors.New("the screen is gone, with its session")

// A Screen is what a terminal shows after the output in a log. It is drawn only as
// far as somebody asks, and only forwards. Drawing can be slow, so it is done in a
// goroutine of its own, which goes on for the next caller when one stops waiting.
type Screen struct {
	log       *outlog.Log
	index     *outlog.Index
	guard     func(draw func())
	notesRows bool // on which each command's output began

	token  chan struct{} // is full while the rest is in use
	grid   *vt.Screen
	offset int64  // how much of the log it has drawn
	resize int    // the serial of the last resize that it has had
	buffer []byte // kept once the log overflows, or a flood would keep the collector busy
}

// NewScreen returns the screen of a log. All drawing is done through guard, which may
// recover a panic, and ends for good when the log is freed.
func NewScreen(log *outlog.Log, index *outlog.Index, quirks turn.Quirks, guard func(draw func())) *Screen {
	return &Screen{log: log, index: index, guard: guard, notesRows: quirks.NumbersRows, token: make(chan struct{}, 1)}
}

// A Moment is where a terminal's output stands, and what the terminal is like then.
type Moment struct {
	Offset int64
	Size   spawn.Size
	Modes  vt.Modes
}

// Snapshot returns what the screen shows at offset, or later if it has been drawn further.
func (s *Screen) Snapshot(ctx context.Context, offset int64) (vt.Snapshot, error) {
	return draw(ctx, s, func() vt.Snapshot { return s.advance(offset).Snapshot() })
}

// A Frame is a snapshot, and its rows whose lines go on in the next.
type Frame struct {
	vt.Snapshot
	Wrapped []int
}

// Frame is Snapshot for one who lets a person copy from the screen.
func (s *Screen) Frame(ctx context.Context, offset int64) (Frame, error) {
	return draw(ctx, s, func() Frame {
		screen := s.advance(offset)
		return Frame{screen.Snapshot(), screen.Wrapped()}
	})
}

// Cursor is Snapshot for the cursor alone, as a program that asks is told it.
func (s *Screen) Cursor(ctx context.Context, offset int64) (vt.Cursor, error) {
	return draw(ctx, s, func() vt.Cursor { return s.advance(offset).ReportedCursor() })
}

// CatchUp draws the log up to offset.
func (s *Screen) CatchUp(ctx context.Context, offset int64) error {
	_, err := draw(ctx, s, func() *vt.Screen { return s.advance(offset) })
	return err
}

// BeforeDrop is CatchUp for a log that is about to lose its bytes up to offset.
func (s *Screen) BeforeDrop(ctx context.Context, offset int64) {
	_, _ = draw(ctx, s, func() *vt.Screen { // A screen that is not wanted any more may miss them.
		if s.buffer == nil {
			s.buffer = make([]byte, catchUpBytes)
		}
		return s.advance(offset)
	})
}

// KeepUpWithResizes is called after each resize, at its offset. Now and then it starts
// to draw, so that the index never forgets a resize which the screen has not had.
func (s *Screen) KeepUpWithResizes(offset int64) {
	const every = 1024
	if s.index.Sizes(Span{From: offset})[0].Serial%every == 0 {
		go s.CatchUp(context.Background(), offset) //nolint:errcheck // It fails only once the session is gone.
	}
}

// A repaint is the bytes that draw a screen on a terminal of its size.
type repaint struct {
	Moment
	paint []byte
}

// repaint asks for the moment only once it has the screen, which is then not past it.
func (s *Screen) repaint(ctx context.Context, now func() Moment) (repaint, error) {
	return draw(ctx, s, func() repaint {
		moment := now()
		return repaint{moment, s.advance(moment.Offset).Repaint(moment.Modes)}
	})
}

// draw runs f when nobody else has the screen, and waits for it until ctx is done.
func draw[T any](ctx context.Context, s *Screen, f func() T) (result T, err error) {
	select {
	case s.token <- struct{}{}:
	case <-ctx.Done():
		return result, ctx.Err()
	}
	done := make(chan T, 1)
	go func() {
		defer close(done)
		defer func() { <-s.token }()
		s.guard(func() { done <- f() })
	}()
	select {
	case result, ok := <-done:
		if !ok {
			return result, errNoScreen
		}
		return result, nil
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

// advance draws up to offset. On the way it resizes where the terminal did.
func (s *Screen) advance(offset int64) *vt.Screen {
	if s.grid == nil {
		first, _ := s.index.NextResize(-1)
		s.grid, s.resize = vt.NewScreen(first.Size), first.Serial
	}
	for chunk := s.buffer; ; {
		to := min(offset, s.offset+catchUpBytes)
		next, resized := s.index.NextResize(s.resize)
		for ; resized && next.Offset <= s.offset; next, resized = s.index.NextResize(s.resize) {
			s.grid.Resize(next.Size)
			s.resize = next.Serial
		}
		if resized {
			to = min(to, next.Offset)
		}
		if s.notesRows {
			to = min(to, s.noteRow())
		}
		if s.offset >= offset {
			return s.grid
		}
		chunk = s.log.Read(chunk, Span{From: s.offset, To: to})
		left := len(chunk) - s.grid.WriteUntil(chunk, s.log.Freed())
		if s.offset = to - int64(left); left > 0 {
			return s.grid
		}
	}
}

// noteRow notes the cursor's row if a command's output begins here, and returns where
// the next one's does.
func (s *Screen) noteRow() (next int64) {
	if command, ok := s.index.CommandFrom(s.offset); ok && command.Output.From == s.offset && command.Row == nil {
		s.index.SetRow(command.Number, s.grid.Cursor().Row)
	}
	if command, ok := s.index.CommandFrom(s.offset + 1); ok {
		return command.Output.From
	}
	return math.MaxInt64
}
