// Package proc starts processes, ends whole trees of them, and finds out from
// the kernel whether one waits for its terminal.
package proc
