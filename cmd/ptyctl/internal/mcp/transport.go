package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ptyctl/ptyctl/internal/wake"
)

const (
	maxLine = sdk.DefaultMaxLineLength

	// batchVersion is the one version of the protocol that has batches.
	batchVersion = "2025-03-26"

	// drainTime is how long calls may go on after the input has ended, as it does at
	// once when requests are piped in. With a process's grace period, it stays below
	// the 5 s in which a killed client's processes must be gone.
	drainTime = 500 * time.Millisecond
)

// A streamFilter stands between the SDK and a client's streams. The SDK hangs up
// at a line that it cannot read, which would cost the agent every session, and
// drops what it has yet to answer when the input ends. The filter answers such a
// line with an error, and delays the EOF. It also holds back the response to a
// cancelled call, which the SDK sends in protocols before 2026-07-28.
type streamFilter struct {
	lines   *bufio.Reader
	unread  []byte // the rest of a good line
	batches bool   // the client may send them

	writing sync.Mutex
	out     io.Writer

	pending   sync.Map // by id, the calls that are neither answered nor cancelled
	answered  chan struct{}
	drainTime time.Duration
	ended     func()
	close     func() error
}

// newTransport calls ended when it lets the end of the input through.
func newTransport(in io.ReadCloser, out io.WriteCloser, drainTime time.Duration, ended func()) sdk.Transport {
	f := &streamFilter{lines: bufio.NewReader(in), out: out, drainTime: drainTime, ended: ended, answered: make(chan struct{}, 1)}
	f.close = sync.OnceValue(func() error { return errors.Join(in.Close(), out.Close()) })
	return &sdk.IOTransport{Reader: f, Writer: f, MaxLineLength: -1}
}

// Close closes both streams.
func (f *streamFilter) Close() error { return f.close() }

// Read passes on the lines that are messages.
func (f *streamFilter) Read(p []byte) (int, error) {
	for len(f.unread) == 0 {
		line, err := f.readLine()
		if len(line) > 0 && f.accept(line) {
			f.unread = slices.Concat(line, []byte{'\n'})
		} else if err != nil {
			f.drain()
			f.ended()
			return 0, err
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

// readLine keeps of a long line only enough to tell that it is too long.
func (f *streamFilter) readLine() (line []byte, err error) {
	for {
		part, err := f.lines.ReadSlice('\n')
		if len(line) <= maxLine {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), err // PowerShell pipes in a BOM
		}
	}
}

// accept reports whether the SDK can read a line, and answers one that it cannot.
func (f *streamFilter) accept(line []byte) bool {
	switch {
	case len(line) > maxLine:
		f.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a message takes at most %d MiB", maxLine>>20))
		return false
	case !json.Valid(line):
		f.refuse(line, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message on each line")
		return false
	}
	if batch := decodeBatch(line); f.batches && batch != nil {
		for _, message := range batch {
			f.track(message)
		}
		return true
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		f.refuse(line, jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message: "+err.Error())
		return false
	}
	f.track(message)
	return true
}

// track notes what a client's message changes about the responses that it awaits.
func (f *streamFilter) track(message jsonrpc.Message) {
	request, ok := message.(*jsonrpc.Request)
	if !ok {
		return
	}
	if request.IsCall() {
		f.pending.Store(request.ID, request)
	}
	switch request.Method {
	case "initialize":
		var hello sdk.InitializeParams
		if json.Unmarshal(request.Params, &hello) == nil {
			f.batches = hello.ProtocolVersion == batchVersion
		}
	case "notifications/cancelled":
		var cancelled sdk.CancelledParams
		if json.Unmarshal(request.Params, &cancelled) == nil {
			id, _ := jsonrpc.MakeID(cancelled.RequestID) // a bad one names no call
			f.pending.Delete(id)
		}
	}
}

// decodeBatch returns nil unless a line is a batch of valid messages.
func decodeBatch(line []byte) (batch []jsonrpc.Message) {
	var parts []json.RawMessage
	_ = json.Unmarshal(line, &parts) // what is no array has no parts
	for _, part := range parts {
		message, err := jsonrpc.DecodeMessage(part)
		if err != nil {
			return nil
		}
		batch = append(batch, message)
	}
	return batch
}

// refuse answers a line with an error, under its id if that can be read.
func (f *streamFilter) refuse(line []byte, code int64, message string) {
	var request struct{ ID any }
	_ = json.Unmarshal(line, &request)
	id, _ := jsonrpc.MakeID(request.ID) // after either error, it is null
	reply := struct {
		Version string        `json:"jsonrpc"`
		ID      any           `json:"id"`
		Error   jsonrpc.Error `json:"error"`
	}{"2.0", id.Raw(), jsonrpc.Error{Code: code, Message: message}}
	f.writing.Lock()
	defer f.writing.Unlock()
	_ = json.NewEncoder(f.out).Encode(reply) // if the client has gone, its input ends too
}

// Write passes on one whole message or batch, as the SDK gives them, less the
// responses to cancelled calls.
func (f *streamFilter) Write(p []byte) (int, error) {
	var parts []json.RawMessage
	isBatch := json.Unmarshal(p, &parts) == nil
	if !isBatch {
		parts = []json.RawMessage{p}
	}
	defer wake.Notify(f.answered)
	var wanted []json.RawMessage
	for _, part := range parts {
		message, _ := jsonrpc.DecodeMessage(part)
		if response, ok := message.(*jsonrpc.Response); ok {
			request, awaited := f.pending.Load(response.ID)
			if !awaited {
				continue
			}
			defer f.pending.CompareAndDelete(response.ID, request) // by then the client may have used the id again
		}
		wanted = append(wanted, part)
	}

	f.writing.Lock()
	defer f.writing.Unlock()
	switch {
	case len(wanted) == 0:
		return len(p), nil
	case isBatch:
		return len(p), json.NewEncoder(f.out).Encode(wanted)
	}
	return f.out.Write(p)
}

// drain waits a moment for the calls that have no answer yet.
func (f *streamFilter) drain() {
	for timeout := time.After(f.drainTime); f.busy(); {
		select {
		case <-f.answered:
		case <-timeout:
			return
		}
	}
}

func (f *streamFilter) busy() bool {
	for range f.pending.Range {
		return true
	}
	return false
}
