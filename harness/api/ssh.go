package api

// SSHStart opens a session on another machine.
const SSHStart Op[SSHStartInput, Opened] = "ssh_start"

// SSHStartInput is a host, and what to add to the user's ssh settings for it.
type SSHStartInput struct {
	Host    string   `json:"host" jsonschema:"[user@]host, or a name from the user's ssh config"`
	Port    int      `json:"port,omitempty"`
	Jump    string   `json:"jump,omitempty" jsonschema:"jump hosts, as for ssh -J"`
	Shell   string   `json:"shell,omitempty" jsonschema:"remote shell; default the login shell; none for a router"`
	Options []string `json:"options,omitempty" jsonschema:"KEY=VALUE, as for ssh -o"`
	Setup
	Waiting
}
