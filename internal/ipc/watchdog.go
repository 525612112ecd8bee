package ipc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
)

// A call may rightly be silent for hours. So a client whose call is silent asks on a second
// connection whether the daemon still answers, which a daemon of any release does.

// TimeoutSteps is the number of parts in which a timeout is counted.
const TimeoutSteps = 10

// What a read returns once the client has given up on the daemon.
var (
	errSilent   = errors.New("the daemon has stopped answering")
	errStopping = errors.New("the daemon has been shutting down")
)

// withAwakeTimeout is context.WithTimeout for time during which this process runs. However
// long it is suspended, that costs one step.
func withAwakeTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for range TimeoutSteps {
			if !wake.Sleep(ctx, timeout/TimeoutSteps) {
				return
			}
		}
		cancel(errSilent)
	}()
	return ctx, func() { cancel(nil) }
}

// afterAwake calls f after that much running time, unless stop comes first and returns true.
func afterAwake(timeout time.Duration, f func()) (stop func() bool) {
	ctx, cancel := withAwakeTimeout(context.Background(), timeout)
	stopFunc := context.AfterFunc(ctx, f)
	return func() bool {
		defer cancel()
		return stopFunc()
	}
}

// A watchedReader reads a call's connection, until the daemon stops answering.
type watchedReader struct {
	conn  net.Conn
	since time.Time             // the daemon is older than this, and its successor younger
	reads atomic.Uint64         // odd during a read
	cause atomic.Pointer[error] // why conn was closed
}

func (r *watchedReader) Read(p []byte) (int, error) {
	r.reads.Add(1)
	defer r.reads.Add(1)
	n, err := r.conn.Read(p)
	if cause := r.cause.Load(); err != nil && cause != nil {
		err = *cause
	}
	return n, err
}

// watch ends a read that waits for a daemon which does not answer. It returns when ctx is done.
func (c Client) watch(ctx context.Context, r *watchedReader) {
	step := c.answerTimeout() / TimeoutSteps
	var stopping time.Duration // counted in steps, which a suspension does not lengthen
	for wake.Sleep(ctx, step) {
		read := r.reads.Load()
		stillWaiting := func() bool { return r.reads.Load() == read }
		var err error
		if read%2 == 1 && wake.Sleep(ctx, step) && stillWaiting() {
			err = c.probe(ctx, time.Since(r.since))
		}
		if !errors.Is(err, errStopping) {
			stopping = 0
		} else if stopping += 2 * step; stopping < c.stopTimeout() {
			continue
		}
		if err != nil && stillWaiting() {
			r.cause.Store(&err)
			r.conn.Close()
			return
		}
	}
}

// probe checks on the daemon that took a call callAge ago. It returns errSilent if that
// listens and yet admits nobody, and errStopping if it listens no more.
func (c Client) probe(ctx context.Context, callAge time.Duration) error {
	err := c.probeOne(ctx, callAge)
	for _, earlier := range c.predecessors() { // It may have been upgraded since.
		if errors.Is(err, errStopping) {
			err = earlier.probeOne(ctx, callAge)
		}
	}
	return err
}

func (c Client) probeOne(ctx context.Context, callAge time.Duration) error {
	ctx, cancel := withAwakeTimeout(ctx, c.answerTimeout())
	defer cancel()
	conn, err := c.dial(ctx)
	for isTimeout(err) && wake.Sleep(ctx, c.answerTimeout()/TimeoutSteps) { // its queue of connections is full
		conn, err = c.dial(ctx)
	}
	var result ResultMessage
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		var payload bytes.Buffer
		_ = WriteMessage(conn, KindStatus, nil) // if this fails, so does the read
		if _, err = ReadMessage(conn, &payload, KindAdmitted); err == nil {
			_, _ = ReadMessage(conn, &payload, KindResult)
			_ = json.Unmarshal(payload.Bytes(), &result) // without it, the uptime is unknown
		}
	}
	replaced := result.Uptime > 0 && result.Uptime < callAge
	switch {
	case replaced, errors.Is(err, ErrNotRunning):
		return errStopping
	case err != nil && errors.Is(context.Cause(ctx), errSilent):
		return errSilent
	}
	return nil
}

func isTimeout(err error) bool {
	failed, ok := errors.AsType[net.Error](err)
	return ok && failed.Timeout()
}

func (c Client) answerTimeout() time.Duration { return cmp.Or(c.Timeout, admitTimeout) }
func (c Client) stopTimeout() time.Duration   { return cmp.Or(c.StopWait, shutdownTimeout) }
