package proc

// A Program is what a process is running.
type Program struct {
	Args []string

	// Image changes when the process replaces its program, even by the same one.
	Image string
}
