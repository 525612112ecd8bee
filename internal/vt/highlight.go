package vt

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxHighlights = 8
	minPanelRows  = 3 // two rows may be a choice and the heading above it
	minKeyLabels  = 3 // two may be the choices of two panes
)

// A Highlight is text that stands out from its surroundings, as a menu's choice does.
type Highlight struct {
	Row, Col int    // of the text's first cell, counted from zero
	Text     string // trimmed, never blank
}

// MayHighlight reports whether raw output sets reverse video or a background
// colour, without which it cannot have drawn a highlight.
func MayHighlight(raw []byte) bool {
	for {
		i := bytes.Index(raw, []byte("\x1b["))
		if i < 0 {
			return false
		}
		if f, n := measure(raw[i:]); f == csi && raw[i+n-1] == 'm' {
			var style Style
			if c := parseCommand(raw[i : i+n]); c.standard() {
				style.apply(&c)
			}
			if fillOf(style) != (fill{}) {
				return true
			}
		}
		raw = raw[i+2:]
	}
}

// Highlights returns the text that reverse video or a background colour sets
// apart, top to bottom and left to right. Of more than 8 it keeps those in the
// rarest colour, and then those nearest the cursor.
func (s Snapshot) Highlights() []Highlight {
	rows, fills := s.spans()
	markPanels(rows, fills)
	var found []span
	for y, row := range rows {
		standing := standOut(row, s.Size.Cols)
		if y >= len(rows)-2 {
			standing = dropKeyLabels(standing)
		}
		found = append(found, standing...)
	}
	// Without a sign that the focus is elsewhere, a title may be a menu's only entry.
	if rest := slices.DeleteFunc(slices.Clone(found), s.isTitleOrStatus); len(rest) > 0 || s.CursorVisible {
		found = rest
	}
	var highlights []Highlight
	for _, p := range likeliest(found, s.Cursor.Row) {
		text, col := strings.TrimSpace(p.text), p.start
		padding, _, _ := strings.Cut(p.text, text)
		for _, space := range padding {
			col += runeWidth(space)
		}
		highlights = append(highlights, Highlight{p.row, col, text})
	}
	return highlights
}

// A fill is what lies behind text. Reverse video is one fill whatever the
// foreground, so that an entry in several colours stays whole.
type fill struct {
	color   Color
	reverse bool
}

func fillOf(s Style) fill { return fill{s.BG, s.Attrs&Reverse != 0} }

// An extent is a range of columns with one fill.
type extent struct {
	fill       fill
	start, end int
}

// A span is an extent of one row, with its text.
type span struct {
	extent
	row   int
	text  string
	plain bool // in the default fill or the screen's commonest
	panel bool // part of a page, a dialog box or the like
}

func (p span) filled() bool { return p.fill != fill{} }

// isBorder reports whether r is a box-drawing character or a block.
func isBorder(r rune) bool { return '─' <= r && r <= '▟' }

func (p span) blank() bool {
	return !strings.ContainsFunc(p.text, func(r rune) bool { return !unicode.IsSpace(r) && !isBorder(r) })
}

// spans cuts each row where its fill changes, and returns each cell's fill too.
func (s Snapshot) spans() (rows [][]span, fills [][]fill) {
	rows, fills = make([][]span, len(s.Lines)), make([][]fill, len(s.Lines))
	for y, runs := range s.Lines {
		fills[y] = make([]fill, s.Size.Cols)
		for len(runs) > 0 {
			var text strings.Builder
			e := extent{fill: fillOf(runs[0].Style), start: runs[0].Col}
			for ; len(runs) > 0 && fillOf(runs[0].Style) == e.fill; runs = runs[1:] {
				text.WriteString(runs[0].Text)
				e.end = runs[0].Col + runs[0].Width
			}
			for x := e.start; x < e.end; x++ {
				fills[y][x] = e.fill
			}
			rows[y] = append(rows[y], span{extent: e, row: y, text: text.String()})
		}
	}
	return rows, fills
}

// markPanels marks the spans that are background: the page, tall blocks of one
// fill, and the pieces that a choice cuts off such a block.
func markPanels(rows [][]span, fills [][]fill) {
	page, panels := commonest(fills), map[extent]bool{}
	for y, row := range rows {
		for i := range row {
			p := &row[i]
			p.plain = p.fill == page || !p.filled()
			p.panel = p.fill == page && (p.start == 0 || p.end == len(fills[y])) || isTall(*p, fills)
			if p.panel {
				panels[p.extent] = true
			}
		}
	}
	for _, e := range popupBodies(rows) {
		panels[e] = true
	}
	for y, row := range rows {
		for i, p := range row {
			// Full width is too common to be a sign: a banner and a choice may both have it.
			row[i].panel = p.panel || panels[p.extent] && p.end-p.start < len(fills[y])
		}
	}
}

