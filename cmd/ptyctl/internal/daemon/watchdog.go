package daemon

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// A call may rightly be silent for hours. So a client whose call is silent asks on a second
// connection whether the daemon still answers, which a daemon of any release does.

// timeoutSteps is the number of parts in which a timeout is counted.
const timeoutSteps = 10

// errSilent is what a read returns once the daemon has stopped answering.
var errSilent = errors.New("the daemon has stopped answering")

// withAwakeTimeout is context.WithTimeout for time during which this process runs. However
// long it is suspended, that costs one step.
func withAwakeTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for range timeoutSteps {
			if !sleep(ctx, timeout/timeoutSteps) {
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

// sleep reports whether the time passed before ctx was done.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// A watchedReader reads a call's connection, until the daemon stops answering.
type watchedReader struct {
	conn   net.Conn
	reads  atomic.Uint64 // odd during a read
	silent atomic.Bool
}

func (r *watchedReader) Read(p []byte) (int, error) {
	r.reads.Add(1)
	defer r.reads.Add(1)
	n, err := r.conn.Read(p)
	if err != nil && r.silent.Load() {
		err = errSilent
	}
	return n, err
}

// watch ends a read that waits for a daemon which does not answer. It returns when ctx is done.
func (c Client) watch(ctx context.Context, r *watchedReader) {
	step := c.answerTimeout() / timeoutSteps
	for sleep(ctx, step) {
		read := r.reads.Load()
		stillWaiting := func() bool { return r.reads.Load() == read }
		if read%2 == 1 && sleep(ctx, step) && stillWaiting() && c.isSilent(ctx) && stillWaiting() {
			r.silent.Store(true)
			r.conn.Close()
			return
		}
	}
}

// isSilent reports whether the daemon listens, and yet admits nobody. One that is shutting
// down no longer listens, and may rightly take long.
func (c Client) isSilent(ctx context.Context) bool {
	ctx, cancel := withAwakeTimeout(ctx, c.answerTimeout())
	defer cancel()
	conn, err := c.Home.dial(ctx)
	for isTimeout(err) && sleep(ctx, c.answerTimeout()/timeoutSteps) { // its queue of connections is full
		conn, err = c.Home.dial(ctx)
	}
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		_ = writeMessage(conn, kindStatus, nil) // if this fails, so does the read
		_, err = readMessage(conn, new(bytes.Buffer), kindAdmitted)
	}
	return err != nil && errors.Is(context.Cause(ctx), errSilent)
}

func isTimeout(err error) bool {
	failed, ok := errors.AsType[net.Error](err)
	return ok && failed.Timeout()
}

func (c Client) answerTimeout() time.Duration { return cmp.Or(c.timeout, admitTimeout) }
