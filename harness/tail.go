package harness

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/ptyctl/ptyctl/internal/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func tailTool() operation {
	return defineTool(api.TailTool, tool[api.TailToolInput, ptycore.Reply]{
		entry:       PTY,
		description: "Read a session's unread output, oldest first, without waiting. With since or grep, read earlier output again.",
		readOnly:    true,
		tailor: func(o *offer, here survey) {
			o.input.field("lines").Description = fmt.Sprintf("at most; default %d", here.config.TailLines)
		},
		handle: func(_ context.Context, c call, in api.TailToolInput) (ptycore.Reply, error) {
			grep, grepErr := pattern("grep", unblank(in.Grep))
			session, sessionErr := c.session(in.ID)
			if err := cmp.Or(grepErr, notNegative("lines", in.Lines), sessionErr); err != nil {
				return ptycore.Reply{}, err
			}
			limits := c.limits()
			return session.Tail(ptycore.TailOptions{
				Replies: true, Since: in.Since, Grep: grep,
				MaxLines: cmp.Or(in.Lines, limits.TailLines), MaxBytes: limits.MaxOutputBytes,
			})
		},
		text: func(_ api.TailToolInput, reply ptycore.Reply) string { return replyText(reply) },
	})
}

func screenTool() operation {
	return defineTool(api.ScreenTool, tool[api.ScreenInput, ptycore.Screen]{
		entry:       PTY,
		description: "See a session's screen as a person would, for editors, menus and other full-screen programs.",
		readOnly:    true,
		handle: func(ctx context.Context, c call, in api.ScreenInput) (ptycore.Screen, error) {
			shown, err := screen(ctx, c, in)
			if limit := c.limits().MaxOutputBytes; len(shown.Text) > limit {
				return ptycore.Screen{}, invalid("the screen takes %d bytes, and a reply at most %d; ask for text, or shrink it with pty_resize",
					len(shown.Text), limit)
			}
			return shown, err
		},
		text: func(_ api.ScreenInput, screen ptycore.Screen) string {
			return withMarkers(screen.Text, fmt.Sprintf("cursor: row %d, col %d", screen.Cursor.Row, screen.Cursor.Col))
		},
	})
}

func screen(_ context.Context, c call, in api.ScreenInput) (ptycore.Screen, error) {
	session, err := c.session(in.ID)
	if err != nil {
		return ptycore.Screen{}, err
	}
	return session.Screen(cmp.Or(unblank(in.Format), ptycore.ScreenText))
}

func tail(_ context.Context, c call, in api.TailInput) (ptycore.Reply, error) {
	session, err := c.session(in.ID)
	if err != nil {
		return ptycore.Reply{}, err
	}
	opts, err := tailOptions(session, in)
	if err != nil {
		return ptycore.Reply{}, err
	}
	opts.Output = c.output
	reply, err := session.Tail(opts)
	return forJSON(reply, in.Raw), err
}

func watch(ctx context.Context, c call, in api.WatchInput) (none ptycore.Status, err error) {
	if c.output == nil {
		return none, invalid("watch needs a request with an Output")
	}
	session, err := c.session(in.ID)
	if in.AnyOwner {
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
	opts, err := tailOptions(session, in.TailInput)
	if err != nil {
		return none, err
	}
	lines := json.NewEncoder(c.output)
	lines.SetEscapeHTML(false)
	for page, err := range session.Follow(ctx, opts) {
		if err == nil {
			err = lines.Encode(forJSON(page, in.Raw))
		}
		if err != nil {
			return none, err
		}
	}
	return session.Info().Status, nil
}

func tailOptions(session *ptycore.Session, in api.TailInput) (ptycore.TailOptions, error) {
	grep, err := pattern("grep", in.Grep)
	opts := ptycore.TailOptions{Reader: in.Reader, Since: in.Since, Grep: grep, Raw: in.Raw, MaxBytes: in.MaxBytes}
	switch {
	case in.Since != nil && in.Last != nil, in.Reader != "" && (in.Since != nil || in.Last != nil):
		return opts, invalid("--reader, --since and -n each say where to start; give one of them")
	case in.Last != nil && *in.Last == 0:
		opts.Since = new(session.Info().Cursor)
	case in.Last != nil:
		opts.Last = *in.Last
	}
	return opts, cmp.Or(err, notNegative("the number of lines", opts.Last), notNegative("maxBytes", in.MaxBytes))
}

// forJSON keeps raw output exact, as a JSON string would not.
func forJSON(reply ptycore.Reply, raw bool) ptycore.Reply {
	if raw {
		reply.Output = base64.StdEncoding.EncodeToString([]byte(reply.Output))
	}
	return reply
}
