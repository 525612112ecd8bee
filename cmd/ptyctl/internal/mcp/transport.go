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
// line with an error, and delays the EOF.
type streamFilter struct {
	lines   *bufio.Reader
	unread  []byte // the rest of a good line
	batches bool   // the client may send them

	writing sync.Mutex
	out     io.Writer

	pending   sync.Map // the ids of the calls that have no answer yet
	answered  wakeup
	drainTime time.Duration
	ended     func()
	close     func() error
}

// newTransport calls ended when it lets the end of the input through.
func newTransport(in io.ReadCloser, out io.WriteCloser, drainTime time.Duration, ended func()) sdk.Transport {
	f := &streamFilter{lines: bufio.NewReader(in), out: out, drainTime: drainTime, ended: ended, answered: make(wakeup, 1)}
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
	if f.batches && isBatch(line) {
		return true
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		f.refuse(line, jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message: "+err.Error())
		return false
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		f.pending.Store(request.ID, nil)
		var hello sdk.InitializeParams
		if request.Method == "initialize" && json.Unmarshal(request.Params, &hello) == nil {
			f.batches = hello.ProtocolVersion == batchVersion
		}
	}
	return true
}

func isBatch(line []byte) bool {
	var batch []json.RawMessage
	return json.Unmarshal(line, &batch) == nil && len(batch) > 0 && !slices.ContainsFunc(batch, func(message json.RawMessage) bool {
		_, err := jsonrpc.DecodeMessage(message)
		return err != nil
	})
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

// Write passes on one whole message, as the SDK gives them.
func (f *streamFilter) Write(p []byte) (int, error) {
	message, _ := jsonrpc.DecodeMessage(p)
	if response, ok := message.(*jsonrpc.Response); ok {
		defer f.answered.notify()
		defer f.pending.Delete(response.ID)
	}
	f.writing.Lock()
	defer f.writing.Unlock()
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
