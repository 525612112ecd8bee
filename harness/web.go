package harness

import (
	"context"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

const (
	// maxExcerptLines is about as much as a browser can lay out.
	maxExcerptLines = 50_000

	// bytesPerLine bounds an excerpt of a transcript that has few line ends.
	bytesPerLine = 256
)

func strokes(ctx context.Context, c call, in api.StrokesInput) (none struct{}, err error) {
	session, err := c.host.sessions.Find(c.Owner, in.ID)
	for _, stroke := range in.Strokes {
		switch {
		case err != nil:
			return none, err
		case stroke.Key != "":
			err = session.Press(ctx, stroke.Key)
		case stroke.Paste != "":
			err = session.Paste(ctx, stroke.Paste)
		default:
			err = session.Type(ctx, []byte(stroke.Text))
		}
	}
	return none, err
}

func transcript(_ context.Context, c call, in api.TranscriptInput) (api.Excerpt, error) {
	if in.Lines < 1 || in.Lines > maxExcerptLines {
		return api.Excerpt{}, invalid("lines is %d, and must be from 1 to %d; `ptyctl tail --since 0` has no limit", in.Lines, maxExcerptLines)
	}
	session, err := c.host.sessions.Find(c.Owner, in.ID)
	if err != nil {
		return api.Excerpt{}, err
	}
	// One line more than was asked for tells whether there are earlier ones.
	since := max(0, session.Info().Cursor-int64(in.Lines)*bytesPerLine)
	reply, err := session.Tail(ptycore.TailOptions{Since: &since, Last: in.Lines + 1})
	excerpt := api.Excerpt{Text: reply.Output}
	excerpt.Earlier = since > 0 || strings.Count(strings.TrimSuffix(excerpt.Text, "\n"), "\n") >= in.Lines
	if _, rest, _ := strings.Cut(excerpt.Text, "\n"); excerpt.Earlier && rest != "" {
		excerpt.Text = rest // drop the extra line, or the part of one
	}
	return excerpt, err
}

func closeAny(ctx context.Context, c call, in api.CloseInput) (api.Closed, error) {
	if session, err := c.host.sessions.Find(c.Owner, in.ID); err == nil {
		c.Owner = session.Info().Owner
	}
	return closeSession(ctx, c, in)
}
