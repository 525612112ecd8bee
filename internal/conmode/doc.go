// Package conmode reads the input mode of another process's Windows console.
//
// Only a process that is attached to a console can read its mode. Attaching is process-wide:
// it resets the handlers of console events, exposes the process to that console's Ctrl-C and
// closing, and hands the console to any child started meanwhile. So a helper attaches: a
// second run of this program, which holds nothing and is replaced if it dies.
package conmode
