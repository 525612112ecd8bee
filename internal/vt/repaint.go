package vt

import (
	"fmt"

	"github.com/ptyctl/ptyctl/spawn"
)

// Repaint returns the bytes that make a terminal of the same size, in any
// state, show this screen and be ready for the output that follows.
func (s *Screen) Repaint(modes Modes) []byte {
	s.catchUp()
	b := appendLines(s.paintBehind(s.size), s.lines())
	b = append(b, "\x1b[3g"...)
	for x, stop := range s.tabs[:s.size.Cols] {
		if stop && x > 0 {
			b = fmt.Appendf(b, "\x1b[%dG\x1bH", x+1)
		}
	}
	b = append(appendCursor(b, s.saved), "\x1b7"+plainDrawing...)
	b = fmt.Appendf(b, "\x1b[%d;%dr", s.top+1, s.bottom+1)
	b = appendMode(b, modeOrigin, s.pen.origin)
	b = appendMode(b, modeWrap, !s.noWrap)

	y, x := s.grid.y, s.grid.x
	b = fmt.Appendf(b, "\x1b[%d;%dH", max(y-s.originRow(), 0)+1, x+1)
	if x == s.size.Cols { // only printing leaves a wrap pending
		r, k, width := s.cell(y, x-1)
		if x > 1 {
			if wide, wideInk, w := s.cell(y, x-2); w == 2 {
				r, k, width = wide, wideInk, w
			}
		}
		b = fmt.Appendf(k.style.AppendSGR(b), "\x1b[%dG%c%s", x-width+1, r, k.combining)
	}
	b = s.pen.appendTo(b)
	if s.insert {
		b = append(b, "\x1b[4h"...)
	}
	return s.appendSettings(b, modes)
}

// Backdrop returns the bytes that give a terminal of any size this screen's modes and title, and
// leave it blank, for rows to be drawn on with a plain pen.
func (s *Screen) Backdrop(size spawn.Size, modes Modes) []byte {
	s.catchUp()
	return s.appendSettings(appendLines(s.paintBehind(size), nil), modes)
}

// paintBehind resets a terminal. If the alternate screen is up, it draws the main one and then switches.
func (s *Screen) paintBehind(size spawn.Size) []byte {
	b := []byte(interrupt + "\x1b[?1049l\x1b[?25l\x1b[?6l\x1b[r" + plainDrawing)
	if !s.alt {
		return b
	}
	main := s.behind().Snapshot().Fit(size)
	b = appendCursor(appendLines(b, main.Lines), savedCursor{main.Cursor, s.mainPen})
	return append(appendMode(b, modeAltScreen, true), "\x1b[?6l"+plainDrawing...)
}

func (s *Screen) appendSettings(b []byte, modes Modes) []byte {
	if s.title != "" {
		b = fmt.Appendf(b, "\x1b]2;%s\a", s.title)
	}
	b = append(b, "\x1b[?1;9;1000;1002;1003;1004;1005;1006;1015;1016;2004l\x1b>\x1b[0 q"...)
	return appendChanges(b, Modes{CursorHidden: true}, modes)
}

// appendLines clears the screen and draws lines. It addresses each run, so that
// a terminal that disagrees about a character's width is soon put right.
func appendLines(b []byte, lines [][]Run) []byte {
	b = append(b, "\x1b[H\x1b[2J"...)
	for y, line := range lines {
		for _, run := range line {
			b = fmt.Appendf(run.Style.AppendSGR(b), "\x1b[%d;%dH", y+1, run.Col+1)
			b = append(b, run.Text...)
		}
	}
	return b
}

// appendCursor sets the cursor and pen, while the scroll region is the whole screen.
func appendCursor(b []byte, c savedCursor) []byte {
	b = appendMode(b, modeOrigin, c.pen.origin)
	return c.pen.appendTo(fmt.Appendf(b, "\x1b[%d;%dH", c.Row+1, c.Col+1))
}

func (p pen) appendTo(b []byte) []byte {
	for i, on := range p.graphics {
		if on {
			b = append(b, esc, "()"[i], '0')
		}
	}
	if p.charset == 1 {
		b = append(b, shiftOut)
	}
	return p.style.AppendSGR(b)
}
