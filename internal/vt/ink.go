package vt

import "github.com/hinshun/vt10x"

// An ink is what a cell has besides its first character. vt10x's cells have no room for
// combining characters, for several attributes, or to tell RGB from the palette, so each
// holds the number of an ink as its foreground colour.
type ink struct {
	style     Style
	combining string // accents and the like, and joined emoji
}

// inks are those of one grid. The zero value has none.
type inks struct {
	current  ink // that vt10x writes and erases with
	byNumber map[vt10x.Color]ink
	numbers  map[ink]vt10x.Color
	next     vt10x.Color
}

func (g *grid) use(k ink) {
	if k == g.inks.current {
		return
	}
	if g.inks.current = k; k == (ink{}) {
		g.command('m', 0)
		return
	}
	n, ok := g.inks.numbers[k]
	if !ok {
		n = g.addInk(k)
	}
	g.command('m', 38, 2, int(n>>16), int(n>>8&0xff), int(n&0xff))
}

func (g *grid) addInk(k ink) vt10x.Color {
	all := &g.inks
	if all.byNumber == nil || len(all.byNumber) > 2*g.cols*len(g.rows)+256 {
		g.forgetUnusedInks()
	}
	for taken := true; taken; _, taken = all.byNumber[all.next] {
		all.next = (all.next + 1) & 0xffffff
	}
	all.byNumber[all.next], all.numbers[k] = k, all.next
	return all.next
}

func (g *grid) forgetUnusedInks() {
	all, old := &g.inks, g.inks.byNumber
	all.byNumber, all.numbers = map[vt10x.Color]ink{}, map[ink]vt10x.Color{}
	for y := 0; y < len(g.rows) && old != nil; y++ {
		for x := range g.cols {
			n := g.send().Cell(x, y).FG
			if k, ok := old[n]; ok {
				all.byNumber[n], all.numbers[k] = k, n
			}
		}
	}
}
