package link

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
)

const (
	// afterOutput is how long a call whose output is flowing waits for a new stream, whatever its deadline.
	afterOutput = 10 * time.Second

	// maxLateness is how long past its deadline a call waits for a server that still sends heartbeats.
	maxLateness = time.Minute
)

// A Call is what a client asks of the server.
type Call struct {
	Body []byte

	// Output and Stderr get what the handler writes to its own. If one is nil, it may write none.
	Output, Stderr io.Writer

	// Deadline, if set, is when the call fails if there is no working stream. With one, the
	// server is left to keep the time.
	Deadline time.Time

	// Background says that nobody waits for the call, so that attempts to connect may be rare.
	Background bool
}

// An Error says that a call got no answer.
type Error struct {
	Sent  bool // the server may have carried it out
	Cause error
}

func (e *Error) Error() string { return e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// An Answer is what came of a call. The server keeps the call until one of its methods is called.
type Answer struct {
	Body []byte

	client *Client
	call   *outgoing // nil if the call was never begun
	failed bool
}

// Arrived says that all that Do gave has reached whoever asked for it.
func (a Answer) Arrived() {
	if a.failed {
		a.Lost(a.call.passed)
	} else {
		a.Lost(allArrived)
	}
}

// Lost says that only the first arrived bytes of the output have reached the caller. The
// server gives the rest back.
func (a Answer) Lost(arrived int64) {
	if a.call != nil {
		a.client.finish(a.call, arrived)
	}
}

// An outgoing is a call, from its start until the server has forgotten it. The client's lock guards it.
type outgoing struct {
	Call
	number  uint64
	began   time.Time
	changed chan struct{}

	sent             bool
	inbox            []frame // received, and not yet passed on
	received, passed int64
	answered         bool
	err              error

	done    bool
	arrived int64
}

// Do makes a call, and returns its answer, which must be settled even after an error: that is
// what cancels the call. An error is ctx's, a writer's, an [*Error], or the client's own end.
func (c *Client) Do(ctx context.Context, call Call) (Answer, error) {
	if len(call.Body) > MaxBody {
		return Answer{}, fmt.Errorf("a call of %d bytes is over the limit of %d MiB", len(call.Body), MaxBody>>20)
	}
	if err := cmp.Or(ctx.Err(), context.Cause(c.life)); err != nil {
		return Answer{}, err
	}
	o := c.begin(call)
	body, err := c.await(ctx, o)
	if err != nil {
		c.fail(o, err)
	}
	return Answer{body, c, o, err != nil}, err
}

func (c *Client) fail(o *outgoing, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	o.fail(err)
}

func (c *Client) begin(call Call) *outgoing {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last++
	o := &outgoing{Call: call, number: c.last, began: time.Now(), changed: make(chan struct{}, 1)}
	if c.calls[o.number] = o; c.stream != nil {
		o.transmit(c.stream)
	} else if !call.Background {
		wake.Notify(c.asked)
	}
	return o
}

func (c *Client) await(ctx context.Context, o *outgoing) ([]byte, error) {
	deadline := o.Deadline
	for {
		inbox, err := c.collect(o)
		for _, f := range inbox {
			if f.kind == kindResult {
				return f.payload, nil
			}
			if err := c.pass(o, f); err != nil {
				return nil, err
			}
			if later := time.Now().Add(afterOutput); !deadline.IsZero() && later.After(deadline) {
				deadline = later
			}
		}
		if err != nil {
			return nil, err
		}
		var due <-chan time.Time
		if !deadline.IsZero() {
			due = time.After(max(time.Until(deadline), beat/4))
		}
		select {
		case <-o.changed:
		case <-due:
			c.failIfLate(o, time.Since(deadline))
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.life.Done():
			c.fail(o, context.Cause(c.life))
		}
	}
}

func (c *Client) collect(o *outgoing) (inbox []frame, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	inbox, o.inbox = o.inbox, nil
	return inbox, o.err
}

// pass writes a frame of output, and makes room for more.
func (c *Client) pass(o *outgoing, f frame) error {
	n, err := o.writer(f.kind).Write(f.payload)
	c.mu.Lock()
	defer c.mu.Unlock()
	if o.passed += int64(n); err == nil && c.stream != nil && c.calls[o.number] == o {
		c.stream.send(frame{kind: kindAck, call: o.number, offset: o.passed})
	}
	return err
}

func (c *Client) failIfLate(o *outgoing, late time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.stream == nil && c.broke != nil:
		o.fail(&Error{Sent: o.sent, Cause: c.broke})
	case c.stream == nil:
		o.fail(&Error{Sent: o.sent, Cause: errors.New("there is no answer yet")})
	case c.stream.overdue():
		o.fail(&Error{Sent: o.sent, Cause: errStalled})
	case late > maxLateness:
		o.fail(&Error{Sent: o.sent, Cause: errors.New("the daemon there does not answer the call")})
	}
}

// finish tells the server, now or on a later stream, that it can forget a call.
func (c *Client) finish(o *outgoing, arrived int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o.done || c.calls[o.number] != o {
		return
	}
	o.done, o.arrived, o.Call, o.inbox = true, arrived, Call{}, nil
	switch {
	case !o.sent:
		delete(c.calls, o.number)
	case c.stream != nil:
		o.transmit(c.stream)
	}
}

// transmit tells the server where a call stands.
func (o *outgoing) transmit(st *stream) {
	switch {
	case o.done:
		st.send(frame{kind: kindDone, call: o.number, offset: o.arrived})
	case o.err == nil: // One that has been reported as not sent must never be.
		waited := binary.BigEndian.AppendUint64(nil, uint64(time.Since(o.began)))
		st.send(frame{kind: kindCall, call: o.number, offset: o.received, payload: append(waited, o.Body...)})
		if o.sent = true; o.passed > 0 {
			st.send(frame{kind: kindAck, call: o.number, offset: o.passed})
		}
	}
}

func (o *outgoing) receive(f frame) error {
	size := int64(len(f.payload))
	switch {
	case o.done || o.err != nil:
		return nil
	case f.offset != o.received:
		return fmt.Errorf("%w: output out of order", ErrMalformed)
	case f.kind == kindResult && o.answered: // It is sent again after a break.
		return nil
	case f.kind == kindResult:
		o.answered = true
	case o.answered || o.writer(f.kind) == nil || size == 0 || o.received+size-o.passed > window:
		return fmt.Errorf("%w: output that was not asked for", ErrMalformed)
	default:
		o.received += size
	}
	o.inbox = append(o.inbox, f)
	wake.Notify(o.changed)
	return nil
}

func (o *outgoing) writer(k kind) io.Writer {
	switch k {
	case kindOutput:
		return o.Output
	case kindStderr:
		return o.Stderr
	}
	return nil
}

func (o *outgoing) fail(err error) {
	if o.err == nil && !o.answered {
		o.err = err
	}
	wake.Notify(o.changed)
}

// waits reports whether somebody waits for the call's answer.
func (o *outgoing) waits() bool { return !o.Background && !o.done && !o.answered && o.err == nil }
