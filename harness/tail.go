package harness

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func tailTool() operation {
	return defineTool(api.TailTool, tool[api.TailToolInput, ptycore.Reply]{
		entry:       PTY,
		description: "Read a session's unread output, oldest first, without waiting. With since or grep, read earlier output again.",
		readOnly:    true,
		adapt: func(d *toolDescription, machine machineInfo) {
			d.input.field("lines").Description = fmt.Sprintf("at most; default %d", machine.config.TailLines)
		},
		handle: func(_ context.Context, c call, in api.TailToolInput) (ptycore.Reply, error) {
			grep, grepErr := pattern("grep", blankToEmpty(in.Grep))
			session, sessionErr := c.session(in.ID)
			if err := cmp.Or(grepErr, notNegative("lines", in.Lines), sessionErr); err != nil {
				return ptycore.Reply{}, err
			}
			limits := c.configOrDefaults()
			return session.Tail(ptycore.TailOptions{
				Replies: true, Since: in.Since, Grep: grep,
				MaxLines: cmp.Or(in.Lines, limits.TailLines), MaxBytes: limits.MaxOutputBytes,
			})
		},
		text: tailText,
	})
}

// tailText tells a model how to read more. With since or grep no cursor has moved,
// so the next call needs since.
func tailText(in api.TailToolInput, reply ptycore.Reply) string {
	var m markers
	again := in.Since != nil || blankToEmpty(in.Grep) != ""
	m.addIf(reply.More && again, "more follows; call pty_tail again with since=%d", reply.Cursor)
	m.addIf(reply.More && !again, "more follows; call pty_tail again")
	return replyText(reply, m...)
}

func tail(_ context.Context, c call, in api.TailInput) (found ptycore.Found, err error) {
	session, err := c.session(in.ID)
	if err != nil {
		return found, err
	}
	opts, err := tailOptions(session, in)
	if err != nil {
		return found, err
	}
	if opts.Output = c.output; in.Context != nil {
		found, err = session.Search(opts)
	} else {
		found.Reply, err = session.Tail(opts)
	}
	found.Reply = encodeRaw(found.Reply, in.Raw)
	return found, err
}

func tailOptions(session *ptycore.Session, in api.TailInput) (ptycore.TailOptions, error) {
	grep, err := pattern("grep", in.Grep)
	opts := ptycore.TailOptions{Reader: in.Reader, Since: in.Since, Grep: grep, Raw: in.Raw, MaxBytes: in.MaxBytes}
	if in.Command != nil {
		opts.Command = *in.Command
	}
	if in.Context != nil {
		opts.Context = *in.Context
	}
	switch {
	case in.Command != nil && *in.Command == 0:
		return opts, invalid("there is no command 0: numbers start at 1, and -1 is the last")
	case in.Command != nil && in.Reader != "":
		return opts, invalid("--command moves no reader; leave out --reader")
	case in.Context != nil && in.Grep == "":
		return opts, invalid("-C gives the lines around a match; add --grep REGEX")
	case in.Since != nil && in.Last != nil, in.Reader != "" && (in.Since != nil || in.Last != nil):
		return opts, invalid("--reader, --since and -n each say where to start; give one of them")
	case in.Last != nil && *in.Last == 0:
		opts.Since = new(session.Info().Cursor)
	case in.Last != nil:
		opts.Last = *in.Last
	}
	return opts, cmp.Or(err, notNegative("the number of lines", opts.Last), notNegative("maxBytes", in.MaxBytes))
}

// encodeRaw puts raw output in base64, because a JSON string cannot hold arbitrary bytes.
func encodeRaw(reply ptycore.Reply, raw bool) ptycore.Reply {
	if raw {
		reply.Output = base64.StdEncoding.EncodeToString([]byte(reply.Output))
	}
	return reply
}
