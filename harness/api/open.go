package api

import (
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// The operations that start a session.
const (
	Open          Op[OpenInput, Opened]          = "open"
	OpenTool      Op[OpenToolInput, Opened]      = "pty_open"
	ShellOpenTool Op[ShellOpenToolInput, Opened] = "shell_open"
	OpenGroup     Op[GroupInput, OpenedGroup]    = "open_group"
)

// Setup is what any new session may be given.
type Setup struct {
	Cwd           Text            `json:"cwd,omitempty" jsonschema:"folder to start in"`
	Env           map[string]Text `json:"env,omitempty" jsonschema:"extra environment variables"`
	Name          string          `json:"name,omitempty" jsonschema:"a name to use in place of the id"`
	IdleTimeoutMs int64           `json:"idleTimeoutMs,omitempty" jsonschema:"end the session after this long with no output; default never"`
}

// OpenToolInput is a command to run on a terminal.
type OpenToolInput struct {
	Command Text   `json:"command,omitempty" jsonschema:"a command line, such as python3 -i; omit it for the user's shell"`
	Args    []Text `json:"args,omitempty" jsonschema:"if given, command is a program, and these are its arguments, taken literally"`
	Setup
	Waiting
}

// ShellOpenToolInput is a preset to open.
type ShellOpenToolInput struct {
	Preset string `json:"preset,omitempty" jsonschema:"such as bash, pwsh, msys2 or wsl:Debian; omit it for the user's shell"`
	Setup
	Waiting
}

// OpenInput is what to start: a preset, a program, a line for a preset to run,
// or by default the user's shell.
type OpenInput struct {
	Preset  string `json:"preset,omitempty"`
	Program []Text `json:"program,omitempty"`
	Line    Text   `json:"line,omitempty"`
	Setup
	Size    spawn.Size `json:"size,omitzero"`
	Clean   bool       `json:"clean,omitempty"`
	Login   bool       `json:"login,omitempty"`
	User    string     `json:"user,omitempty"`    // for wsl
	Sandbox string     `json:"sandbox,omitempty"` // a mode in place of the one in force
	Record  Text       `json:"record,omitempty"`  // a file to write, as asciicast

	Encoding string `json:"encoding,omitempty"` // in place of the preset's

	SSH launchers.SSH `json:"ssh,omitzero"`

	// Reuse returns the session that has the Name, if that lives, and then starts nothing.
	Reuse bool `json:"reuse,omitempty"`

	// RemoteDaemon has a daemon on the preset's machine hold the session, which then outlives the link.
	RemoteDaemon bool `json:"remoteDaemon,omitempty"`

	Unattended bool    `json:"-"` // for a model: no pagers, no history files, and bounded output
	Waiting    Waiting `json:"-"` // likewise
}

// Opened is a new session's first reply, and what exactly was started. It never
// has the environment.
type Opened struct {
	ptycore.Reply
	Name       string   `json:"name,omitempty"`
	PID        int      `json:"pid"`
	Preset     string   `json:"preset"`
	Command    []string `json:"command"`
	Executable string   `json:"executable"`
	Probed     []string `json:"probed"`
	Cwd        string   `json:"cwd"`
	Source     string   `json:"source"`
	Overrode   bool     `json:"overrode"`
	Sandbox    Sandbox  `json:"sandbox"`
	Reused     bool     `json:"reused,omitempty"` // it was open already, so there is no Output
	Notes      []string `json:"notes,omitempty"`  // such as that a new host key was recorded
}

// GroupInput names a group of the config.
type GroupInput struct {
	Group string `json:"group"`
}

// OpenedGroup has all of a group's sessions, in the config's order.
type OpenedGroup struct {
	Sessions []Opened `json:"sessions"`
}
