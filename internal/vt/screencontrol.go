package vt

func (s *Screen) sequence(f form, seq []byte) {
	switch f {
	case csi:
		c := parseCommand(seq)
		s.command(&c)
	case osc:
		s.setTitle(payload(seq))
	case short:
		s.escape(seq[1:])
	default:
	}
}

func (s *Screen) escape(name []byte) {
	switch name[0] {
	case '7':
		s.saved = savedCursor{s.cursor(), s.pen}
	case '8':
		s.restore(s.saved)
	case 'D':
		s.index(1, s.blank())
	case 'M':
		s.index(-1, s.blank())
	case 'E':
		s.grid.x = 0
		s.index(1, s.blank())
	case 'H':
		s.tabs[s.cursor().Col] = true
	case 'c':
		s.reset()
	case '(', ')':
		s.pen.graphics[name[0]-'('] = name[1] == '0'
	case '#':
		if name[1] == '8' { // the alignment pattern
			s.fillRows(0, s.size.Rows, change{r: 'E'})
			s.moveTo(0, 0)
		}
	}
}

func (s *Screen) command(c *command) {
	modes, on := c.privateModes()
	for _, mode := range modes {
		s.setMode(mode, on)
	}
	switch {
	case c.middle == '!' && c.final == 'p':
		s.softReset()
	case c.standard(), c.prefix == '?' && (c.final == 'J' || c.final == 'K'):
		s.move(c)
		s.edit(c)
	}
}

func (s *Screen) move(c *command) {
	switch n := c.amount(0); c.final {
	case 'A':
		s.moveRows(-n)
	case 'B', 'e':
		s.moveRows(n)
	case 'E':
		s.moveRows(n)
		s.grid.x = 0
	case 'F':
		s.moveRows(-n)
		s.grid.x = 0
	case 'C', 'a':
		s.moveToColumn(s.cursor().Col + n)
	case 'D':
		s.moveToColumn(s.cursor().Col - n)
	case 'G', '`':
		s.moveToColumn(n - 1)
	case 'd':
		s.moveTo(s.originRow()+n-1, s.grid.x)
	case 'H', 'f':
		s.moveTo(s.originRow()+n-1, c.amount(1)-1)
	case 'I', 'Z':
		x, step := s.cursor().Col, 1
		if c.final == 'Z' {
			step = -1
		}
		for range min(n, s.size.Cols) {
			x = s.nextTab(x, step)
		}
		s.moveToColumn(x)
	case 'r':
		bottom := c.arg(1)
		if bottom == 0 || bottom > s.size.Rows {
			bottom = s.size.Rows
		}
		if n < bottom {
			s.top, s.bottom = n-1, bottom-1
			s.moveTo(0, 0)
		}
	case 's':
		s.saved = savedCursor{s.cursor(), s.pen}
	case 'u':
		s.restore(s.saved)
	}
}

// moveRows moves down by n rows, or up, stopping at the scroll region's margin.
func (s *Screen) moveRows(n int) {
	y := s.grid.y
	to := y + n
	if y >= s.top {
		to = max(to, s.top)
	}
	if y <= s.bottom {
		to = min(to, s.bottom)
	}
	s.moveTo(to, s.grid.x)
}

func (s *Screen) edit(c *command) {
	switch c.final {
	case 'm':
		s.pen.style.apply(c)
	case 'J', 'K':
		s.erase(c.final, c.arg(0))
	case '@', 'P', 'X':
		s.erase(c.final, c.amount(0))
	case 'S':
		s.grid.scroll(s.top, s.bottom, c.amount(0), s.blank())
	case 'T':
		s.grid.scroll(s.top, s.bottom, -c.amount(0), s.blank())
	case 'M':
		s.deleteRows(c.amount(0))
	case 'L':
		s.deleteRows(-c.amount(0))
	case 'b':
		if r := s.previous; !isControl(r) && runeWidth(r) > 0 {
			for range min(c.amount(0), s.size.Cols) {
				s.character(r)
			}
		}
	case 'g':
		if c.arg(0) == 3 {
			clear(s.tabs)
		} else if c.arg(0) == 0 {
			s.tabs[s.cursor().Col] = false
		}
	case 'h', 'l':
		if c.arg(0) == 4 {
			s.insert = c.final == 'h'
		}
	}
}

