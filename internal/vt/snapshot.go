package vt

import (
	"strings"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/spawn"
)

// A Snapshot is a copy of what a screen shows.
type Snapshot struct {
	Size          spawn.Size
	Cursor        Cursor
	CursorVisible bool
	Title         string  // free of control characters
	Lines         [][]Run // one per row, from column 0 with no gap, less unstyled blanks at the end
}

// A Run is text in one style whose characters are all narrow or all wide.
type Run struct {
	Col   int // of the first cell
	Width int // in cells
	Text  string
	Style Style
}

// Snapshot returns what the screen shows now.
func (s *Screen) Snapshot() Snapshot {
	cursor := s.Cursor()
	return Snapshot{Size: s.size, Cursor: cursor, CursorVisible: !s.hidden, Title: s.title, Lines: s.lines()}
}

// Wrapped returns the rows whose lines go on in the next.
func (s *Screen) Wrapped() (rows []int) {
	s.catchUp()
	for y := range s.size.Rows - 1 {
		if s.grid.rows[y].wraps {
			rows = append(rows, y)
		}
	}
	return rows
}

func (s *Screen) lines() [][]Run {
	s.grid.flush()
	lines := make([][]Run, s.size.Rows)
	for y := range lines {
		lines[y] = s.line(y)
	}
	return lines
}

// cell returns what a cell shows. Half of a wide character is a blank.
func (s *Screen) cell(y, x int) (r rune, k ink, width int) {
	r, k = s.grid.cell(y, x)
	if width = runeWidth(r); width == 2 && x+1 < s.size.Cols {
		if next, _ := s.grid.cell(y, x+1); next == spacer {
			return r, k, 2
		}
	}
	if width == 2 || r == spacer {
		return ' ', ink{style: Style{BG: k.style.BG}}, 1
	}
	return r, k, 1
}

func (s *Screen) line(y int) (runs []Run) {
	end := s.size.Cols
	for ; end > 0; end-- {
		if r, k, _ := s.cell(y, end-1); r != ' ' || k != (ink{}) {
			break
		}
	}
	var text []byte
	for x, lastWidth := 0, 0; x < end; {
		r, k, width := s.cell(y, x)
		last, _ := utf8.DecodeLastRune(text)
		if width != lastWidth || cells(last, r) == 0 || k.style != runs[len(runs)-1].Style {
			if x > 0 {
				runs[len(runs)-1].Text = string(text)
			}
			runs, text = append(runs, Run{Col: x, Style: k.style}), text[:0]
		}
		text = append(utf8.AppendRune(text, r), k.combining...)
		runs[len(runs)-1].Width += width
		x, lastWidth = x+width, width
	}
	if end > 0 {
		runs[len(runs)-1].Text = string(text)
	}
	return runs
}

// Fit returns what a terminal of another size has room for: the left part, and rows that include the cursor's.
func (s Snapshot) Fit(size spawn.Size) Snapshot {
	dropped, lines := max(0, s.Cursor.Row+1-size.Rows), make([][]Run, size.Rows)
	for y, line := range s.Lines[dropped:min(len(s.Lines), dropped+size.Rows)] {
		for _, run := range line {
			if run = run.before(size.Cols); run.Width > 0 {
				lines[y] = append(lines[y], run)
			}
		}
	}
	s.Size, s.Lines, s.Cursor = size, lines, Cursor{s.Cursor.Row - dropped, min(s.Cursor.Col, size.Cols-1)}
	return s
}

// before returns the characters of a run that lie wholly before a column.
func (r Run) before(end int) Run {
	if r.Col+r.Width <= end {
		return r
	}
	length := 0
	for col, text := range r.clusters() {
		if first, _ := cutRune(text); col+runeWidth(first) > end {
			r.Width, r.Text = col-r.Col, r.Text[:length]
			break
		}
		length += len(text)
	}
	return r
}

// Text returns a line for each row, without trailing blanks.
func (s Snapshot) Text() string {
	var out strings.Builder
	for _, line := range s.Lines {
		var text strings.Builder
		for _, run := range line {
			text.WriteString(run.Text)
		}
		out.WriteString(strings.TrimRight(text.String(), " ") + "\n")
	}
	return out.String()
}

// ANSI returns a line for each row, with the sequences that colour it.
func (s Snapshot) ANSI() string {
	var b []byte
	for _, line := range s.Lines {
		var style Style
		for _, run := range line {
			if run.Style != style {
				b, style = run.Style.AppendSGR(b), run.Style
			}
			b = append(b, run.Text...)
		}
		if style != (Style{}) {
			b = Style{}.AppendSGR(b)
		}
		b = append(b, '\n')
	}
	return string(b)
}
