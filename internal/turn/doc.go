// Package turn follows a terminal: whose turn it is, which commands have run, and
// which of the output is only prompt and echo.
//
// A [Tracker] is a state machine over events: output, input, resizes and the exit.
// It does no I/O and has no clock, so the same events always give the same result.
// What it learns of the past goes into an [Index]. What it knows of the present is a
// [State], from which [Decide] gives a [Verdict] and names the rule that gave it.
package turn
