package render

import (
	"bytes"
	"context"
	"errors"
	"regexp"
)

// matchWindow is how much earlier text a match may reach back into.
const matchWindow = 16 << 10

var errMatched = errors.New("matched")

// A Matcher looks for a pattern in a view as the log grows, in time proportional to
// the output.
type Matcher struct {
	view    View
	pattern *prefilter
	offset  int64  // the start of the first line that may yet change
	window  []byte // the text before that
	checked int64
}

// NewMatcher returns a Matcher for the output from offset on.
func NewMatcher(view View, pattern *regexp.Regexp, offset int64) *Matcher {
	return &Matcher{view: view, pattern: newPrefilter(pattern), offset: offset, checked: offset}
}

// Checked returns how far the output has been searched.
func (m *Matcher) Checked() int64 { return m.checked }

// Matches searches what is new before end, or as much of it as ctx leaves time for.
func (m *Matcher) Matches(ctx context.Context, end int64) bool {
	if end <= m.checked {
		return false
	}
	settled, found := m.view.Log.LastLineEnd(Span{From: m.offset, To: end})
	if !found && end-m.offset > matchWindow {
		settled = end
	}
	result, err := m.view.Render(ctx, Span{From: m.offset, To: settled}, m.add)
	if m.offset, m.checked = result.End, max(m.checked, result.End); err != nil || result.End < settled {
		return err != nil
	}
	unfinished, result, _ := m.view.collect(ctx, Span{From: settled, To: end}, Limit{})
	m.checked = result.End
	return m.pattern.match(append(m.window, unfinished...))
}

func (m *Matcher) add(text []byte) error {
	if m.window = append(m.window, text...); m.pattern.match(m.window) {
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
