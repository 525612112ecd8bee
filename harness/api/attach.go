package api

import (
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// The operations with which a person attaches to a session of any owner. [Watch]
// streams the session to their terminal.
const (
	// Attach finds a session that the caller's terminal may show, and resizes it
	// if it is given a size.
	Attach Op[AttachInput, ptycore.Info] = "attach"

	// Type returns when the session's terminal has taken the keys.
	Type Op[TypeInput, struct{}] = "type"

	// OpenWindow opens a session, and a window that attaches to it.
	OpenWindow Op[WindowInput, OpenedWindow] = "open_window"
)

// AttachInput names a session, and the size to give it, if any.
type AttachInput struct {
	ID   string     `json:"id"`
	Size spawn.Size `json:"size,omitzero"`
}

// TypeInput is bytes as a terminal sent them.
type TypeInput struct {
	ID   string `json:"id"`
	Keys []byte `json:"keys"`
}

// WindowInput is a session to open, and where to show it. The window runs
// "Ptyctl attach ID Daemon".
type WindowInput struct {
	OpenInput
	Terminal string `json:"terminal,omitempty"` // empty picks one
	Ptyctl   Text   `json:"ptyctl"`             // the executable
	Daemon   Text   `json:"daemon"`             // the daemon's folder, since a window may not get the caller's environment
}

// OpenedWindow is a new session, and the window that shows it.
type OpenedWindow struct {
	Opened
	Terminal string `json:"terminal"`
	Attached bool   `json:"attached"` // false if the window is slow to open, or asks the user to confirm first
}
