package ptycore

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// maxLag is how far a mirror may fall behind before it skips to the present.
	maxLag = 256 << 10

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
}

// Mirror makes a real terminal, behind w, show the session: first its screen and
// modes, and then its output as it comes, less the queries that the session
// answers itself. A slow w holds up nobody, and is repainted when it falls behind.
//
// It returns nil when the session has exited and all has been written.
func (s *Session) Mirror(ctx context.Context, w io.Writer, opts MirrorOptions) error {
	if err := opts.Size.Check(); err != nil && opts.Size != (spawn.Size{}) {
		return fault.Errorf(ErrInvalid, "%v", err)
	}
	m := mirror{session: s, MirrorOptions: opts}
	noticeOver := time.After(noticeTime)
	for {
		s.mu.Lock()
		output, live, end, size := s.onOutput.next(), s.live(), s.whole(), s.size
		s.mu.Unlock()
		if !live {
			m.Notice = ""
		}
		data, drawn := m.update(end, size)
		if len(data) > 0 {
			if _, err := w.Write(data); err != nil {
				return err
			}
		}
		if !live {
			return nil
		}
		if drawn {
			time.Sleep(framePause)
		}
		select {
		case <-output:
		case <-s.exited:
		case <-noticeOver:
			m.Notice = ""
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// A frame is a session's screen at one moment.
type frame struct {
	paint  []byte // draws it on a terminal of its size
	offset int64
	size   spawn.Size
	modes  vt.Modes
}

func (s *Session) frame() frame {
	s.screen.mu.Lock()
	defer s.screen.mu.Unlock()
	s.mu.Lock()
	f := frame{offset: s.whole(), size: s.size, modes: s.scanner.Modes()}
	s.mu.Unlock()
	f.paint = s.screen.advance(f.offset).Repaint(f.modes)
	return f
}

// A mirror knows what one terminal has been sent.
type mirror struct {
	session *Session
	MirrorOptions

	// resume is where passing output on goes on from. Its paint is nil once sent.
	// It stays put under a notice, so that the terminal's history gets every line.
	resume  frame
	picture picture
}

// update returns the bytes that bring the terminal up to end, and whether they
// had to be drawn.
func (m *mirror) update(end int64, size spawn.Size) (data []byte, drawn bool) {
	view := cmp.Or(m.Size, size)
	if view != size || m.Notice != "" {
		now := m.session.frame()
		if m.resume.size != now.size || m.resume.paint == nil {
			m.resume = now
		}
		return m.picture.update(now, view, m.Notice), true
	}
	m.picture = picture{}

	var output []byte
	missing := end - m.resume.offset
	if missing <= maxLag {
		output = m.session.log.peek(turn.Span{From: m.resume.offset, To: end})
	}
	if m.resume.size != size || int64(len(output)) < missing {
		m.resume, output, drawn = m.session.frame(), nil, true
	}
	if data = vt.StripQueries(output); m.resume.paint != nil {
		data = append(wiped(m.resume.paint, view), data...)
	}
	m.resume = frame{offset: m.resume.offset + int64(len(output)), size: m.resume.size}
	return data, drawn
}

// wiped puts an erasure of each row before paint. Many terminals would otherwise
// add the old screen to their history when paint clears it.
func wiped(paint []byte, size spawn.Size) []byte {
	b := []byte("\x18\x1b[0m\x1b[?6l")
	for y := range size.Rows {
		b = fmt.Appendf(b, "\x1b[%dH\x1b[2K", y+1)
	}
	return append(b, paint...)
}

// A picture is what a terminal shows that cannot be given the output itself.
type picture struct {
	rows   []string
	cursor string // puts the cursor in its place
	modes  vt.Modes
	title  string
}

// update returns the bytes that turn the picture into f, fitted to view.
func (p *picture) update(f frame, view spawn.Size, notice string) []byte {
	screen := vt.NewScreen(f.size)
	screen.Write(f.paint)
	screen.Write([]byte("\x1b[!p")) // so that rows can be drawn with a plain pen
	screen.Resize(view)
	if notice != "" {
		screen.Write(corner(notice, view, screen.Cursor()))
	}
	shot, old := screen.Snapshot(), *p
	*p = picture{
		rows:   strings.Split(strings.TrimSuffix(shot.ANSI(), "\n"), "\n"),
		cursor: fmt.Sprintf("\x1b[%d;%dH", shot.Cursor.Row+1, shot.Cursor.Col+1),
		modes:  f.modes, title: shot.Title,
	}
	if p.modes.CursorHidden = false; !f.modes.CursorHidden {
		p.cursor += "\x1b[?25h"
	}
	if len(p.rows) != len(old.rows) || p.modes != old.modes || p.title != old.title {
		return wiped(screen.Repaint(f.modes), view)
	}
	var changes []byte
	for y, row := range p.rows {
		if row != old.rows[y] {
			changes = fmt.Appendf(changes, "\x1b[%dH\x1b[2K%s", y+1, row)
		}
	}
	if changes == nil && p.cursor == old.cursor {
		return nil
	}
	return fmt.Appendf(nil, "\x1b[?25l%s%s", changes, p.cursor)
}

// corner returns the bytes that show text at the bottom right, or at the top
// right if the cursor is at the bottom.
func corner(text string, size spawn.Size, cursor vt.Cursor) []byte {
	text = " " + strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ") + " "
	row := size.Rows
	if cursor.Row == size.Rows-1 {
		row = 1
	}
	col := max(1, size.Cols-len(text)+1) // text takes no more cells than bytes
	return fmt.Appendf(nil, "\x1b7\x1b[?7l\x1b[%d;%dH\x1b[7m%s\x1b[?7h\x1b8", row, col, text)
}
