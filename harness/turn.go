package harness

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/ptycore"
)

// toolTimeoutMs stays below the minute after which MCP clients give up.
const toolTimeoutMs = 30_000

func sendTool() operation {
	return defineTool(api.SendTool, tool[api.SendToolInput, ptycore.Reply]{
		entry: PTY,
		description: "Type text or press keys in a session. Returns as soon as the command finishes or waits for input, " +
			"with the new output and the exit code. No need to sleep or poll.",
		handle: func(ctx context.Context, c call, in api.SendToolInput) (_ ptycore.Reply, err error) {
			if in.Keys, err = spellOutText(in.Keys); err != nil {
				return ptycore.Reply{}, err
			}
			wait := c.withToolLimits(api.WaitToolInput{ID: in.ID, Waiting: in.Waiting, Limit: in.Limit})
			return send(ctx, c, api.SendInput{WaitInput: wait, Typing: in.Typing})
		},
		text: func(c call, in api.SendToolInput, reply ptycore.Reply) toolText {
			return c.turnText(in.Waiting, in.Limit, reply)
		},
	})
}

// spellOutText replaces each of a model's keys that can only be text, such as ":wq", by its
// characters. One that could be a misspelt name is refused rather than typed.
func spellOutText(keys []string) (spelt []string, _ error) {
	for _, key := range keys {
		switch _, err := vt.Key(key, vt.Modes{}); {
		case err == nil:
			spelt = append(spelt, key)
		case key != "" && strings.ContainsRune(`abcdefghijklmnopqrstuvwxyz<{[\^`, unicode.ToLower(rune(key[0]))):
			return nil, invalid("nothing was typed: %v, or put it in data, which is typed before the keys", err)
		default:
			spelt = append(spelt, strings.Split(key, "")...)
		}
	}
	return spelt, nil
}

// waitTool is not read-only, since a wait types a hook into a shell that has none.
func waitTool() operation {
	return defineTool(api.WaitTool, tool[api.WaitToolInput, ptycore.Reply]{
		entry:       PTY,
		description: "Wait until a session's command finishes, asks for input, or prints a match for until. Returns the new output.",
		handle: func(ctx context.Context, c call, in api.WaitToolInput) (ptycore.Reply, error) {
			return wait(ctx, c, c.withToolLimits(in))
		},
		text: func(c call, in api.WaitToolInput, reply ptycore.Reply) toolText {
			text := c.turnText(in.Waiting, in.Limit, reply)
			if session, err := c.session(reply.SessionID); len(in.IDs) > 0 {
				info := ptycore.Info{SessionID: reply.SessionID}
				if err == nil {
					info = session.Info()
				}
				text.markers = slices.Insert(text.markers, 0, "session "+sessionName(info))
			}
			return text
		},
	})
}

// withToolLimits adds the default timeout and the output limit that apply to a
// model, and not to the command line.
func (c call) withToolLimits(in api.WaitToolInput) api.WaitInput {
	in.ID, in.Until = blankToEmpty(in.ID), blankToEmpty(in.Until)
	in.IDs = slices.DeleteFunc(slices.Clone(in.IDs), func(id string) bool { return blankToEmpty(id) == "" })
	in.TimeoutMs, in.MaxBytes = cmp.Or(in.TimeoutMs, toolTimeoutMs), c.outputLimit(in.MaxBytes)
	return api.WaitInput{WaitToolInput: in, Recent: true}
}

func (c call) turnText(in api.Waiting, limit api.Limit, reply ptycore.Reply) toolText {
	m := append(sandboxMarkers(c.host.sandboxOf(reply, "")), waitMarkers(in, reply)...)
	return c.replyText(reply, limit.MaxBytes == 0, m...)
}

