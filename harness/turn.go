package harness

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// toolTimeoutMs stays below the minute after which MCP clients give up.
const toolTimeoutMs = 30_000

func sendTool() operation {
	return defineTool(api.SendTool, tool[api.SendToolInput, ptycore.Reply]{
		entry: PTY,
		description: "Type text or press keys in a session. Returns as soon as the command finishes or waits for input, " +
			"with the new output and the exit code. No need to sleep or poll.",
		handle: func(ctx context.Context, c call, in api.SendToolInput) (ptycore.Reply, error) {
			in.Keys = slices.DeleteFunc(in.Keys, func(key string) bool { return key == "" })
			return send(ctx, c, api.SendInput{WaitInput: c.withToolLimits(in.WaitToolInput), Typing: in.Typing})
		},
		text: func(in api.SendToolInput, reply ptycore.Reply) string { return turnText(in.WaitToolInput, reply) },
	})
}

func waitTool() operation {
	return defineTool(api.WaitTool, tool[api.WaitToolInput, ptycore.Reply]{
		entry:       PTY,
		description: "Wait until a session's command finishes, asks for input, or prints a match for until. Returns the new output.",
		readOnly:    true,
		handle: func(ctx context.Context, c call, in api.WaitToolInput) (ptycore.Reply, error) {
			return wait(ctx, c, c.withToolLimits(in))
		},
		text: turnText,
	})
}

// withToolLimits adds the default timeout and the output limit that apply to a
// model, and not to the command line.
func (c call) withToolLimits(in api.WaitToolInput) api.WaitInput {
	in.Until = blankToEmpty(in.Until)
	in.TimeoutMs = cmp.Or(in.TimeoutMs, toolTimeoutMs)
	return api.WaitInput{WaitToolInput: in, MaxBytes: c.configOrDefaults().MaxOutputBytes}
}

func turnText(in api.WaitToolInput, reply ptycore.Reply) string {
	var m markers
	m.addIf(reply.More && reply.Omitted == nil, "more follows; call pty_tail")
	m.addIf(blankToEmpty(in.Until) != "" && !reply.Matched, "until did not match")
	m.addIf(reply.TimedOut, "timed out after %dms", cmp.Or(in.TimeoutMs, toolTimeoutMs))
	return replyText(reply, m...)
}

func send(ctx context.Context, c call, in api.SendInput) (ptycore.Reply, error) {
	session, opts, err := c.prepareWait(in.WaitInput)
	if err != nil {
		return ptycore.Reply{}, err
	}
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
	session, opts, err := c.prepareWait(in)
	if err != nil {
		return ptycore.Reply{}, err
	}
	return session.Wait(ctx, opts)
}

// A lossReceiver is an output that learns later whether it was delivered. See
// [ptycore.WaitOptions].
type lossReceiver interface {
	OnLoss(giveBack func(arrived int64))
}

// asTurn wraps a handler so that its reply comes with the session's sandbox.
func asTurn[In any](handle handler[In, ptycore.Reply]) handler[In, api.Turn] {
	return func(ctx context.Context, c call, in In) (turn api.Turn, err error) {
		output := &tailWriter{Writer: c.output}
		if receiver, ok := c.output.(lossReceiver); ok {
			c.output = struct {
				io.Writer
				lossReceiver
			}{output, receiver}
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
func (c call) prepareWait(in api.WaitInput) (*ptycore.Session, ptycore.WaitOptions, error) {
	until, untilErr := pattern("until", in.Until)
	timeout, timeoutErr := duration("timeoutMs", in.TimeoutMs)
	session, sessionErr := c.session(in.ID)
	opts := ptycore.WaitOptions{
		Timeout: timeout, Until: until, Exit: in.Exit, NoWait: in.NoWait, MaxBytes: in.MaxBytes, Output: c.output,
	}
	if in.NoWait && (until != nil || in.Exit) {
		return nil, opts, invalid("--no-wait cannot go with --until or --exit; send first, then wait")
	}
	return session, opts, cmp.Or(untilErr, timeoutErr, notNegative("maxBytes", in.MaxBytes), sessionErr)
}
