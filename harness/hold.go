package harness

import (
	"context"
	"sync"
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
	defer c.host.holds.add(c.Owner)()
	_, _ = c.output.Write([]byte{'\n'}) // if the client has gone, ctx says so
	select {
	case <-c.host.closed:
		return none, nil
	case <-c.host.handedOver:
		return none, errHandedOver
	case <-ctx.Done():
		time.AfterFunc(lateCallDelay, func() { _ = c.host.CloseOwner(c.Owner) })
		return none, c.host.CloseOwner(c.Owner)
	}
}

// ownerHolds counts the calls of hold, by owner. The zero value has none.
type ownerHolds struct {
	mu    sync.Mutex
	calls map[string]int
}

func (hs *ownerHolds) add(owner string) (remove func()) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if hs.calls == nil {
		hs.calls = map[string]int{}
	}
	hs.calls[owner]++
	return func() {
		hs.mu.Lock()
		defer hs.mu.Unlock()
		if hs.calls[owner]--; hs.calls[owner] == 0 {
			delete(hs.calls, owner)
		}
	}
}

func (hs *ownerHolds) has(owner string) bool {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	return hs.calls[owner] > 0
}
