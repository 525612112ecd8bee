package web

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// maxInput has room for the longest paste, of which JSON may make six times as much.
const maxInput = 8 * ptycore.MaxInput

// pageMayCall reports whether the page may call an operation. None of these moves
// a reader of a session that an agent opened.
func pageMayCall(operation string) bool {
	return slices.Contains([]string{
		string(api.ListAll), string(api.Open), string(api.Watch), string(api.Strokes),
		string(api.Transcript), string(api.Attach), string(api.CloseAny),
		string(api.Surfaces), string(api.Doctor), string(api.ConfigPreview), string(api.ConfigEdit),
	}, operation)
}

// An outcome is the last line of a response. Watch's lines come before it.
type outcome struct {
	Result any            `json:"result,omitempty"`
	Error  *harness.Error `json:"error,omitempty"`
}

// call passes a request's body, which may be a password, to an operation.
func (s *Server) call(w http.ResponseWriter, r *http.Request, operation string) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	req := harness.Request{Caller: s.caller, Operation: operation}
	if operation == string(api.Watch) {
		req.Output = flusher{w}
	}
	var (
		result harness.Result
		err    error
	)
	if req.Input, err = readInput(w, r); err == nil {
		result, err = s.backend.Call(r.Context(), req)
	}
	last := outcome{Result: result.Value}
	if err != nil {
		last = outcome{Error: harness.Classify(err)}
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

// A flusher sends each write at once.
type flusher struct{ w http.ResponseWriter }

func (f flusher) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(f.w).Flush()
}
