package vt

// Pieces splits a run into what can be placed on a grid one by one, so that no
// font can pull the text off it: stretches of ASCII, and each other character.
func (r Run) Pieces() (pieces []Run) {
	col, start, offset := r.Col, 0, 0 // of the piece that is being gathered
	cut := func(end int) {
		pieces = append(pieces, Run{Col: col, Width: end - col, Text: r.Text[start:offset], Style: r.Style})
		col, start = end, offset
	}
	var last string
	for at, text := range r.clusters() {
		ascii, paired := len(last) == 1 && len(text) == 1, offset-start > len(last)
		if offset > 0 && !ascii && (paired || !joins(last, text)) {
			cut(at)
		}
		last, offset = text, offset+len(text)
	}
	cut(r.Col + r.Width)
	return pieces
}
