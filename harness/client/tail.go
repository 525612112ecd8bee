package client

import (
	"context"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// TailOptions say which part of a transcript to read. At most one of Reader, Since and
// Last says where it starts. [ptycore.TailOptions] describes the fields in full.
type TailOptions struct {
	// Reader names the position to read from and move. Each name has its own.
	Reader string

	// These move no reader.
	Since   *int64                // from this cursor; 0 is the beginning
	Last    int                   // this many lines from the end
	Command ptycore.CommandNumber // only this command's output; -1 is the last
	Grep    string                // only the lines that match this regular expression

	// Raw reads the bytes as the program wrote them, rather than text.
	Raw bool

	// MaxBytes, if set, leaves the rest unread, and sets Reply.More.
	MaxBytes int
}

// Tail reads a session's transcript, prompts and commands included, without waiting. With the
// zero options it goes on where the last such call left off. It takes nothing from Send or Wait.
func (c *Client) Tail(ctx context.Context, id string, opts TailOptions) (ptycore.Reply, error) {
	found, output, err := consume(ctx, c, api.Tail, opts.input(id))
	found.Output = output
	return found.Reply, err
}

// Screen returns what a session's terminal shows now. An empty format means text.
func (c *Client) Screen(ctx context.Context, id string, format ptycore.ScreenFormat) (ptycore.Screen, error) {
	var text strings.Builder // streamed, since a large screen does not fit in a result
	screen, err := do(ctx, c, api.Screen, api.ScreenInput{ID: id, Format: format}, exchange{output: &text})
	if err == nil {
		screen.Text = text.String()
	}
	return screen, err
}

// History lists the commands of a session's shell, oldest first. If last is not zero, it lists
// only that many of the newest.
func (c *Client) History(ctx context.Context, id string, last int) ([]ptycore.Command, error) {
	history, err := call(ctx, c, api.History, api.HistoryInput{ID: id, Last: unlessZero(last)})
	return history.Commands, err
}

func (o TailOptions) input(id string) api.TailInput {
	return api.TailInput{
		ID: id, Reader: o.Reader, Since: o.Since, Last: unlessZero(o.Last), Command: unlessZero(o.Command),
		Grep: o.Grep, Raw: o.Raw, MaxBytes: o.MaxBytes,
	}
}

func unlessZero[T ~int](n T) *T {
	if n == 0 {
		return nil
	}
	return &n
}