// deleteRows deletes n rows at the cursor, or inserts -n.
func (s *Screen) deleteRows(n int) {
	if y := s.grid.y; s.top <= y && y <= s.bottom {
		s.grid.scroll(y, s.bottom, n, s.blank())
	}
}

// erase runs a command that blanks cells.
func (s *Screen) erase(final byte, n int) {
	g, at, blank := s.grid, s.cursor(), s.blank()
	switch {
	case final == '@' || final == 'P':
		g.shift(at.Row, at.Col, final, n, blank)
	case final == 'X':
		g.fill(at.Row, at.Col, at.Col+n, blank)
	case n == 0 && g.x < s.size.Cols: // Nothing is to the right of a pending wrap.
		g.fill(at.Row, at.Col, s.size.Cols, blank)
	case n == 1:
		g.fill(at.Row, 0, at.Col+1, blank)
	case n == 2:
		g.fill(at.Row, 0, s.size.Cols, blank)
	}
	if final == 'J' && (n == 1 || n == 2) {
		s.fillRows(0, at.Row, blank)
	}
	if final == 'J' && (n == 0 || n == 2) {
		s.fillRows(at.Row+1, s.size.Rows, blank)
	}
}

func (s *Screen) fillRows(y, end int, c change) {
	for ; y < end; y++ {
		s.grid.fill(y, 0, s.size.Cols, c)
	}
}

func (s *Screen) setMode(mode uint16, on bool) {
	switch {
	case mode == modeOrigin:
		s.pen.origin = on
		s.moveTo(0, 0)
	case mode == modeWrap:
		if s.noWrap || !on {
			s.grid.x = s.cursor().Col
		}
		s.noWrap = !on
	case mode == modeCursor:
		s.hidden = !on
	case mode == modeSaveCursor && on:
		s.saved = savedCursor{s.cursor(), s.pen}
	case mode == modeSaveCursor:
		s.restore(s.saved)
	case isAltScreen(mode) && on && !s.alt:
		x := s.grid.x
		s.mainPen = s.pen
		s.switchScreen(savedCursor{s.cursor(), s.pen})
		s.erase('J', 2)
		s.grid.x = x
	case mode == modeAltScreen && !on && s.alt:
		s.saved = savedCursor{s.behind().cursor(), s.mainPen}
		s.switchScreen(s.saved)
	case isAltScreen(mode) && !on && s.alt:
		s.switchScreen(savedCursor{s.cursor(), s.pen})
	}
}

// switchScreen shows the other screen.
func (s *Screen) switchScreen(cursor savedCursor) {
	if s.other == nil {
		s.other = newGrid(s.size)
	}
	s.grid, s.other, s.alt = s.other, s.grid, !s.alt
	s.restore(cursor)
}

// behind returns the screen that is not shown, for reading.
func (s *Screen) behind() *Screen { return &Screen{size: s.size, grid: s.other} }

func (s *Screen) restore(saved savedCursor) {
	s.pen = saved.pen
	s.moveTo(saved.Row, saved.Col)
}

func (s *Screen) softReset() {
	at := s.cursor()
	s.saved, s.insert, s.hidden = savedCursor{}, false, false
	s.noWrap, s.top, s.bottom = false, 0, s.size.Rows-1
	s.restore(savedCursor{Cursor: at})
}

func (s *Screen) reset() {
	s.softReset()
	s.alt, s.tabs = false, nil
	s.extendTabs()
	s.erase('J', 2)
	s.moveTo(0, 0)
}
