package proc

// ProgramOf returns what a process is running, if that can be seen. A Windows
// process never replaces its program.
func ProgramOf(int) (Program, bool) { return Program{}, false }