// waitMarkers say where a wait fell short.
func waitMarkers(in api.Waiting, reply ptycore.Reply) (m markers) {
	m.addIf(reply.More && reply.Omitted == nil, "more follows; call pty_tail")
	m.addIf(blankToEmpty(in.Until) != "" && !reply.Matched, "until did not match")
	m.addIf(reply.TimedOut, "timed out after %dms", cmp.Or(in.TimeoutMs, toolTimeoutMs))
	return m
}

func send(ctx context.Context, c call, in api.SendInput) (ptycore.Reply, error) {
	if len(in.IDs) > 0 || in.Answered {
		return ptycore.Reply{}, invalid("ids and answered are for wait")
	}
	sessions, opts, err := c.prepareWait(in.WaitInput)
	if err != nil {
		return ptycore.Reply{}, err
	}
	session := sessions[0]
	if in.Hook && in.Data == "" && len(in.Keys) == 0 {
		return session.Hook(ctx, opts)
	}
	if in.Hook {
		if _, err := session.Hook(ctx, ptycore.WaitOptions{Timeout: opts.Timeout, NoWait: true}); err != nil {
			return ptycore.Reply{}, err
		}
	}
	enter := len(in.Keys) == 0
	if in.Submit != nil {
		enter = *in.Submit
	}
	if len(in.Keys) > 0 && in.Data == "" {
		return session.Keys(ctx, in.Keys, opts)
	}
	return session.SendKeys(ctx, string(in.Data), in.Keys, ptycore.SendOptions{WaitOptions: opts, NoEnter: !enter})
}

func wait(ctx context.Context, c call, in api.WaitInput) (ptycore.Reply, error) {
	sessions, opts, err := c.prepareWait(in)
	switch {
	case err != nil:
		return ptycore.Reply{}, err
	case len(sessions) > 1 || c.onlyNews:
		return ptycore.WaitAny(ctx, sessions, opts)
	}
	return sessions[0].Wait(ctx, opts)
}

// asTurn wraps a handler so that its reply comes with the session's sandbox.
func asTurn[In any](handle handler[In, ptycore.Reply]) handler[In, api.Turn] {
	return func(ctx context.Context, c call, in In) (turn api.Turn, err error) {
		output := &tailWriter{Writer: c.output}
		if receiver, ok := c.output.(lossReceiver); ok {
			c.output = lossyWriter{output, receiver}
		} else if c.output != nil {
			c.output = output
		}
		turn.Reply, err = handle(ctx, c, in)
		turn.Sandbox = c.host.sandboxOf(turn.Reply, string(output.last))
		return turn, err
	}
}

// prepareWait checks all of a wait's input, so that nothing is typed for a call
// that would then fail.
func (c call) prepareWait(in api.WaitInput) (sessions []*ptycore.Session, opts ptycore.WaitOptions, err error) {
	until, untilErr := pattern("until", in.Until)
	timeout, timeoutErr := duration("timeoutMs", in.TimeoutMs)
	if c.waited > 0 {
		timeout = max(cmp.Or(timeout, defaultWait)-c.waited, time.Millisecond)
	}
	opts = ptycore.WaitOptions{
		Timeout: timeout, Until: until, Recent: in.Recent, AnyOutput: in.Output, Answered: in.Answered, Exit: in.Exit, NoWait: in.NoWait,
		MaxBytes: in.MaxBytes, Output: c.output, Live: in.Live,
	}
	if in.NoWait && (until != nil || in.Exit) {
		return nil, opts, invalid("--no-wait cannot go with --until or --exit; send first, then wait")
	}
	if err := cmp.Or(untilErr, timeoutErr, notNegative("maxBytes", in.MaxBytes)); err != nil {
		return nil, opts, err
	}
	ids := in.IDs
	if in.ID != "" || len(ids) == 0 {
		ids = append([]string{in.ID}, ids...)
	}
	for _, id := range ids {
		session, err := c.session(id)
		if err != nil {
			return nil, opts, err
		}
		if !slices.Contains(sessions, session) {
			sessions = append(sessions, session)
		}
	}
	return sessions, opts, nil
}
