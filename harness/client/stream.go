package client

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// Follow yields a session's transcript a page at a time, as it comes, until the session has
// exited or the Command that opts name has ended. It starts at the beginning unless opts
// say otherwise, and moves no reader. An error, such as that of ctx, ends it.
func (c *Client) Follow(ctx context.Context, id string, opts TailOptions) iter.Seq2[ptycore.Reply, error] {
	return func(yield func(ptycore.Reply, error) bool) {
		lines, stop := stream(ctx, c, api.Watch, api.WatchInput{TailInput: opts.input(id)})
		defer stop()
		for page, err := range decode[ptycore.Reply](ctx, lines) {
			if opts.Raw && err == nil {
				var raw []byte
				raw, err = base64.StdEncoding.DecodeString(page.Output)
				page.Output = string(raw)
			}
			if !yield(page, err) || err != nil {
				return
			}
		}
	}
}

// Events returns once the daemon is watching, so the sequence misses nothing that happens
// afterwards. It has the events of the sessions that are named, and ends when those are closed.
// With no ids it has those of all the owner's sessions and jobs, and ends when the daemon
// stops. An error, such as that of ctx, ends it too.
//
// Range over it once, or else cancel ctx, to release its connection. It takes no output from
// anybody. A caller that is too slow loses events, and Event.Dropped says so.
func (c *Client) Events(ctx context.Context, ids ...string) (iter.Seq2[api.Event, error], error) {
	lines, stop := stream(ctx, c, api.Events, api.EventsInput{IDs: ids})
	if _, err := io.ReadFull(lines, make([]byte, 1)); err != nil { // the empty line that says so
		stop()
		return nil, err
	}
	return func(yield func(api.Event, error) bool) {
		defer stop()
		decode[api.Event](ctx, lines)(yield)
	}, nil
}

// stream starts an operation. Its output ends in the call's error, or io.EOF.
func stream[In, Out any](ctx context.Context, c *Client, op api.Op[In, Out], in In) (output io.Reader, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	r, w := io.Pipe()
	stopClosing := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) }) // frees a write that nobody reads
	go func() {
		defer stopClosing()
		_, err := do(ctx, c, op, in, exchange{output: w})
		w.CloseWithError(cmp.Or(ctx.Err(), err))
	}()
	return r, cancel
}

// decode yields the JSON values in a stream, and then its error, if any.
func decode[T any](ctx context.Context, r io.Reader) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for decoder := json.NewDecoder(r); ; {
			var value T
			err := ctx.Err() // The decoder may have read ahead.
			if err == nil {
				err = decoder.Decode(&value)
			}
			if errors.Is(err, io.EOF) || !yield(value, err) || err != nil {
				return
			}
		}
	}
}
