package ipc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"time"
)

const (
	// admitTimeout bounds the wait for a daemon that is frozen.
	admitTimeout = 10 * time.Second

	// shutdownTimeout bounds the wait for one that is shutting down. It no longer listens, so
	// a frozen one cannot be told from one whose sessions are slow to end.
	shutdownTimeout = time.Minute

	// maxAttempts bounds how often a request is sent to a daemon that turns out to be
	// shutting down, or to have been upgraded.
	maxAttempts = 5
)

// ErrNotRunning is the error of a request that starts no daemon, and finds none.
var ErrNotRunning = errors.New("no daemon is running")

var errNotAdmitted = errors.New("the daemon hung up before it took the request")

// A Client talks to the daemon of one Home. Each call has a connection of its
// own, so any number may run at once, and cancelling one disturbs no other.
type Client struct {
	Home Home

	// Program is the absolute path of the ptyctl that is started as the daemon. Empty means this executable.
	Program string

	// Version is that of the client. An error says to upgrade only a daemon of another.
	Version string

	// Only has the client talk to the daemon that listens in Home itself, and start none.
	Only bool

	// Linger, if set, is how long a cancelled call still waits for its result, so
	// that none is lost on the way. Otherwise the client hangs up at once.
	Linger time.Duration

	// Receipt, if set, is that of the one call that is made. Output counts as read only
	// as far as it says.
	Receipt *Receipt

	// Warn, if set, is given the daemon's Status.Warning, if it has one, before a call
	// that has succeeded returns.
	Warn func(string)

	Timeout, StopWait time.Duration // for tests, in place of admitTimeout and shutdownTimeout
}

// Call carries out an operation in the daemon, which it starts if none is running.
func (c Client) Call(ctx context.Context, req Request) (Result, error) {
	message := newCallMessage(req)
	message.Receipt = c.Receipt != nil
	result, err := c.roundTrip(ctx, c.connect, KindCall, message, streams{req.Stdin, map[Kind]io.Writer{KindOutput: req.Output, KindStderr: req.Stderr}})
	if c.Warn != nil && result.Warning != "" {
		c.Warn(result.Warning)
	}
	return Result{Value: result.Value, Text: result.Text, Markers: result.Markers}, c.explainAge(ctx, err)
}

// streams are those of a request.
type streams struct {
	stdin  io.Reader
	output map[Kind]io.Writer // where the messages of each kind go
}

// dial connects to the daemon, and starts none.
func (c Client) dial(ctx context.Context) (net.Conn, error) {
	if c.Only {
		return c.Home.Dial(ctx)
	}
	return c.Home.current().Dial(ctx)
}

// roundTrip sends a request and returns its result. It sends it again only if it is
// sure to have had no effect.
func (c Client) roundTrip(ctx context.Context, connect func(context.Context) (net.Conn, error),
	k Kind, request any, s streams,
) (result ResultMessage, err error) {
	payload, err := Encode(request)
	if err != nil {
		return result, err
	}
	for range maxAttempts {
		var conn net.Conn
		if conn, err = connect(ctx); err != nil {
			break
		}
		result, err = c.exchange(ctx, conn, k, payload, s)
		failed, _ := errors.AsType[*Failure](err)
		again := errors.Is(err, errNotAdmitted) || failed != nil && failed.Code == CodeUpgraded
		if err == nil || !again && ctx.Err() == nil {
			return result, err
		}
	}
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case errors.Is(err, ErrNotRunning):
		return result, err
	}
	return result, failure(CodeUnavailable, "cannot reach the daemon: %v", err)
}

// exchange makes the one exchange of a connection, and closes it.
func (c Client) exchange(ctx context.Context, conn net.Conn, k Kind, request []byte, s streams) (result ResultMessage, err error) {
	defer func() {
		if err != nil || c.Receipt == nil || c.Receipt.conn == nil { // Otherwise Confirm does.
			conn.Close()
		}
	}()
	if c.Linger == 0 {
		defer context.AfterFunc(ctx, func() { conn.Close() })()
	}

	var payload bytes.Buffer
	watched := &watchedReader{conn: conn, since: time.Now()}
	r := bufio.NewReader(watched)
	stopTimer := afterAwake(c.answerTimeout(), func() { conn.Close() })
	_ = WriteMessage(conn, k, request) // if this fails, so does the read
	_, err = ReadMessage(r, &payload, KindAdmitted)
	if !stopTimer() {
		return result, failure(CodeUnavailable, "the daemon has not answered in %v; its process id is in %s", c.answerTimeout(), c.Home.LogPath())
	}
	if err != nil {
		return result, errNotAdmitted
	}
	if c.Receipt != nil && payload.String() == TakesReceipts {
		c.Receipt.conn = conn
	}
	if c.Linger > 0 {
		defer context.AfterFunc(ctx, func() { // these fail only once the exchange is over
			_ = conn.SetDeadline(time.Now().Add(c.Linger))
			_, _ = conn.Write([]byte{byte(KindCancel)})
		})()
	}

	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	go c.watch(watching, watched)
	if s.stdin != nil {
		go func() {
			_, _ = io.Copy(conn, s.stdin) // However it ends, so does the call.
			conn.Close()
		}()
	}

	wanted := []Kind{KindResult, KindFailure}
	for k, w := range s.output {
		if w != nil {
			wanted = append(wanted, k)
		}
	}
	for {
		k, err := ReadMessage(r, &payload, wanted...)
		switch {
		case errors.Is(err, errSilent):
			return result, failure(CodeUnavailable, "%v for %v, so what became of this call is unknown; it may be suspended, "+
				"and its process id is in %s", err, c.answerTimeout(), c.Home.LogPath())
		case errors.Is(err, errStopping):
			return result, failure(CodeUnavailable, "%v for %v, so what became of this call is unknown; it may be suspended, "+
				"or still closing its sessions, and its process id is in %s", err, c.stopTimeout(), c.Home.LogPath())
		case err != nil:
			return result, failure(CodeUnavailable, "the daemon went away, and its sessions with it (%v); see %s", err, c.Home.LogPath())
		case k == KindResult:
			return result, json.Unmarshal(payload.Bytes(), &result)
		case k == KindFailure:
			if c.Receipt != nil && c.Linger > 0 { // A call that fails may still have output to take back.
				c.Receipt.Decline(c.Linger)
			}
			failed := new(Failure)
			if err := json.Unmarshal(payload.Bytes(), failed); err != nil {
				return result, err
			}
			return result, failed
		}
		if _, err := payload.WriteTo(s.output[k]); err != nil {
			return result, err
		}
	}
}
