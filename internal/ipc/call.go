// Package ipc is the protocol between the daemon and its clients, the folder and socket
// where they meet, and the client. It knows no operation by name.
//
// A Client starts the daemon when it finds none, by running ptyctl as "daemon run HOME".
package ipc

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// The types in this file mirror those of package harness, which lies above this one and
// describes their fields. Caller, Result and Approval convert to and from their namesakes.

// A Request is a harness.Request, except that the end of its Stdin ends the call.
type Request struct {
	Caller    Caller
	Operation string
	Input     json.RawMessage
	Output    io.Writer
	Stderr    io.Writer
	Stdin     io.Reader
}

// A Caller is a harness.Caller, except that an empty Env is no environment.
type Caller struct {
	Owner        string
	Env          []string
	Dir          string
	Limits       *spawn.Limits
	Sandbox      spawn.Mode
	Approved     spawn.Mode
	Patience     time.Duration
	MaxOutput    int
	Conversation string
}

// A Result is a harness.Result whose Value is a json.RawMessage.
type Result struct {
	Value   any
	Text    string
	Markers string
}

// A Failure is a harness.Error as it travels. harness.Classify turns it back.
type Failure struct { //nolint:errname // It is named for its kind of message.
	Code     string    `json:"code"`
	Message  string    `json:"message"`
	Approval *Approval `json:"approval,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// An Approval is a harness.Approval.
type Approval struct {
	Mode          spawn.Mode `json:"mode"`
	InForce       spawn.Mode `json:"inForce"`
	Preset        string     `json:"preset"`
	Cwd           string     `json:"cwd"`
	Command       string     `json:"command"`
	Justification string     `json:"justification"`
}

func failure(code, format string, args ...any) error {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}