// popupBodies finds three coloured spans stacked exactly, and returns the
// extent that two of them share. So small a popup has no tall block.
func popupBodies(rows [][]span) (bodies []extent) {
	type place struct{ row, start, end int }
	seen := map[place]extent{}
	for y, row := range rows {
		for _, p := range row {
			if p.plain {
				continue
			}
			seen[place{y, p.start, p.end}] = p.extent
			first, hasFirst := seen[place{y - 2, p.start, p.end}]
			second, hasSecond := seen[place{y - 1, p.start, p.end}]
			switch {
			case !hasFirst || !hasSecond:
			case first == second || first == p.extent:
				bodies = append(bodies, first)
			case second == p.extent:
				bodies = append(bodies, second)
			}
		}
	}
	return bodies
}

// commonest returns the fill of the most cells.
func commonest(fills [][]fill) (best fill) {
	counts := map[fill]int{}
	for _, row := range fills {
		for _, f := range row {
			if counts[f]++; counts[f] > counts[best] {
				best = f
			}
		}
	}
	return best
}

// isTall reports whether p's fill spans minPanelRows in most of its columns.
func isTall(p span, fills [][]fill) bool {
	tall := 0
	for x := p.start; x < p.end; x++ {
		height := 1
		for _, step := range []int{-1, 1} {
			for y := p.row + step; height < minPanelRows && 0 <= y && y < len(fills) && fills[y][x] == p.fill; y += step {
				height++
			}
		}
		if height == minPanelRows {
			tall++
		}
	}
	return 2*tall > p.end-p.start
}

// standOut returns the spans of a row that differ from what is around them.
func standOut(row []span, cols int) (found []span) {
	if row = joinPieces(row); len(row) == 0 {
		return nil
	}
	last := row[len(row)-1]
	bar := last.end == cols && !last.plain && !last.panel
	if bar && len(row) == 3 && row[0].fill == last.fill && !row[1].blank() && (row[1].plain || !row[1].panel) {
		return row[1:2] // the choice in a menu bar
	}
	// A menu bar whose first item is chosen looks like a label and a choice, so both count.
	firstOfBar := bar && len(row) == 2 && last.row == 0
	for i, p := range row {
		stands := p.filled()
		if 0 < i && i < len(row)-1 {
			stands = stands || row[i-1].panel && row[i+1].panel // the default fill inside a coloured box
			p = withCheckboxLabel(row[i-1], p, row[i+1])
		}
		if (stands && !p.panel || firstOfBar) && !p.blank() {
			found = append(found, p)
		}
	}
	return found
}

// withCheckboxLabel extends p to its whole entry if it is the cell in "[ ]" or "( )".
func withCheckboxLabel(before, p, after span) span {
	for _, box := range []string{"[]", "()"} {
		if p.end-p.start == 1 && strings.HasSuffix(before.text, box[:1]) && strings.HasPrefix(after.text, box[1:]) {
			label := strings.FieldsFunc(after.text, isBorder)[0]
			p.start, p.text = p.start-1, box[:1]+p.text+label
		}
	}
	return p
}

// joinPieces joins spans of one fill that have only a blank gap or a hot key between them.
func joinPieces(row []span) (joined []span) {
	for i := 0; i < len(row); i++ {
		p := row[i]
		texts := []string{p.text}
		for ; p.filled() && !p.panel && i+2 < len(row); i += 2 {
			gap, next := row[i+1], row[i+2]
			if next.fill != p.fill || next.panel || !gap.blank() && utf8.RuneCountInString(gap.text) > 1 {
				break
			}
			texts, p.end = append(texts, gap.text, next.text), next.end
		}
		p.text = strings.Join(texts, "")
		joined = append(joined, p)
	}
	return joined
}

func countFills(spans []span) map[fill]int {
	counts := map[fill]int{}
	for _, p := range spans {
		counts[p.fill]++
	}
	return counts
}

// dropKeyLabels removes what repeats along a row, as in a function-key bar.
func dropKeyLabels(row []span) []span {
	counts := countFills(row)
	return slices.DeleteFunc(row, func(p span) bool { return counts[p.fill] >= minKeyLabels })
}

// isTitleOrStatus reports whether p fills the first or last row and, unlike an
// entry of a list, does not line up with the row next to it.
func (s Snapshot) isTitleOrStatus(p span) bool {
	last := len(s.Lines) - 1
	if p.end-p.start < s.Size.Cols || p.row == s.Cursor.Row || 0 < p.row && p.row < last {
		return false
	}
	return indent(s.Lines[p.row]) != indent(s.Lines[min(max(p.row-1, 1), last)])
}

// indent returns the column of a line's first letter or digit, or -1.
func indent(line []Run) int {
	for _, run := range line {
		if i := strings.IndexFunc(run.Text, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) }); i >= 0 {
			return run.Col + utf8.RuneCountInString(run.Text[:i])
		}
	}
	return -1
}

// likeliest keeps at most maxHighlights spans, in their order.
func likeliest(spans []span, cursorRow int) (kept []span) {
	counts := countFills(spans)
	distance := func(p span) int { return max(p.row-cursorRow, cursorRow-p.row) }
	for _, p := range spans {
		if kept = append(kept, p); len(kept) > maxHighlights {
			worst := slices.Index(kept, slices.MaxFunc(kept, func(a, b span) int {
				return cmp.Or(counts[a.fill]-counts[b.fill], distance(a)-distance(b))
			}))
			kept = slices.Delete(kept, worst, worst+1)
		}
	}
	return kept
}
