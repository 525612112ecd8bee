package ptycore

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/ptyctl/ptyctl/internal/turn"
)

const (
	// matchWindow is how much earlier text a match may reach back into.
	matchWindow = 16 << 10

	// matchStride is how much of a flood is searched between two looks at the clock.
	matchStride = 1 << 20
)

var errMatched = errors.New("matched")

// A matcher looks for a pattern in the replies' view as it grows, in time
// proportional to the output.
type matcher struct {
	session *Session
	pattern *regexp.Regexp
	offset  int64  // the start of the first line that may yet change
	window  []byte // the text before that
	checked int64  // how far the output had come at the last look
}

// matches searches what is new in an observation. Of a program that still runs
// it searches one stride, and checked tells how far that was.
func (m *matcher) matches(now observation) bool {
	from := max(m.offset, m.checked)
	if now.end <= from {
		return false
	}
	if stride := max(from, m.session.log.bounds().From) + matchStride; now.status.Kind == Running && now.end > stride {
		if end, found := m.session.log.lastLineEnd(turn.Span{From: from, To: stride}); found {
			now.end = end
		}
	}
	m.checked = now.end
	if now.status.FullScreen && m.pattern.MatchString(m.session.snapshot().Text()) {
		return true
	}

	text := m.session.view(replyView)
	settled, found := m.session.log.lastLineEnd(turn.Span{From: m.offset, To: now.end})
	if !found && now.end-m.offset > matchWindow {
		settled = now.end
	}
	if _, err := text.render(turn.Span{From: m.offset, To: settled}, m.add); err != nil {
		return true
	}
	m.offset = settled
	unfinished, _, _ := text.collect(turn.Span{From: settled, To: now.end}, limit{})
	return m.pattern.Match(append(m.window, unfinished...))
}

func (m *matcher) add(text []byte) error {
	if m.window = append(m.window, text...); m.pattern.Match(m.window) {
		return errMatched
	}
	if excess := len(m.window) - matchWindow; excess > 0 {
		// Cut after a newline, or the cut would pass for the start of a line.
		excess = bytes.LastIndexByte(m.window[:excess], '\n') + 1
		if len(m.window)-excess > 2*matchWindow {
			excess = len(m.window) - matchWindow
		}
		m.window = append(m.window[:0], m.window[excess:]...)
	}
	return nil
}
