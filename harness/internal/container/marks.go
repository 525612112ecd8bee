package container

import "bytes"

// longestMark bounds what is held back for a mark that never ends.
const longestMark = 4096

// A markFilter takes the supervisor's marks out of a stream.
type markFilter struct {
	prefix []byte
	held   []byte // may be the start of a mark
}

// feed passes on, in order, the text and the content of each mark.
func (f *markFilter) feed(p []byte, text func([]byte), mark func(string)) {
	if len(f.held) > 0 {
		p, f.held = append(f.held, p...), nil
	}
	for {
		before, rest, found := bytes.Cut(p, f.prefix)
		if !found {
			break
		}
		text(before)
		content, after, ended := bytes.Cut(rest, []byte("\a"))
		switch {
		case ended:
			mark(string(content))
			p = after
		case len(rest) > longestMark:
			text(f.prefix)
			p = rest
		default:
			f.held = bytes.Clone(p[len(before):])
			return
		}
	}
	if i := bytes.LastIndexByte(p, f.prefix[0]); i >= 0 && bytes.HasPrefix(f.prefix, p[i:]) {
		p, f.held = p[:i], bytes.Clone(p[i:])
	}
	text(p)
}

// flush returns what was held back, at the stream's end.
func (f *markFilter) flush() (held []byte) {
	held, f.held = f.held, nil
	return held
}
