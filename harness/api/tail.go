package api

import (
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// The operations that read a session's output.
const (
	// Tail writes the reply's output to the request's Output, if it has one.
	// Otherwise raw output is returned in base64.
	Tail     Op[TailInput, ptycore.Found]     = "tail"
	TailTool Op[TailToolInput, ptycore.Reply] = "pty_tail"

	// Watch writes to the request's Output until the session ends: a Reply in
	// JSON on each line, raw output being in base64, or with Mirror the bytes
	// that make a terminal show the session. Its result is how that ended.
	Watch Op[WatchInput, ptycore.Status] = "watch"

	// History lists a shell's commands.
	History     Op[HistoryInput, Commands]     = "history"
	HistoryTool Op[HistoryToolInput, Commands] = "pty_history"

	// Screen writes the text to the request's Output, if it has one.
	Screen     Op[ScreenInput, ptycore.Screen] = "screen"
	ScreenTool Op[ScreenInput, ptycore.Screen] = "pty_screen"
)

// TailToolInput selects output that no reply has returned yet.
type TailToolInput struct {
	ID      string                `json:"id"`
	Lines   int                   `json:"lines,omitempty"`
	Since   *int64                `json:"since,omitempty" jsonschema:"read again from this cursor; 0 is the start"`
	Command ptycore.CommandNumber `json:"command,omitempty" jsonschema:"only this command's output; -1 is the last"`
	Grep    string                `json:"grep,omitempty" jsonschema:"regex: only the lines that match"`
	Context int                   `json:"context,omitempty" jsonschema:"lines around each match"`
	Limit
}

// TailInput selects a part of the transcript. At most one of Reader, Since and
// Last says where it starts.
type TailInput struct {
	ID       string                 `json:"id"`
	Reader   string                 `json:"reader,omitempty"`
	Since    *int64                 `json:"since,omitempty"`
	Last     *int                   `json:"last,omitempty"` // lines; zero starts at the end
	Grep     string                 `json:"grep,omitempty"`
	Context  *int                   `json:"context,omitempty"` // lines around each match, whose place is then told
	Command  *ptycore.CommandNumber `json:"command,omitempty"` // its number; -1 is the last
	Raw      bool                   `json:"raw,omitempty"`
	MaxBytes int                    `json:"maxBytes,omitempty"` // zero is no limit
}

// HistoryInput says whose commands to list.
type HistoryInput struct {
	ID   string `json:"id"`
	Last *int   `json:"last,omitempty"` // how many; all if it is nil

	AnyOwner bool `json:"anyOwner,omitempty"` // the session may belong to any owner
}

// HistoryToolInput is HistoryInput for a model.
type HistoryToolInput struct {
	ID   string `json:"id"`
	Last int    `json:"last,omitempty" jsonschema:"how many; default 20"`
}

// Commands is a history, oldest first.
type Commands struct {
	Commands []ptycore.Command `json:"commands"`

	// Interrupted says that they are from a kept transcript that stops before its session's end.
	Interrupted bool `json:"interrupted,omitempty"`
}

// What every front end says of a kept transcript that is not whole.
const (
	InterruptedNote = "the transcript stops before the session's end, so its last output and commands may be missing"
	PartialNote     = "the transcript is not whole, so this may not be the screen that the session had"
)

// WatchInput says what to follow.
type WatchInput struct {
	TailInput
	Mirror   bool `json:"mirror,omitempty"`
	Frames   bool `json:"frames,omitempty"`   // write a ptycore.Frame on each line
	AnyOwner bool `json:"anyOwner,omitempty"` // the session may belong to any owner

	// The fields of [ptycore.MirrorOptions], used with Mirror.
	Size       spawn.Size `json:"size,omitzero"`
	Notice     string     `json:"notice,omitempty"`
	Scrollback bool       `json:"scrollback,omitempty"`
}

// ScreenInput says whose screen to draw, and how.
type ScreenInput struct {
	ID     string               `json:"id"`
	Format ptycore.ScreenFormat `json:"format,omitempty" jsonschema:"text (default), ansi or svg"`
}
