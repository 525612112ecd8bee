package proc

// A Program is what a process is running.
type Program struct {
	PID int

	// Name is that of its file or, if the system hides that, the one that it goes by.
	Name string
	Args []string // never empty

	// Image tells it from any other process, and from what the same process ran before.
	Image string

	// Env is the environment with which it started, or nil if that cannot be seen.
	Env []string

	// ControlsJobs says that it treats signals as an interactive shell does, and is not a
	// copy of one, as a subshell is.
	ControlsJobs bool

	// EditsLine says that its terminal is set up as line editors have it, and not as a
	// shell's read does for one key.
	EditsLine bool

	// ReadBytes is how much it is blocked reading, if it is and that can be seen.
	ReadBytes int

	// Relay is the name of the program that passes the terminal on to it, if one does.
	Relay string
}
