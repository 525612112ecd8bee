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

// crossingTime is how long after an answer a cancellation may have crossed it on
// the way. A later one is about a call whose answer the client has.
const crossingTime = 2 * time.Second

// A ledger sees to it that a cancelled call loses no output. Such a call has
// usually read nothing. But it may have ended a command, or finished just then,
// and a client ignores its answer. So that answer goes along with the next.
type ledger struct {
	mu     sync.Mutex
	recent map[jsonrpc.ID]*entry // the calls that can still be cancelled
	missed []*entry              // the cancelled ones, oldest first
}

// An entry is a call.
type entry struct {
	id      jsonrpc.ID
	settled chan struct{} // closed when answers is set
	answers []answer      // what its reply holds that would be missed
}

func (l *ledger) open(id jsonrpc.ID) *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recent == nil {
		l.recent = map[jsonrpc.ID]*entry{}
	}
	l.recent[id] = &entry{id: id, settled: make(chan struct{})}
	return l.recent[id]
}

// noteCancellations is middleware. Unlike a call's context, it hears of a
// cancellation after the call is over, and before any later call starts.
func (l *ledger) noteCancellations(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if params, ok := req.GetParams().(*sdk.CancelledParams); ok && params != nil {
			id, _ := jsonrpc.MakeID(params.RequestID) // a bad one names no call
			l.mu.Lock()
			if e := l.recent[id]; e != nil {
				l.missed = append(l.missed, e)
				delete(l.recent, id)
			}
			l.mu.Unlock()
		}
		return next(ctx, method, req)
	}
}

// reply returns a call's own answer, after any that were missed.
func (l *ledger) reply(ctx context.Context, e *entry, own answer) *sdk.CallToolResult {
	missed := l.takeMissed(ctx)
	if e.answers = missed; own.hasNews() {
		e.answers = append(slices.Clip(missed), own)
	}
	return combine(own, missed)
}

// hasNews reports whether an answer says what no later call would. An error does
// not, nor does a session's reply that has only its status.
func (a answer) hasNews() bool {
	var reply struct {
		Output          *string
		Dropped, Unsent int
		Executable      string // of a session that is new
	}
	_ = json.Unmarshal(a.Result, &reply) // a result of another shape leaves it empty
	return !a.failed && (reply.Output == nil || *reply.Output != "" || reply.Dropped+reply.Unsent > 0 || reply.Executable != "")
}

func (l *ledger) close(e *entry) {
	close(e.settled)
	time.AfterFunc(crossingTime, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.recent[e.id] == e {
			delete(l.recent, e.id)
		}
	})
}

// takeMissed waits for the cancelled calls to wind up, and takes their answers.
func (l *ledger) takeMissed(ctx context.Context) (answers []answer) {
	for ctx.Err() == nil {
		l.mu.Lock()
		if len(l.missed) == 0 {
			l.mu.Unlock()
			break
		}
		oldest := l.missed[0]
		select {
		case <-oldest.settled:
			answers, l.missed = append(answers, oldest.answers...), l.missed[1:]
		default:
		}
		l.mu.Unlock()
		select {
		case <-oldest.settled:
		case <-ctx.Done():
		}
	}
	return answers
}

// combine puts missed answers into the text and the structured content alike,
// since a client may show a model only one of them.
func combine(own answer, missed []answer) *sdk.CallToolResult {
	var text strings.Builder
	for _, m := range missed {
		fmt.Fprintf(&text, "[an earlier %s was cancelled; this is its result]\n%s\n[end of that result]\n", m.Tool, m.text)
	}
	structured := own.Result
	if len(missed) > 0 {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(structured, &fields) // all of this was JSON a moment ago
		fields["cancelledCalls"], _ = json.Marshal(missed)
		structured, _ = json.Marshal(fields)
	}
	return &sdk.CallToolResult{
		Content: []sdk.Content{&sdk.TextContent{Text: text.String() + own.text}}, StructuredContent: structured, IsError: own.failed,
	}
}
