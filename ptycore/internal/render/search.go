package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// A Match says where a matching line lies.
type Match struct {
	Offset  int64 // at which the line begins
	Command int   // whose output holds it, or 0
}

// A Search finds the lines of a view that match its Grep, and gives each with the
// lines around it. It can be given one span after another.
type Search struct {
	view    View
	pattern *regexp.Regexp
	context int

	before []locatedLine // the lines since the last that was given, as far as they are context
	after  int           // how many more lines are context of the last match
	joined bool          // the line before those has been given
}

type locatedLine struct {
	text   []byte
	offset int64
}

// NewSearch returns a Search that gives context lines on each side of a match. Each
// stretch of lines comes under one that says where its first match lies.
func NewSearch(view View, context int) *Search {
	s := &Search{view: view, pattern: view.Grep, context: context}
	s.view.Grep = nil
	return s
}

// Precede has the last lines of span serve as context for the first page.
func (s *Search) Precede(span Span) {
	if s.context == 0 || span.Empty() {
		return
	}
	lines := lineSplitter{each: func(line []byte, _ int64) error {
		s.remember(line, span.To)
		return nil
	}}
	ctx := context.Background()
	_, _ = s.view.render(ctx, s.view.Last(ctx, span, Limit{Lines: s.context}), false, lines.write) // Nothing in it fails.
}

// Page streams what span holds to emit, and tells each match to found. It stops
// before the match that would pass the limit, unless that is the first.
func (s *Search) Page(ctx context.Context, span Span, bound Limit, emit func([]byte) error, found func(Match) (more bool)) (Result, error) {
	var out []byte
	var stop int64
	count, matches := tally{limit: bound}, 0
	lines := lineSplitter{each: func(line []byte, offset int64) error {
		match := Match{Offset: max(offset, span.From)}
		isMatch := matchesLine(s.pattern, line)
		if !isMatch && s.after == 0 {
			s.remember(line, match.Offset)
			return nil
		}
		start := len(out)
		if stop = match.Offset; isMatch {
			match.Command = s.view.Index.NumberAt(match.Offset)
			if out = s.appendBefore(out, match); len(s.before) > 0 {
				stop = s.before[0].offset
			}
		}
		out = append(out, line...)
		// Lines that were drawn at once have one offset, and no page can end among them.
		if full := count.add(out[start:]) != nil; full && matches > 0 && stop > span.From || isMatch && !found(match) {
			out, s.before, s.joined = out[:start], nil, false
			return errTooMuch
		}
		if s.after--; isMatch {
			s.before, s.after, s.joined, matches = s.before[:0], s.context, true, matches+1
		}
		return nil
	}}
	// One line more than the context shows that the next match is not joined to the last.
	lines.filter, lines.before, lines.wantsAll = newPrefilter(s.pattern), s.context+1, func() bool { return s.after > 0 }
	flush := func(err error) error {
		text := out
		out = out[:0]
		return cmp.Or(emitSome(emit, text), err)
	}
	result, err := s.view.render(ctx, span, true, func(text []byte, origins []vt.Origin) error { return flush(lines.write(text, origins)) })
	if err == nil {
		err = flush(lines.flush())
	}
	if errors.Is(err, errTooMuch) {
		result.End, err = stop, nil
	}
	return result, err
}

// remember keeps a line that may turn out to come before a match.
func (s *Search) remember(line []byte, offset int64) {
	var spare []byte
	if len(s.before) == s.context {
		if s.joined = false; s.context == 0 {
			return
		}
		spare, s.before = s.before[0].text[:0], s.before[1:]
	}
	s.before = append(s.before, locatedLine{append(spare, line...), offset})
}

func (s *Search) appendBefore(out []byte, match Match) []byte {
	switch {
	case s.joined:
	case match.Command > 0:
		out = fmt.Appendf(out, "[match at cursor %d, in command %d]\n", match.Offset, match.Command)
	default:
		out = fmt.Appendf(out, "[match at cursor %d]\n", match.Offset)
	}
	for _, line := range s.before {
		out = append(out, line.text...)
	}
	return out
}
