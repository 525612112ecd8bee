package vt

func (s *Screen) sequence(f form, seq []byte) {
	switch f {
	case csi:
		s.command(parseCommand(seq))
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
	case 'D', 'M':
		s.index(rune(name[0]))
	case 'E':
		s.grid.send("\r")
		s.index('D')
	case 'H':
		s.tabs[s.cursor().Col] = true
	case 'c':
		s.reset()
	case '(', ')':
		s.pen.graphics[name[0]-'('] = name[1] == '0'
	case '#':
		if name[1] == '8' { // the alignment pattern
			s.grid.use(ink{})
			s.grid.send("\x1b#8\x1b[H")
		}
	}
}

func (s *Screen) command(c command) {
	modes, on := c.privateModes()
	for _, mode := range modes {
		s.setMode(mode, on)
	}
	switch {
	case c.middle == '!' && c.final == 'p':
		s.softReset()
	case c.standard(), c.prefix == '?' && (c.final == 'J' || c.final == 'K'):
		s.move(&c)
		s.edit(&c)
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
		s.grid.send("\r")
	case 'F':
		s.moveRows(-n)
		s.grid.send("\r")
	case 'C', 'a', 'D', 'G', '`', 'd':
		s.grid.command(c.final, n)
	case 'H', 'f':
		s.grid.command('H', n, c.amount(1))
	case 'I', 'Z':
		x, step := s.cursor().Col, 1
		if c.final == 'Z' {
			step = -1
		}
		for range min(n, s.size.Cols) {
			x = s.nextTab(x, step)
		}
		s.grid.command('G', x+1)
	case 'r':
		bottom := c.arg(1)
		if bottom == 0 || bottom > s.size.Rows {
			bottom = s.size.Rows
		}
		if n < bottom {
			s.setRegion(n-1, bottom-1)
		}
	case 's':
		s.saved = savedCursor{s.cursor(), s.pen}
	case 'u':
		s.restore(s.saved)
	}
}

// moveRows moves down by n rows, or up, stopping at the scroll region's margin.
func (s *Screen) moveRows(n int) {
	y, _ := s.grid.cursor()
	to := y + n
	if y >= s.top {
		to = max(to, s.top)
	}
	if y <= s.bottom {
		to = min(to, s.bottom)
	}
	s.grid.command('d', s.rowNumber(to))
}

// rowNumber returns how a program addresses row y.
func (s *Screen) rowNumber(y int) int {
	if s.pen.origin {
		y -= s.top
	}
	return max(y, 0) + 1
}

func (s *Screen) edit(c *command) {
	switch c.final {
	case 'm':
		s.pen.style.apply(c)
	case 'J', 'K':
		s.erase(c.final, c.arg(0))
	case '@', 'P', 'X', 'L', 'M', 'S', 'T':
		s.erase(c.final, c.amount(0))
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

// erase runs a command that blanks cells.
func (s *Screen) erase(final byte, n int) {
	y, x := s.grid.cursor()
	// Nothing is to the right of a pending wrap.
	pastEnd := n == 0 && x == s.size.Cols
	s.useBackground()
	switch {
	case pastEnd && final == 'J' && y+1 < s.size.Rows:
		s.eraseFrom(y+1, 'J')
	case pastEnd:
	case final == 'J' && n == 1 && y == 1: // vt10x misses the first row
		s.grid.command(final, n)
		s.eraseFrom(0, 'K')
	default:
		s.grid.command(final, n)
	}
}

// eraseFrom erases from the start of row y, and leaves the cursor where it is.
func (s *Screen) eraseFrom(y int, final byte) {
	_, x := s.grid.cursor()
	s.grid.send("\x1b7\x1b[?6l")
	s.grid.command('H', y+1, 1)
	s.grid.command(final, 0)
	s.grid.send("\x1b8")
	s.grid.setColumn(x)
}

func (s *Screen) setMode(mode uint16, on bool) {
	switch {
	case mode == modeOrigin:
		s.pen.origin = on
		s.grid.queue = appendMode(s.grid.queue, mode, on)
	case mode == modeWrap:
		if _, x := s.grid.cursor(); x == s.size.Cols && (s.noWrap || !on) {
			s.grid.command('G', x)
		}
		s.noWrap = !on
		s.grid.queue = appendMode(s.grid.queue, mode, on)
	case mode == modeCursor:
		s.hidden = !on
	case mode == modeSaveCursor && on:
		s.saved = savedCursor{s.cursor(), s.pen}
	case mode == modeSaveCursor:
		s.restore(s.saved)
	case isAltScreen(mode) && on && !s.alt:
		_, x := s.grid.cursor()
		s.mainPen = s.pen
		s.switchScreen(savedCursor{s.cursor(), s.pen})
		s.erase('J', 2)
		s.grid.setColumn(x)
	case mode == modeAltScreen && !on && s.alt:
		s.saved = savedCursor{s.behind().cursor(), s.mainPen}
		s.switchScreen(s.saved)
	case isAltScreen(mode) && !on && s.alt:
		s.switchScreen(savedCursor{s.cursor(), s.pen})
	}
}

// switchScreen shows the other screen, with the settings that the two share.
func (s *Screen) switchScreen(cursor savedCursor) {
	if s.other == nil {
		s.other = newGrid(s.size)
	}
	s.grid.flush()
	s.grid, s.other, s.alt = s.other, s.grid, !s.alt
	s.setRegion(s.top, s.bottom)
	s.setMode(modeWrap, !s.noWrap)
	s.restore(cursor)
}

// behind returns the screen that is not shown, for reading.
func (s *Screen) behind() *Screen { return &Screen{size: s.size, grid: s.other} }

func (s *Screen) restore(saved savedCursor) {
	s.pen = saved.pen
	s.setMode(modeOrigin, s.pen.origin)
	s.grid.command('H', s.rowNumber(saved.Row), saved.Col+1)
}

func (s *Screen) setRegion(top, bottom int) {
	s.top, s.bottom = top, bottom
	s.grid.command('r', top+1, bottom+1)
}

func (s *Screen) softReset() {
	at := s.cursor()
	s.saved, s.insert, s.hidden = savedCursor{}, false, false
	s.setMode(modeWrap, true)
	s.setRegion(0, s.size.Rows-1)
	s.restore(savedCursor{Cursor: at})
}

func (s *Screen) reset() {
	s.softReset()
	s.alt, s.tabs = false, nil
	s.extendTabs()
	s.erase('J', 2)
	s.grid.send("\x1b[H")
}
