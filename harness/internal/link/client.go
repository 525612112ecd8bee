package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
)

// The pause between two attempts to connect doubles from the first to one of the others.
const (
	firstPause        = 20 * time.Millisecond
	pauseWhileWaiting = time.Second
	pauseInBackground = time.Minute
)

// A Dial's error may wrap one of these. After any other it is tried again.
var (
	// ErrGone says that the server is known to be gone for good. Every call then fails with it.
	ErrGone = errors.New("the daemon is gone")

	// ErrRefused says that trying again would not help, and might lock the user out. The calls
	// that wait fail, and only a new one causes another attempt.
	ErrRefused = errors.New("the link is refused")
)

// ErrClosed is the error of the calls of a Client that has been closed.
var ErrClosed = errors.New("the link is closed")

// A Dial opens a stream to the server. The context bounds the attempt and no more.
type Dial func(context.Context) (io.ReadWriteCloser, error)

// A Client makes calls to one server, over one stream at a time.
type Client struct {
	dial  Dial
	name  string
	life  context.Context // its cause is ErrClosed, or wraps ErrGone
	end   context.CancelCauseFunc
	ended chan struct{} // closed when the last stream is
	asked chan struct{} // a caller waits for a stream

	mu        sync.Mutex
	stream    *stream // nil while there is none
	streams   int     // how many were opened
	epoch     string  // the server's, on the last one
	broke     error   // why the last one failed, or the last attempt
	calls     map[uint64]*outgoing
	last      uint64
	forgotten wake.Broadcast
	changed   wake.Broadcast // stream has
}

// NewClient returns a client that connects now, and again after each break, until it is closed.
func NewClient(dial Dial) *Client {
	c := &Client{
		dial: dial, name: rand.Text(),
		ended: make(chan struct{}), asked: make(chan struct{}, 1), calls: map[uint64]*outgoing{},
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	go c.run()
	return c
}

// Close fails the open calls, and returns when the stream is closed. While that works, it
// first lets the server hear what has arrived, which it would otherwise count as unread.
func (c *Client) Close() {
	patience := time.After(beat)
	for next, waits := c.forgotten.Next(), true; waits && c.owesDone(); next = c.forgotten.Next() {
		select {
		case <-next:
		case <-patience:
			waits = false
		}
	}
	c.end(ErrClosed)
	<-c.ended
}

// Connected reports whether there is a stream. The channel is closed when that may have changed.
func (c *Client) Connected() (bool, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stream != nil, c.changed.Next()
}

func (c *Client) owesDone() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stream != nil && slices.ContainsFunc(c.open(), func(o *outgoing) bool { return o.done || o.answered })
}

// open returns the calls that the server may have, in their order.
func (c *Client) open() []*outgoing {
	return slices.SortedFunc(maps.Values(c.calls), func(a, b *outgoing) int { return cmp.Compare(a.number, b.number) })
}

func (c *Client) run() {
	defer close(c.ended)
	for failures, malformed := 0, 0; c.life.Err() == nil; failures++ {
		lasted, err := c.connect()
		if lasted > beat {
			failures, malformed = 0, 0
		}
		if errors.Is(err, ErrMalformed) { // Once may be an accident on the way.
			malformed++
		}
		if errors.Is(err, ErrGone) {
			c.end(err)
		}
		refused := errors.Is(err, ErrRefused) || errors.Is(err, ErrMalformed) && malformed > 1
		c.disconnect(err, refused)
		c.pause(failures, refused)
	}
}

// pause waits for the time of the next attempt.
func (c *Client) pause(failures int, refused bool) {
	pause := firstPause << min(failures, 16)
	var due <-chan time.Time
	switch {
	case refused:
	case c.hasWaiters():
		due = time.After(min(pause, pauseWhileWaiting))
	default:
		due = time.After(min(pause, pauseInBackground))
	}
	select {
	case <-due:
	case <-c.asked:
	case <-c.life.Done():
	}
}

func (c *Client) hasWaiters() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.open(), (*outgoing).waits)
}

// connect opens a stream, and uses it until it fails.
func (c *Client) connect() (lasted time.Duration, _ error) {
	conn, err := c.dial(c.life)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	st, began := newStream(c.life, conn), time.Now()
	c.streams++
	st.sendHello(hello{Client: c.name, Stream: c.streams, Epoch: c.epoch})
	h, err := st.receiveHello()
	if err == nil {
		c.resume(st, h.Epoch)
	}
	for err == nil {
		var f frame
		if f, err = st.receive(); err == nil {
			err = c.take(f)
		}
	}
	st.fail(err)
	return time.Since(began), err
}

// resume repeats the open calls on a new stream. If the server has lost them it would run them again.
func (c *Client) resume(st *stream, epoch string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := epoch == c.epoch
	c.stream, c.epoch = st, epoch
	c.changed.Wake()
	for _, o := range c.open() {
		if o.sent && !known {
			o.fail(&Error{Sent: true, Cause: errors.New("the daemon there has forgotten the call")})
			delete(c.calls, o.number)
		} else {
			o.transmit(st)
		}
	}
}

// disconnect notes why there is no stream.
func (c *Client) disconnect(err error, refused bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the link was cut")
	}
	c.stream, c.broke = nil, err
	c.changed.Wake()
	c.forgotten.Wake()
	if refused {
		select {
		case <-c.asked: // by one of those that fail now
		default:
		}
		for _, o := range c.calls {
			if o.waits() {
				o.fail(&Error{Sent: o.sent, Cause: err})
			}
		}
	}
}

func (c *Client) take(f frame) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := c.calls[f.call]
	switch {
	case o == nil:
		return fmt.Errorf("%w: an answer to no call", ErrMalformed)
	case f.kind == kindForgotten && o.done:
		delete(c.calls, f.call)
		c.forgotten.Wake()
		return nil
	}
	return o.receive(f)
}
