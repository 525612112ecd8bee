package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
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

// reply returns a call's own result, after those of earlier calls that were cancelled.
func (t *callTracker) reply(ctx context.Context, c *trackedCall, own toolResult) *sdk.CallToolResult {
	undelivered := t.takeUndelivered(ctx)
	// An error comes again if the call does. A result may not: even one with no output
	// can hold news that is told only once.
	if c.results = undelivered; !own.failed {
		c.results = append(slices.Clip(undelivered), own)
	}
	return combine(own, undelivered)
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

// combine puts undelivered results into the text and the structured content alike,
// since a client may show a model only one of them.
func combine(own toolResult, undelivered []toolResult) *sdk.CallToolResult {
	var text strings.Builder
	for _, m := range undelivered {
		fmt.Fprintf(&text, "[an earlier %s was cancelled; this is its result]\n%s\n[end of that result]\n", m.Tool, m.text)
	}
	structured := own.Result
	if len(undelivered) > 0 {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(structured, &fields) // it cannot fail: newToolResult marshalled it
		fields["cancelledCalls"], _ = json.Marshal(undelivered)
		structured, _ = json.Marshal(fields)
	}
	return &sdk.CallToolResult{
		Content: []sdk.Content{&sdk.TextContent{Text: text.String() + own.text}}, StructuredContent: structured, IsError: own.failed,
	}
}
