package proc

// A Program is what a process is running.
type Program struct {
	PID int

	// Name is that of its file or, if the system hides that, the one that it goes by.
	Name string
	Args []string // never empty

	// Image tells it from any other process, and from what the same process ran before.
	Image string

	// Forked says that it is a copy of its parent, as a subshell is.
	Forked bool

	// ReadBytes is how much it is blocked reading, if it is and that can be seen.
	ReadBytes int

	// Relay is the name of the program that passes the terminal on to it, if one does.
	Relay string
}
