package proc

// ProgramOf returns what a process is running, if that can be seen. A Windows
// process never replaces its program.
func ProgramOf(int) (Program, bool) { return Program{}, false }

// Gone reports whether a process that ProgramOf has shown has ended.
func Gone(int) bool { return false }
