package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/ptyctl/ptyctl/presets"
)

// An Entry is a group of tools that are offered together.
type Entry string

// The entries.
const (
	PTY      Entry = "pty"      // run programs on terminals, and interact with them
	Terminal Entry = "terminal" // open shells by name, for the pty tools to drive
	Shell    Entry = "shell"    // run one command at a time, or as a job
	SSH      Entry = "ssh"      // open and drive shells on other machines
	WSL      Entry = "wsl"      // from inside WSL, reach the files and programs of Windows
)

// Settings are those of the entries that are mounted with them. The zero value
// follows the user's config file.
type Settings struct {
	// Configure, if set, adjusts the user's config each time that it is read: once
	// for the descriptions, and then by any call, from any goroutine.
	Configure func(*presets.Config)

	// Env is the environment in which the config and the shells are found for the
	// descriptions, and for a [Caller] that has none. Nil means this process's.
	Env []string
}

// A Tool is an operation as a model sees it.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage // a JSON Schema of type object
	ReadOnly    bool            // it changes nothing but how far output has been read

	host      *Host
	settings  Settings
	operation string // Name is the embedder's to change
}

// Mount returns the tools of some entries, or of all that can work on this
// machine if none is named. They are described for the machine and the config as
// these are now. Mounting starts no process, and every mount shares h's sessions.
func (h *Host) Mount(settings Settings, entries ...Entry) []Tool {
	c := call{Caller: Caller{Env: settings.Env}, host: h, configure: settings.Configure}
	machine := c.machineInfo(entries)
	var tools []Tool
	for _, op := range operations() {
		if op.entry == "" || !slices.Contains(machine.entries, op.entry) {
			continue
		}
		d := toolDescription{text: op.description, input: schemaOf(op.input)}
		if op.adapt != nil {
			op.adapt(&d, machine)
		}
		schema, _ := json.Marshal(d.input) // it holds only strings
		tools = append(tools, Tool{op.name, d.text, schema, op.readOnly, h, settings, op.name})
	}
	return tools
}

// Call carries out the tool with a model's JSON arguments. An error is an [*Error],
// whose message is written for the model. Cancelling ctx ends the call and no
// session. The zero Tool, which a map gives for a name that a model made up,
// refuses every call.
func (t Tool) Call(ctx context.Context, caller Caller, input json.RawMessage) (Result, error) {
	if t.host == nil {
		return Result{}, invalid("there is no such tool; call one of those that were offered")
	}
	if caller.Env == nil {
		caller.Env = t.settings.Env
	}
	caller.Conversation = cmp.Or(caller.Conversation, "default")
	return t.host.call(ctx, Request{Caller: caller, Operation: t.operation, Input: input}, t.settings.Configure)
}
