package render

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// MaxLag is how far a mirror may fall behind before it skips to the present.
const MaxLag = 256 << 10

// A Mirror makes the bytes that have a real terminal show a screen, and knows what
// that terminal has been sent.
type Mirror struct {
	Screen *Screen

	// Now returns where the session's output stands.
	Now func() Moment

	// Size is the terminal's. Zero means that it always has the session's.
	Size spawn.Size

	// Notice, while it is set, is shown in a corner.
	Notice string

	// Earlier, if set, is the view whose text the first update puts into the scrollback.
	Earlier *View

	// resume is where passing output on goes on from. Its paint is nil once sent.
	// It stays put under a notice, so that the terminal's history gets every line.
	resume  repaint
	picture picture
}

// Update returns the bytes that bring the terminal up to date, and whether they
// had to be drawn. After an error the Mirror is of no more use.
func (m *Mirror) Update(ctx context.Context) (data []byte, drawn bool, err error) {
	if data, drawn, err = m.update(ctx); err == nil && m.Earlier != nil {
		data = append(m.Earlier.scrollback(m.resume.Offset, cmp.Or(m.Size, m.resume.Size)), data...)
		m.Earlier = nil
	}
	return data, drawn, err
}

func (m *Mirror) update(ctx context.Context) (data []byte, drawn bool, err error) {
	now := m.Now()
	size := cmp.Or(m.Size, now.Size)
	if size != now.Size || m.Notice != "" {
		data, err = draw(ctx, m.Screen, func() []byte {
			now := m.Now()
			screen := m.Screen.advance(now.Offset)
			if m.resume.Size != now.Size || m.resume.paint == nil {
				m.resume = repaint{now, screen.Repaint(now.Modes)}
			}
			return m.picture.update(screen, now.Modes, size, m.Notice)
		})
		return data, true, err
	}
	m.picture = picture{}

	var output []byte
	missing := now.Offset - m.resume.Offset
	if missing <= MaxLag {
		output = m.Screen.log.Read(nil, Span{From: m.resume.Offset, To: now.Offset})
	}
	if drawn = m.resume.Size != now.Size || int64(len(output)) < missing; drawn {
		if m.resume, err = m.Screen.repaint(ctx, m.Now); err != nil {
			return nil, false, err
		}
		output = nil
	}
	if data = vt.StripQueries(output); m.resume.paint != nil {
		data = append(wiped(m.resume.paint, size), data...)
	}
	m.resume.Offset, m.resume.paint = m.resume.Offset+int64(len(output)), nil
	return data, drawn, nil
}

// wiped puts an erasure of each row of the main screen before paint. Many terminals would
// otherwise add that screen to their history when paint clears it.
func wiped(paint []byte, size spawn.Size) []byte {
	b := []byte("\x18\x1b[?1049l\x1b[0m\x1b[?6l")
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

// update returns the bytes that turn the picture into a screen, fitted to size.
func (p *picture) update(screen *vt.Screen, modes vt.Modes, size spawn.Size, notice string) (data []byte) {
	shot, old := screen.Snapshot().Fit(size), *p
	*p = picture{
		rows:   strings.Split(strings.TrimSuffix(shot.ANSI(), "\n"), "\n"),
		cursor: fmt.Sprintf("\x1b[%d;%dH", shot.Cursor.Row+1, shot.Cursor.Col+1),
		modes:  modes, title: shot.Title,
	}
	if notice != "" {
		row, text := corner(notice, size, shot.Cursor)
		p.rows[row] += text
	}
	if p.modes.CursorHidden = true; !modes.CursorHidden {
		p.cursor += "\x1b[?25h"
	}
	if len(p.rows) != len(old.rows) || p.modes != old.modes || p.title != old.title {
		data, old = wiped(screen.Backdrop(size, p.modes), size), picture{rows: make([]string, len(p.rows))}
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
	return fmt.Appendf(data, "\x1b[?25l%s%s", changes, p.cursor)
}

// corner returns the bytes that show text at the right of a row: the last, or the
// first if the cursor is in the last.
func corner(text string, size spawn.Size, cursor vt.Cursor) (row int, _ string) {
	text = " " + strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ") + " "
	if cursor.Row != size.Rows-1 {
		row = size.Rows - 1
	}
	col := max(1, size.Cols-len(text)+1) // text takes no more cells than bytes
	return row, fmt.Sprintf("\x1b[?7l\x1b[%dG\x1b[7m%s\x1b[0m\x1b[?7h", col, text)
}
