package harness

import (
	"context"
	"time"
)

// lateCallDelay is when an owner is closed a second time, to catch a call that was
// still in flight when its client died.
const lateCallDelay = time.Second

// hold closes the caller's owner when the call is cancelled.
func hold(ctx context.Context, c call, _ struct{}) (none struct{}, err error) {
	if c.output == nil {
		return none, invalid("hold needs a request with an Output")
	}
	_, _ = c.output.Write([]byte{'\n'}) // if the client has gone, ctx says so
	select {
	case <-c.host.closed:
		return none, nil
	case <-ctx.Done():
		time.AfterFunc(lateCallDelay, func() { _ = c.host.CloseOwner(c.Owner) })
		return none, c.host.CloseOwner(c.Owner)
	}
}
