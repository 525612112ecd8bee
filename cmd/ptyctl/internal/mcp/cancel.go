package mcp

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// lateCancelWindow is how long after a result is sent a cancellation may still
// have crossed it in transit. After that, the client is taken to have the result.
const lateCancelWindow = 2 * time.Second

// A callTracker makes sure that a cancelled call loses no output. Such a call has
// usually read nothing. But it may have ended a command, or finished just then, and
// the client ignores its result. So that result is sent again with the next reply.
type callTracker struct {
	mu        sync.Mutex
	recent    map[jsonrpc.ID]*trackedCall // the calls that can still be cancelled
	cancelled []*trackedCall              // oldest first
}

// A trackedCall is one tool call, in flight or just finished.
type trackedCall struct {
	id       jsonrpc.ID
	finished chan struct{} // closed when results is set
	results  []toolResult  // what to send again if the call is cancelled
}

func (t *callTracker) begin(id jsonrpc.ID) *trackedCall {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.recent == nil {
		t.recent = map[jsonrpc.ID]*trackedCall{}
	}
	t.recent[id] = &trackedCall{id: id, finished: make(chan struct{})}
	return t.recent[id]
}

// noteCancellations is middleware. Unlike a call's context, it hears of a
// cancellation after the call is over, and before any later call starts.
func (t *callTracker) noteCancellations(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if params, ok := req.GetParams().(*sdk.CancelledParams); ok && params != nil {
			id, _ := jsonrpc.MakeID(params.RequestID) // a bad one names no call
			t.mu.Lock()
			if c := t.recent[id]; c != nil {
				t.cancelled = append(t.cancelled, c)
				delete(t.recent, id)
			}
			t.mu.Unlock()
		}
		return next(ctx, method, req)
	}
}

// finish records a call's own result, and returns those of earlier calls that were
// cancelled, for its reply to carry too.
func (t *callTracker) finish(ctx context.Context, c *trackedCall, own toolResult) (undelivered []toolResult) {
	undelivered = t.takeUndelivered(ctx)
	// An error comes again if the call does. A result may not: even one with no output
	// can hold news that is told only once.
	if c.results = undelivered; !own.failed {
		c.results = append(slices.Clip(undelivered), own)
	}
	return undelivered
}

func (t *callTracker) end(c *trackedCall) {
	close(c.finished)
	time.AfterFunc(lateCancelWindow, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.recent[c.id] == c {
			delete(t.recent, c.id)
		}
	})
}

// takeUndelivered waits for the cancelled calls to finish, and takes their results.
func (t *callTracker) takeUndelivered(ctx context.Context) (results []toolResult) {
	for ctx.Err() == nil {
		t.mu.Lock()
		if len(t.cancelled) == 0 {
			t.mu.Unlock()
			break
		}
		oldest := t.cancelled[0]
		select {
		case <-oldest.finished:
			results, t.cancelled = append(results, oldest.results...), t.cancelled[1:]
		default:
		}
		t.mu.Unlock()
		select {
		case <-oldest.finished:
		case <-ctx.Done():
		}
	}
	return results
}
