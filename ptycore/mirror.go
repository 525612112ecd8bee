package ptycore

import (
	"context"
	"io"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// maxLag is how far a mirror may fall behind before it skips to the present.
const maxLag = 128 << 10

// Mirror makes a real terminal, behind w, show the session: first its screen and
// modes, and then its output as it comes, less the queries that the session
// answers itself. A slow w holds up nobody, and is repainted when it falls behind.
//
// It returns nil when the session has exited and all has been written.
func (s *Session) Mirror(ctx context.Context, w io.Writer) error {
	var shown int64
	var shownSize spawn.Size
	for {
		s.mu.Lock()
		output, live, end, size := s.onOutput.next(), s.live(), s.whole(), s.size
		s.mu.Unlock()

		var data []byte
		if size == shownSize && end-shown <= maxLag && shown >= s.log.bounds().From {
			data, shown = vt.StripQueries(s.log.peek(turn.Span{From: shown, To: end})), end
		} else {
			data, shown, shownSize = s.repaint()
		}
		if len(data) > 0 {
			if _, err := w.Write(data); err != nil {
				return err
			}
		}
		if !live {
			return nil
		}
		select {
		case <-output:
		case <-s.exited:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// repaint returns the bytes that draw the screen, and the offset and size that it has.
func (s *Session) repaint() ([]byte, int64, spawn.Size) {
	s.screen.mu.Lock()
	defer s.screen.mu.Unlock()
	s.mu.Lock()
	end, modes, size := s.whole(), s.scanner.Modes(), s.size
	s.mu.Unlock()
	return s.screen.advance(end).Repaint(modes), end, size
}
