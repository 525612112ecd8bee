package vt

import "bytes"

// A coloured log has an escape sequence in every ten bytes, and neither the
// scanner nor a screen that is skipping needs to know what they are. They are
// passed over by an automaton that takes one shift for each byte and no branch:
// a state is a bit position, and a byte's row holds the next state there.
const (
	inText = iota * 8
	afterEscape
	inParameters
	inOther // is never left

	stateMask = 31
)

var colourStates = func() (rows [256]uint32) {
	for b := range rows {
		fromText, fromEscape, fromParameters := inText, inOther, inOther
		switch {
		case b == esc:
			fromText = afterEscape
		case b == '[':
			fromEscape = inParameters
		case '0' <= b && b <= ';':
			fromParameters = inParameters
		case b == 'm' || b == 'K':
			fromParameters = inText
		}
		rows[b] = uint32(fromText<<inText | fromEscape<<afterEscape | fromParameters<<inParameters | inOther<<inOther)
	}
	return rows
}()

func stateAfter(p []byte) (state uint32) {
	rows := &colourStates
	for ; len(p) >= 4; p = p[4:] { // Unrolled, it is a third faster.
		state = rows[p[0]] >> (state & stateMask)
		state = rows[p[1]] >> (state & stateMask)
		state = rows[p[2]] >> (state & stateMask)
		state = rows[p[3]] >> (state & stateMask)
	}
	for _, b := range p {
		state = rows[b] >> (state & stateMask)
	}
	return state & stateMask
}

// nextSequence returns the index of an ESC in p, before which there is only text,
// colours and erasures in the row. It returns -1 if that is all there is.
func nextSequence(p []byte) int {
	for i, block := 0, 16; ; block = min(4*block, 1024) {
		skip := bytes.IndexByte(p[i:], esc)
		if skip < 0 {
			return -1
		}
		i += skip
		part := p[i:min(i+block, len(p))]
		state, whole := stateAfter(part), len(part)
		if state != inText {
			whole = bytes.LastIndexByte(part, esc)
		}
		if state == inOther || whole == 0 {
			return i
		}
		i += whole
	}
}
