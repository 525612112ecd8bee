package api

import (
	"github.com/ptyctl/ptyctl/ptycore"
)

// The operations that list, resize, signal and close sessions.
const (
	List    Op[struct{}, Sessions] = "pty_list"
	ListAll Op[struct{}, Sessions] = "list_all" // of every owner

	// ListClosed lists the sessions that are gone, but whose transcripts are kept.
	ListClosed Op[ListClosedInput, ClosedSessions] = "list_closed"

	Resize   Op[ResizeInput, ptycore.Info] = "pty_resize"
	Signal   Op[SignalInput, ptycore.Info] = "pty_signal"
	Close    Op[CloseInput, Closed]        = "pty_close"
	CloseAll Op[struct{}, Closed]          = "close_all" // of the caller's owner

	// Hold makes the caller's sessions and jobs last only as long as the call. It
	// writes one byte to the request's Output, waits to be cancelled, and then closes
	// everything that the owner has.
	Hold Op[struct{}, struct{}] = "hold"
)

// Sessions is a list of sessions.
type Sessions struct {
	Sessions []ptycore.Info `json:"sessions"`
	Jobs     []Job          `json:"jobs,omitempty"`  // only from List
	Notes    []string       `json:"notes,omitempty"` // what the list may lack, and why
}

// ListClosedInput says whose sessions to list.
type ListClosedInput struct {
	All bool `json:"all,omitempty"` // every owner's
}

// ClosedSessions is a list of sessions, and what a person should know of those that it lacks.
type ClosedSessions struct {
	Sessions []ptycore.Info `json:"sessions"`
	Notes    []string       `json:"notes,omitempty"`
}

// ResizeInput is a session's new size.
type ResizeInput struct {
	ID   string `json:"id"`
	Cols int    `json:"cols" jsonschema:"width, 1 to 1000"`
	Rows int    `json:"rows" jsonschema:"height, 1 to 1000"`
}

// SignalInput is a signal for a session's foreground.
type SignalInput struct {
	ID     string `json:"id"`
	Signal string `json:"signal" jsonschema:"such as INT, TERM or KILL"`
}

// CloseInput names a session to close.
type CloseInput struct {
	ID string `json:"id"`
}

// Closed says whether there was anything to close.
type Closed struct {
	Closed bool `json:"closed"`
}
