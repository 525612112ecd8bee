package render

import (
	"bytes"
	"regexp"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
)

// A sizedText is a text view that changes size where the terminal did, and tells
// origins by their offset in the log.
type sizedText struct {
	*vt.TextView
	resizes []outlog.Resize // those to come
	written int64           // bytes
	base    int64           // an offset in the log, less the same in what was written
}

func newSizedText(sizes []outlog.Resize, offset int64) *sizedText {
	return &sizedText{TextView: vt.NewTextView(sizes[0].Size), resizes: sizes[1:], base: offset}
}

// write reads raw output, which is at offset in the log.
func (t *sizedText) write(raw []byte, offset int64) {
	t.base, t.written = offset-t.written, t.written+int64(len(raw))
	for ; len(t.resizes) > 0 && t.resizes[0].Offset < offset+int64(len(raw)); t.resizes = t.resizes[1:] {
		n := max(0, t.resizes[0].Offset-offset)
		t.Write(raw[:n])
		t.Resize(t.resizes[0].Size)
		raw, offset = raw[n:], offset+n
	}
	t.Write(raw)
}

// emit passes on text that has just been taken from the view.
func (t *sizedText) emit(text []byte, emit emitter) error {
	origins := t.Origins()
	if len(text) == 0 {
		return nil
	}
	for i := range origins {
		origins[i].Offset += t.base
	}
	return emit(text, origins)
}

// rawOrigins returns, if they are wanted, where the lines of raw output begin.
func rawOrigins(raw []byte, offset int64, wanted bool) (origins []vt.Origin) {
	if !wanted {
		return nil
	}
	i := 0
	for line := range bytes.Lines(raw) {
		origins, i = append(origins, vt.Origin{Index: i, Offset: offset + int64(i)}), i+len(line)
	}
	return origins
}

// boundary returns the length of the longest prefix of raw that ends a line, or else
// that has no half character or sequence.
func boundary(raw []byte) int {
	if n := vt.WholePrefix(raw[:bytes.LastIndexByte(raw, '\n')+1]); n > 0 {
		return n
	}
	if n := vt.WholePrefix(raw); n > 0 {
		return n
	}
	return len(raw)
}

// A lineSplitter passes on text a line at a time, with the offset at which that begins.
// A very long line comes in pieces.
type lineSplitter struct {
	each func(line []byte, offset int64) error

	// filter, if set, has lines left out that cannot match, except for so many before one
	// that may, and while wantsAll returns true.
	filter   *prefilter
	before   int
	wantsAll func() bool

	line   []byte
	offset int64
}

func (s *lineSplitter) write(text []byte, origins []vt.Origin) error {
	if s.filter != nil {
		s.filter.reset(text)
	}
	for i, wanted := 0, -1; i < len(text); {
		if s.filter != nil && len(s.line) == 0 && i > wanted && (s.wantsAll == nil || !s.wantsAll()) {
			wanted = s.filter.next(i)
			i += startOfLastLines(text[i:wanted], s.before+1)
		}
		line := text[i:]
		if end := bytes.IndexByte(line, '\n'); end >= 0 {
			line = line[:end+1]
		} else if len(line) == 0 {
			break
		}
		for ; len(origins) > 0 && origins[0].Index <= i; origins = origins[1:] {
			if len(s.line) == 0 {
				s.offset = origins[0].Offset
			}
		}
		i, s.line = i+len(line), append(s.line, line...)
		if line[len(line)-1] == '\n' || len(s.line) >= outlog.LongestLine {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// startOfLastLines returns where the last n lines of text begin, of which the last has no newline and may be empty.
func startOfLastLines(text []byte, n int) int {
	end := len(text)
	for ; n > 0 && end >= 0; n-- {
		end = bytes.LastIndexByte(text[:end], '\n')
	}
	return end + 1
}

func (s *lineSplitter) flush() error {
	line := s.line
	if s.line = s.line[:0]; len(line) == 0 {
		return nil
	}
	return s.each(line, s.offset)
}

func matchesLine(pattern *regexp.Regexp, line []byte) bool {
	return pattern.Match(bytes.TrimRight(line, "\r\n"))
}
