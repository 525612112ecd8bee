// Package api holds the names, inputs and results of the operations: what the
// harness, which carries them out, shares with the front ends that call them.
//
// A tool's input is all that a model may ask for, and its jsonschema tags
// describe it to the model. What only a person may ask for, such as a recording
// or every owner's sessions, is in the input of an operation that is no tool.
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

// Encode returns the JSON of an input. Only a Text may hold bytes that are not
// UTF-8.
func (Op[In, Out]) Encode(in In) (json.RawMessage, error) {
	data, err := json.Marshal(in)
	// Marshal writes a real U+FFFD as it is, and this escape for a byte it replaced.
	if bytes.Contains(bytes.ReplaceAll(data, []byte(`\\`), nil), []byte(`\ufffd`)) {
		return nil, ErrNotUTF8
	}
	return data, err
}

// Decode returns a result, given as itself or, by the daemon, as JSON.
func (Op[In, Out]) Decode(value any) (out Out, err error) {
	if data, ok := value.(json.RawMessage); ok {
		err = json.Unmarshal(data, &out)
		return out, err
	}
	return value.(Out), nil
}
