package harness

import (
	"context"
	"encoding/json"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// watch streams a session until it ends: as frames, for a terminal, or as pages
// of its transcript.
func watch(ctx context.Context, c call, in api.WatchInput) (none ptycore.Status, err error) {
	if c.output == nil {
		return none, invalid("watch needs a request with an Output")
	}
	find := c.readable
	if in.AnyOwner && in.Frames {
		find = c.anyReadable
	}
	session, done, err := find(in.ID)
	defer done()
	if in.AnyOwner && !in.Frames {
		session, err = c.host.sessions.Find(c.Owner, in.ID)
	}
	if err != nil {
		return none, err
	}
	if in.Frames {
		return c.frames(ctx, session)
	}
	if in.Mirror {
		return c.mirror(ctx, session, in)
	}
	opts, err := c.tailOptions(session, in.TailInput)
	if err != nil {
		return none, err
	}
	lines := json.NewEncoder(c.output)
	lines.SetEscapeHTML(false)
	for page, err := range session.Follow(ctx, opts) {
		if err == nil {
			err = lines.Encode(encodeRaw(page, in.Raw))
		}
		if err != nil {
			return none, err
		}
	}
	return session.Info().Status, nil
}

// frames is watch for a client that draws the screen itself, such as the web page.
func (c call) frames(ctx context.Context, session *ptycore.Session) (ptycore.Status, error) {
	lines := json.NewEncoder(c.output)
	for frame := range session.Frames(ctx) {
		if err := lines.Encode(frame); err != nil {
			return ptycore.Status{}, err
		}
	}
	return session.Info().Status, ctx.Err()
}
