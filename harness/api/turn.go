package api

import "github.com/ptyctl/ptyctl/ptycore"

// The operations that return at a session's next turn. Send and Wait write the
// reply's output to the request's Output, if it has one.
const (
	Send     Op[SendInput, Turn]              = "send"
	Wait     Op[WaitInput, Turn]              = "wait"
	SendTool Op[SendToolInput, ptycore.Reply] = "pty_send"
	WaitTool Op[WaitToolInput, ptycore.Reply] = "pty_wait"
)

// A Turn is a session's reply. Sandbox is set if the session is still alive and
// was opened with one.
type Turn struct {
	Reply   ptycore.Reply `json:"reply"`
	Sandbox Sandbox       `json:"sandbox,omitzero"`
}

// Waiting says when a call returns, if not at the next turn.
type Waiting struct {
	Until     string `json:"until,omitempty" jsonschema:"regex: wait until the output matches"`
	TimeoutMs int64  `json:"timeoutMs,omitempty" jsonschema:"default 30000; kills nothing"`
}

// A Limit bounds the output in a result.
type Limit struct {
	MaxBytes int `json:"maxBytes,omitempty"`
}

// WaitToolInput says which sessions to wait for, and until when.
type WaitToolInput struct {
	ID  string   `json:"id,omitempty"`
	IDs []string `json:"ids,omitempty" jsonschema:"several sessions: the first with news replies"`
	Waiting
	Output   bool `json:"output,omitempty" jsonschema:"also return at any new output"`
	Answered bool `json:"answered,omitempty" jsonschema:"first wait for the user to answer the question"`
	Limit
}

// Typing is what to type: a hook first, then the text, then the keys.
type Typing struct {
	Data   Text     `json:"data,omitempty" jsonschema:"text to type, literally"`
	Submit *bool    `json:"submit,omitempty" jsonschema:"press Enter after data; default true, unless keys follow"`
	Keys   []string `json:"keys,omitempty" jsonschema:"keys to press, as tmux names them: Enter, Escape, Tab, Up, C-c, M-x"`
	Hook   bool     `json:"hook,omitempty" jsonschema:"first give the shell behind ssh or docker exec a hook, for exit codes"`
}

// SendToolInput is what to type, and how long to wait after it.
type SendToolInput struct {
	ID string `json:"id" jsonschema:"session id or name"`
	Waiting
	Typing
	Limit
}

// WaitInput adds the command line's choices to WaitToolInput.
type WaitInput struct {
	WaitToolInput
	Exit   bool `json:"exit,omitempty"`   // wait for the session to end
	NoWait bool `json:"noWait,omitempty"` // return at once, and move no reader
	Live   bool `json:"live,omitempty"`   // as in [ptycore.WaitOptions]

	Recent bool `json:"-"` // for a model: until also matches what it has just been shown
}

// SendInput adds the command line's choices to SendToolInput.
type SendInput struct {
	WaitInput
	Typing
}
