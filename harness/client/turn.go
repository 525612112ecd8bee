package client

import (
	"context"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// WaitOptions say when a call returns. With the zero value it returns at the user's next
// turn, or after 30 seconds. [ptycore.WaitOptions] describes the fields in full.
type WaitOptions struct {
	// Timeout bounds the wait. When it runs out the reply says TimedOut, and nothing is killed.
	Timeout time.Duration

	// Until is a regular expression. The call waits past input turns for output that matches.
	Until string

	AnyOutput bool // also return as soon as there is new output
	Answered  bool // for Wait: first wait for somebody else to answer the present question
	Exit      bool // wait past every turn, for the session's end
	NoWait    bool // return as soon as the input is written, and read nothing

	// MaxBytes, if set, bounds the output to its head and its tail. Reply.Omitted tells what lies between.
	MaxBytes int
}

// SendOptions say how text is sent, and what is waited for.
type SendOptions struct {
	WaitOptions

	// NoEnter leaves out the Enter that otherwise follows the text.
	NoEnter bool
}

// Send types text and Enter, and returns the output up to the next turn: when the command
// has finished, or a program waits for input.
func (c *Client) Send(ctx context.Context, id, text string, opts SendOptions) (ptycore.Reply, error) {
	typing := api.Typing{Data: api.Text(text), Submit: new(!opts.NoEnter)}
	return untilTurn(ctx, c, api.Send, api.SendInput{WaitInput: opts.input(id), Typing: typing})
}

// Keys is Send for keys, which are named as in tmux: "Enter", "Up", "C-c", "q".
func (c *Client) Keys(ctx context.Context, id string, keys []string, opts WaitOptions) (ptycore.Reply, error) {
	typing := api.Typing{Keys: keys, Submit: new(false)} // No keys must not mean Enter.
	return untilTurn(ctx, c, api.Send, api.SendInput{WaitInput: opts.input(id), Typing: typing})
}

// Wait returns at the next turn, which may be now, with the output that Send, Keys and
// Wait have not yet returned to anybody.
func (c *Client) Wait(ctx context.Context, id string, opts WaitOptions) (ptycore.Reply, error) {
	return untilTurn(ctx, c, api.Wait, opts.input(id))
}

func untilTurn[In any](ctx context.Context, c *Client, op api.Op[In, api.Turn], in In) (ptycore.Reply, error) {
	turn, output, err := consume(ctx, c, op, in)
	turn.Reply.Output = output
	return turn.Reply, err
}

func (o WaitOptions) input(id string) api.WaitInput {
	return api.WaitInput{
		WaitToolInput: api.WaitToolInput{
			ID: id, Waiting: api.Waiting{Until: o.Until, TimeoutMs: milliseconds(o.Timeout)},
			Output: o.AnyOutput, Answered: o.Answered, Limit: api.Limit{MaxBytes: o.MaxBytes},
		},
		Exit: o.Exit, NoWait: o.NoWait,
	}
}
