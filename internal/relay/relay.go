// Package relay has what the two ends of `ptyctl daemon link` agree on. That command runs on
// another machine, and joins its stdin and stdout to a daemon there.
package relay

import (
	"encoding/json"
	"time"
)

// Operation is the daemon's side of a link, whose input is a Request. It reads the link from
// the call's Stdin and writes it to its Output.
const Operation = "link"

// Version is what the command prints when it has no argument. Its number is the link's protocol.
const Version = `{"protocol":1}`

// Before the link begins, the command prints a line: Prefix, and then Ready, NoDaemon, or
// why the daemon cannot start.
const (
	Prefix   = "ptyctl-link: "
	Ready    = "ready"
	NoDaemon = "no daemon"

	// ReadyLine is the first output of Operation.
	ReadyLine = "\n" + Prefix + Ready + "\n"
)

// A Request is the command's argument.
type Request struct {
	Name  string `json:"name"`  // of the daemon, among those of the user
	Start bool   `json:"start"` // start it if it is not running

	// Keep, if set, is how long the daemon keeps its sessions once the link has ended.
	Keep time.Duration `json:"keep"`
}

func (r Request) String() string {
	text, _ := json.Marshal(r) // Its fields always encode.
	return string(text)
}
