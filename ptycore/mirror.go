package ptycore

import (
	"context"
	"io"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// framePause spaces a mirror's drawings, which cost more than passing output on.
	framePause = 15 * time.Millisecond

	// noticeTime is long enough to read a few words.
	noticeTime = 3 * time.Second
)

// MirrorOptions describe the terminal that is to show a session.
type MirrorOptions struct {
	// Size is that terminal's size. Zero means that it always has the session's.
	// While the two differ it is sent pictures in place of the output: the left
	// part of the screen, and rows that include the cursor's.
	Size spawn.Size

	// Notice is a few words to show in a corner for the first three seconds.
	Notice string

	// Scrollback first scrolls the text that has left the session's screen, up to 2,000
	// lines of it, into the terminal's own scrollback. The terminal should be blank.
	Scrollback bool
}

// Mirror makes a real terminal, behind w, show the session: first its screen and
// modes, and then its output as it comes, less the queries that the session
// answers itself. A slow w holds up nobody, and is repainted when it falls behind.
//
// It returns nil when the session has exited and all has been written.
func (s *Session) Mirror(ctx context.Context, w io.Writer, opts MirrorOptions) (err error) {
	defer s.recoverAsError(&err)
	defer s.log.Hold()()
	if err := opts.Size.Check(); err != nil && opts.Size != (spawn.Size{}) {
		return fault.Errorf(ErrInvalid, "%v", err)
	}
	m := render.Mirror{Screen: s.screen, Now: s.moment, Size: opts.Size, Notice: opts.Notice}
	if opts.Scrollback {
		m.Earlier = new(s.view(render.Transcript))
	}
	noticeOver := time.After(noticeTime)
	for {
		output, live := s.tracker.output.Next(), s.live()
		if !live {
			m.Notice = ""
		}
		data, drawn, err := m.Update(ctx)
		if len(data) > 0 {
			_, err = w.Write(data)
		}
		if err != nil || !live {
			return err
		}
		if drawn {
			time.Sleep(framePause)
		}
		select {
		case <-output:
		case <-s.life.exited:
		case <-noticeOver:
			m.Notice = ""
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Session) moment() render.Moment {
	now := s.tracker.state()
	return render.Moment{Offset: now.Whole, Size: now.Config.Size, Modes: now.Modes}
}
