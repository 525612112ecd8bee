// Package api defines the name, input and result of each of ptyctl's operations.
// Package harness carries them out, and front ends such as the command line call them.
//
// A program needs only the types that packages harness and harness/client name, such as
// [Opened], [Ran], [Job] and [Event], and the types and constants of their fields. Those are
// kept in later releases. The rest is for ptyctl's own front ends, and may change.
//
// Some operations are tools, which a model may call. A tool's input holds
// everything that a model may ask for, and its jsonschema tags describe it to the
// model. Choices that only a person may make, such as recording a session or
// listing every owner's, belong to the other operations.
package api

import (
	"bytes"
	"encoding/json"
	"errors"
)

// CodeInvalidArgs is the error code for input that is wrong in itself.
const CodeInvalidArgs = "INVALID_ARGS"

// ErrNotUTF8 is the error for a name or a pattern that JSON would alter.
var ErrNotUTF8 = errors.New("an argument is not valid UTF-8; set your terminal's encoding to UTF-8")

// An Op is the name of an operation that takes In and gives Out.
type Op[In, Out any] string

// Encode returns the JSON of an input, or [ErrNotUTF8]. Only a Text may hold bytes
// that are not UTF-8.
func (Op[In, Out]) Encode(in In) (json.RawMessage, error) {
	data, err := json.Marshal(in)
	// Marshal writes a real U+FFFD as it is, and this escape for a byte it replaced.
	if bytes.Contains(bytes.ReplaceAll(data, []byte(`\\`), nil), []byte(`\ufffd`)) {
		return nil, ErrNotUTF8
	}
	return data, err
}

// Decode returns a result's value as an Out. The value is an Out already if the
// operation ran in this process, and a [json.RawMessage] if it ran in the daemon.
func (Op[In, Out]) Decode(value any) (out Out, err error) {
	if data, ok := value.(json.RawMessage); ok {
		err = json.Unmarshal(data, &out)
		return out, err
	}
	return value.(Out), nil
}
