package api

// WhichConsole tells which Windows console the host's sessions get.
const WhichConsole Op[struct{}, Console] = "console"

// A Console is the result of ptycore.Console. It is empty except on Windows.
type Console struct {
	Name   string `json:"console,omitempty"`
	Reason string `json:"consoleReason,omitempty"` // why it is not the bundled one
}
