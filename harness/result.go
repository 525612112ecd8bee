package harness

import "github.com/ptyctl/ptyctl/harness/api"

// A Result is what an operation gives.
type Result struct {
	// Value marshals to the operation's JSON result. It is an [Opened] from the
	// tools that open a session, a [ptycore.Reply] from those that send, wait and
	// tail, and a [Ran] from those that run a command or read a job.
	Value any

	// Text says the same to a model. Only tools have it.
	Text string

	// Markers has the lines in brackets with which Text ends, as they hold for Value, for a
	// caller that shows a model that. Some say what Value does not, such as that another
	// session has ended.
	Markers string
}

// Opened embeds a new session's first [ptycore.Reply]. Its other fields are those
// of `ptyctl open --json`, such as PID, Preset, Executable and Cwd.
type Opened = api.Opened

// Ran is a command's output and how it ended. Its fields are those of
// `ptyctl exec --json`, such as Stdout, Stderr, ExitCode, TimedOut and JobID.
type Ran = api.Ran
