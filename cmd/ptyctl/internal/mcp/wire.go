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

	// drainTime is how long calls may go on after the input has ended, as it does
	// at once when requests are piped in. With a process's grace, it stays below
	// the 5 s in which a killed client's processes must be gone.
	drainTime = 500 * time.Millisecond
)

// A wire stands between the SDK and a client's streams. The SDK hangs up at a line
// that it cannot read, which would cost the agent every session, and drops what it
// has yet to answer when the input ends. A wire answers such a line with an error,
// and holds the end back.
type wire struct {
	lines   *bufio.Reader
	unread  []byte // the rest of a good line
	batches bool   // the client may send them

	writing sync.Mutex
	out     io.Writer

	pending   sync.Map // the ids of the calls that have no answer yet
	answered  signal
	drainTime time.Duration
	ended     func()
	close     func() error
}

// newTransport calls ended when it lets the end of the input through.
func newTransport(in io.ReadCloser, out io.WriteCloser, drainTime time.Duration, ended func()) sdk.Transport {
	w := &wire{lines: bufio.NewReader(in), out: out, drainTime: drainTime, ended: ended, answered: make(signal, 1)}
	w.close = sync.OnceValue(func() error { return errors.Join(in.Close(), out.Close()) })
	return &sdk.IOTransport{Reader: w, Writer: w, MaxLineLength: -1}
}

// Close closes both streams.
func (w *wire) Close() error { return w.close() }

// Read passes on the lines that are messages.
func (w *wire) Read(p []byte) (int, error) {
	for len(w.unread) == 0 {
		line, err := w.readLine()
		if len(line) > 0 && w.admit(line) {
			w.unread = slices.Concat(line, []byte{'\n'})
		} else if err != nil {
			w.drain()
			w.ended()
			return 0, err
		}
	}
	n := copy(p, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

// readLine keeps of a long line only enough to tell that it is too long.
func (w *wire) readLine() (line []byte, err error) {
	for {
		part, err := w.lines.ReadSlice('\n')
		if len(line) <= maxLine {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), err // PowerShell pipes in such a mark
		}
	}
}

// admit reports whether the SDK can read a line, and answers one that it cannot.
func (w *wire) admit(line []byte) bool {
	switch {
	case len(line) > maxLine:
		w.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a message takes at most %d MiB", maxLine>>20))
		return false
	case !json.Valid(line):
		w.refuse(line, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message on each line")
		return false
	}
	if w.batches && isBatch(line) {
		return true
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		w.refuse(line, jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message: "+err.Error())
		return false
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		w.pending.Store(request.ID, nil)
		var hello sdk.InitializeParams
		if request.Method == "initialize" && json.Unmarshal(request.Params, &hello) == nil {
			w.batches = hello.ProtocolVersion == batchVersion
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
func (w *wire) refuse(line []byte, code int64, message string) {
	var request struct{ ID any }
	_ = json.Unmarshal(line, &request)
	id, _ := jsonrpc.MakeID(request.ID) // after either error, it is null
	reply := struct {
		Version string        `json:"jsonrpc"`
		ID      any           `json:"id"`
		Error   jsonrpc.Error `json:"error"`
	}{"2.0", id.Raw(), jsonrpc.Error{Code: code, Message: message}}
	w.writing.Lock()
	defer w.writing.Unlock()
	_ = json.NewEncoder(w.out).Encode(reply) // if the client has gone, its input ends too
}

// Write passes on one whole message, as the SDK gives them.
func (w *wire) Write(p []byte) (int, error) {
	message, _ := jsonrpc.DecodeMessage(p)
	if response, ok := message.(*jsonrpc.Response); ok {
		defer w.answered.raise()
		defer w.pending.Delete(response.ID)
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.out.Write(p)
}

// drain waits a moment for the calls that have no answer yet.
func (w *wire) drain() {
	for timeout := time.After(w.drainTime); w.busy(); {
		select {
		case <-w.answered:
		case <-timeout:
			return
		}
	}
}

func (w *wire) busy() bool {
	for range w.pending.Range {
		return true
	}
	return false
}
