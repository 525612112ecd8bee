package harness

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/ptyctl/ptyctl/presets"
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

	host     *Host
	settings Settings
}

// Tools is [Host.Mount] with the zero Settings.
func (h *Host) Tools(entries ...Entry) []Tool { return h.Mount(Settings{}, entries...) }

// Mount returns the tools of some entries, or of all that can work on this
// machine if none is named. They are described for the machine and the config as
// these are now. Mounting starts no process, and every mount shares h's sessions.
func (h *Host) Mount(settings Settings, entries ...Entry) []Tool {
	c := call{Caller: Caller{Env: settings.Env}, host: h, configure: settings.Configure}
	here := c.survey(entries)
	var tools []Tool
	for _, op := range operations() {
		if op.entry == "" || !slices.Contains(here.entries, op.entry) {
			continue
		}
		o := offer{description: op.description, input: schemaOf(op.input)}
		if op.tailor != nil {
			op.tailor(&o, here)
		}
		schema, _ := json.Marshal(o.input) // it holds only strings
		tools = append(tools, Tool{op.name, o.description, schema, op.readOnly, h, settings})
	}
	return tools
}

// Call carries out the tool with a model's JSON arguments, as [Host.Call] does.
// The message of an error is written for the model.
func (t Tool) Call(ctx context.Context, caller Caller, input json.RawMessage) (Result, error) {
	if caller.Env == nil {
		caller.Env = t.settings.Env
	}
	return t.host.call(ctx, Request{Caller: caller, Operation: t.Name, Input: input}, t.settings.Configure)
}
