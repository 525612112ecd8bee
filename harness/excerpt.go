package harness

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

const (
	// maxExcerptLines is about as much as a browser can lay out.
	maxExcerptLines = 50_000

	// bytesPerLine bounds an excerpt of a transcript that has few line ends.
	bytesPerLine = 256

	// A page of a search has at most searchLines, each cut to matchMargin bytes around its match.
	searchLines, matchMargin = 400, 100
)

func transcript(_ context.Context, c call, in api.TranscriptInput) (api.Excerpt, error) {
	if in.Lines < 1 || in.Lines > maxExcerptLines {
		return api.Excerpt{}, invalid("lines is %d, and must be from 1 to %d; `ptyctl tail --since 0` has no limit", in.Lines, maxExcerptLines)
	}
	session, done, err := c.anyReadable(in.ID)
	defer done()
	if err != nil {
		return api.Excerpt{}, err
	}
	end := session.Info().Cursor
	opts := ptycore.TailOptions{Command: in.Command, Before: cmp.Or(in.Before, &end)}
	first, err := session.Rewind(opts)
	from := first
	if in.Since != nil {
		from = max(from, *in.Since)
	}
	limited := opts
	if limited.MaxLines, limited.MaxBytes = in.Lines, in.Lines*bytesPerLine; in.Since != nil {
		opts = limited
	} else if err == nil {
		from, err = session.Rewind(limited)
	}
	if err != nil {
		return api.Excerpt{}, err
	}
	opts.Since = &from
	reply, err := session.Tail(opts)
	excerpt := api.Excerpt{Text: reply.Output, From: from + reply.Dropped, To: reply.Cursor, Earlier: from > first, Dropped: reply.Dropped > 0}
	if reply.More {
		excerpt.Later = end - reply.Cursor
	}
	if err == nil && from == first { // Reading up to the first byte that is kept counts those that are not.
		reply, err = session.Tail(ptycore.TailOptions{Command: in.Command, Since: new(int64), Before: &first})
		excerpt.Dropped = excerpt.Dropped || reply.Dropped > 0
	}
	return excerpt, err
}

func search(_ context.Context, c call, in api.SearchInput) (api.Matches, error) {
	grep, err := regexp.Compile("(?i)" + regexp.QuoteMeta(in.Text))
	if err != nil || in.Text == "" {
		return api.Matches{}, invalid("give some text to look for")
	}
	session, done, err := c.anyReadable(in.ID)
	defer done()
	if err != nil {
		return api.Matches{}, err
	}
	found, err := session.Search(ptycore.TailOptions{Since: &in.Since, Grep: grep, MaxLines: searchLines, MaxBytes: ptycore.MaxInput})
	out := api.Matches{Matches: []api.Match{}, Cursor: found.Cursor, More: found.More, Dropped: found.Dropped > 0}
	rest := found.Output
	for _, match := range found.Matches {
		if strings.HasPrefix(rest, fmt.Sprint("[match at cursor ", match.Cursor)) { // the heading of a stretch of matches
			_, rest, _ = strings.Cut(rest, "\n")
		}
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		if at := grep.FindStringIndex(line); at != nil {
			line = strings.ToValidUTF8(line[max(0, at[0]-matchMargin):min(len(line), at[1]+matchMargin)], "")
		}
		out.Matches = append(out.Matches, api.Match{Match: match, Text: line})
	}
	return out, err
}
