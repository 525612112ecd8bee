package web

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// maxInput has room for the longest paste, of which JSON may make six times as much.
const maxInput = 8 * ptycore.MaxInput

// pulseGap is the time between the lines that tell a page that this process is not suspended.
const pulseGap = 2 * time.Second

// pageMayCall reports whether the page may call an operation. None of these moves
// a reader of a session that an agent opened.
func pageMayCall(operation string) bool {
	return slices.Contains([]string{
		string(api.ListAll), string(api.Open), string(api.Watch), string(api.Strokes),
		string(api.Transcript), string(api.Attach), string(api.CloseAny),
		string(api.Events), string(api.ListClosed), string(api.History), string(api.Search), string(api.FindPresets),
		string(api.Surfaces), string(api.Doctor), string(api.ConfigPreview), string(api.ConfigEdit),
	}, operation)
}

// An outcome is the last line of a response. A stream's lines come before it.
type outcome struct {
	Result any            `json:"result,omitempty"`
	Error  *harness.Error `json:"error,omitempty"`
}

// call passes a request's body, which may be a password, to an operation.
func (s *Server) call(w http.ResponseWriter, r *http.Request, operation string) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	req := harness.Request{Caller: s.caller, Operation: operation}
	out := &lineWriter{w: w}
	if operation == string(api.Watch) || operation == string(api.Events) {
		req.Output = out
	}
	var (
		result harness.Result
		err    error
	)
	if req.Input, err = readInput(w, r); err == nil {
		stop := func() {}
		if operation == string(api.Events) {
			stop = out.pulse()
		}
		result, err = s.backend.Call(r.Context(), req)
		stop()
	}
	last := outcome{Result: result.Value}
	if err != nil {
		last = outcome{Error: harness.Classify(err)}
		last.Error.Message = strings.ReplaceAll(last.Error.Message, "use the pty_open tool, or:", "run:") // A person has no tools.
	}
	_ = json.NewEncoder(w).Encode(last) // there is nobody to tell if the browser has gone
}

func readInput(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	input, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxInput))
	if err != nil || !json.Valid(input) {
		return nil, &harness.Error{Code: api.CodeInvalidArgs, Message: fmt.Sprintf("a call takes JSON of at most %d MiB", maxInput>>20)}
	}
	return input, nil
}

// A lineWriter sends each write at once, and can put lines of its own between a stream's.
type lineWriter struct {
	w http.ResponseWriter

	mu      sync.Mutex
	midLine bool
}

func (l *lineWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.write(p)
}

func (l *lineWriter) write(p []byte) (int, error) {
	n, err := l.w.Write(p)
	if err != nil || n == 0 {
		return n, err
	}
	l.midLine = p[n-1] != '\n'
	return n, http.NewResponseController(l.w).Flush()
}

// pulse writes an empty object now and then, until stop has returned.
func (l *lineWriter) pulse() (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(pulseGap):
			}
			l.mu.Lock()
			if !l.midLine {
				_, _ = l.write([]byte("{}\n")) // If the browser has gone, the call is cancelled.
			}
			l.mu.Unlock()
		}
	}()
	return func() { stopped <- struct{}{} }
}
