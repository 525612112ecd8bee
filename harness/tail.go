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
		description: "Read a session's unread output, oldest first, without waiting. With since, command or grep, read or search earlier output.",
		readOnly:    true,
		adapt: func(d *toolDescription, machine machineInfo) {
			d.input.field("lines").Description = fmt.Sprintf("at most; default %d", machine.config.TailLines)
		},
		handle: func(_ context.Context, c call, in api.TailToolInput) (ptycore.Reply, error) {
			grep, grepErr := pattern("grep", blankToEmpty(in.Grep))
			session, done, sessionErr := c.readable(in.ID)
			defer done()
			if err := cmp.Or(grepErr, notNegative("lines", in.Lines), notNegative("context", in.Context), notNegative("maxBytes", in.MaxBytes), sessionErr); err != nil {
				return ptycore.Reply{}, err
			}
			return session.Tail(ptycore.TailOptions{
				Replies: true, Since: in.Since, Command: in.Command, Grep: grep, Context: in.Context,
				MaxLines: cmp.Or(in.Lines, c.configOrDefaults().TailLines), MaxBytes: c.outputLimit(in.MaxBytes),
			})
		},
		text: tailText,
	})
}

// tailText tells a model how to read more. With since, command or grep no cursor has
// moved, so the next call needs since.
func tailText(c call, in api.TailToolInput, reply ptycore.Reply) toolText {
	m := sandboxMarkers(c.host.sandboxOf(reply, ""))
	searched := blankToEmpty(in.Grep) != ""
	again := in.Since != nil || in.Command != 0 || searched || c.isGone(c.Owner, reply.SessionID)
	m.addIf(searched && reply.Output == "" && !reply.More, "no line matches")
	m.addIf(reply.More && again, "more follows; call pty_tail again with since=%d", reply.Cursor)
	m.addIf(reply.More && (in.Command != 0 || searched), "keep the other arguments as they are")
	m.addIf(reply.More && !again, "more follows; call pty_tail again")
	m.addIf(in.Command < 0, "command %d", reply.Command)
	if searched && in.Command == 0 && reply.Status.Kind == ptycore.Prompt {
		reply.Status.ExitCode = nil // It is the last command's, and the lines may be any one's.
	}
	return c.replyText(reply, false, m...)
}

func tail(_ context.Context, c call, in api.TailInput) (found ptycore.Found, err error) {
	session, done, err := c.readable(in.ID)
	defer done()
	if err != nil {
		return found, err
	}
	opts, err := c.tailOptions(session, in)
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

func (c call) tailOptions(session *ptycore.Session, in api.TailInput) (ptycore.TailOptions, error) {
	grep, err := pattern("grep", in.Grep)
	opts := ptycore.TailOptions{Reader: in.Reader, Since: in.Since, Grep: grep, Raw: in.Raw, MaxBytes: in.MaxBytes}
	if in.Command != nil {
		opts.Command = *in.Command
	}
	if in.Context != nil {
		opts.Context = *in.Context
	}
	switch {
	case in.Reader != "" && c.isGone(session.Info().Owner, session.ID()):
		return opts, invalid("a kept transcript remembers no reader; go on with --since CURSOR")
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
