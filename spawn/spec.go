// Package spawn holds the few types that every layer of ptyctl shares: what to
// run, in what sandbox, on a terminal of what size, and how it ended.
package spawn

// A Spec says exactly what to run. It is resolved once and not changed after,
// so what a result reports is what ran.
type Spec struct {
	// Executable is the program's path. A bare name is looked up in this
	// process's PATH.
	Executable string

	// Args are the arguments that follow the program's name.
	Args []string

	// RawArgs, if set, replaces Args on Windows and goes onto the command line
	// unquoted. cmd.exe needs it, because it does not parse quotes as other
	// programs do.
	RawArgs string

	// Env is the whole environment, as KEY=VALUE. Of two entries with one key
	// the last counts. Nil means this process's environment.
	Env []string

	// Dir is the working folder. Empty means this process's.
	Dir string

	// Limits, if set, replace this process's umask and resource limits. Where they differ,
	// this process's executable is run again to set them, as far as its packages' init.
	Limits *Limits

	// Sandbox, if set, confines the program. Whoever runs a Spec does so through
	// its Start method, which sees to that.
	Sandbox *Sandbox
}
