package spawn

// An Exit says how a program ended.
type Exit struct {
	// Code is the exit code, or 128+N after death by signal N.
	Code int

	// Signal names the signal that killed the program, such as "SIGKILL".
	Signal string

	// Reason is set when the program was lost rather than seen to end, as with
	// "connection-lost". Code and Signal mean nothing then.
	Reason string
}
