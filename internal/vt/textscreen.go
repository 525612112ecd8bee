package vt

import "slices"

func (v *TextView) eraseInDisplay(how int) {
	switch {
	case how == 2, how == 0 && v.anchored && v.y == v.top && v.x == 0:
		v.newScreen()
	case how == 0:
		v.eraseInLine(0)
		for i := v.y + 1; i < len(v.rows); i++ {
			v.rows[i].clear()
		}
	case how == 1: // what is above is kept, as in a clear
		v.eraseInLine(1)
	}
}

// newScreen leaves all text behind, and starts an empty screen below it with
// the cursor at its top.
func (v *TextView) newScreen() {
	top := max(v.used(), v.y, v.top)
	if v.y > v.top && v.anchored && v.used() <= v.top {
		top = v.top // the screen is empty already
	}
	v.rows = v.rows[:top]
	if top > 0 {
		v.rows[top-1].wrapped = false
	}
	v.top, v.anchored = top, true
	v.goTo(top)
	v.wrap.leaveLine()
}

// A wipeState follows ConPTY's way to clear: home, then erase each row in turn.
type wipeState struct {
	homed bool // nothing has been printed since the cursor went home
	first *row // the top row before it was erased
}

// noteWipe is called before each erase in line. The second row makes it a clear.
func (v *TextView) noteWipe() {
	switch {
	case !v.wipe.homed || v.x > 0:
	case v.y == v.top && v.wipe.first == nil:
		first := v.rows[v.y]
		first.text = slices.Clone(first.text)
		v.wipe.first = &first
	case v.y == v.top+1 && v.wipe.first != nil:
		v.y = v.top
		v.wipe.first.taken = v.rows[v.y].taken
		v.rows[v.y], v.wipe = *v.wipe.first, wipeState{}
		v.newScreen()
		v.goTo(v.top + 1)
	}
}

// position moves to a row and column of the screen.
func (v *TextView) position(y, x int) {
	y = min(y, v.size.Rows-1)
	// Programs such as apt save the cursor, draw a bar on the last row and go back.
	if v.aside = v.saved.open && y == v.size.Rows-1 && y > 0; v.aside {
		return
	}
	if !v.anchored {
		v.anchor(y, x)
	}
	v.moveTo(v.top+y, x)
	v.wipe = wipeState{homed: y == 0 && x == 0}
}

// anchor finds the screen's top at the first absolute move. Without a StartRow it
// guesses, in a way that overwrites no text: the move is along the cursor's row
// or, if it is to the first column, to the start of a new one.
func (v *TextView) anchor(y, x int) {
	if y == 0 && x == 0 {
		v.newScreen()
		return
	}
	target := v.y
	if x == 0 && v.rows[v.y].width > 0 {
		target++
	}
	above := y - target
	if v.StartRow != nil {
		above = min(*v.StartRow, v.size.Rows-len(v.rows))
	}
	unseen := make([]row, max(above, 0))
	for i := range unseen {
		unseen[i].taken, unseen[i].offset = []byte("\n"), v.offset
	}
	v.rows = slices.Concat(unseen, v.rows)
	v.rows = v.rows[:min(len(v.rows), max(v.size.Rows, v.used()))]
	v.y, v.saved.y, v.anchored = v.y+len(unseen), v.saved.y+len(unseen), true
}

func (v *TextView) save() {
	v.saved.y, v.saved.x, v.saved.open, v.saved.set = v.y-v.top, v.x, true, true
}

func (v *TextView) restore() {
	if v.saved.set && !v.aside {
		v.moveTo(v.top+v.saved.y, v.saved.x)
		v.x = v.saved.x
	}
	v.aside, v.saved.open = false, false
}
