//go:build unix && !linux

package proc

import "github.com/ptyctl/ptyctl/internal/turn"

// These stand in for what only Linux offers.

func awaitExit(int) {}

func relatives(int, map[int]process) []process { return askPS() }

// ProgramOf returns what a process is running, if that can be seen.
func ProgramOf(int) (Program, bool) { return Program{}, false }

// Foreground returns the program that leads a terminal's foreground, if that can be seen.
func Foreground(TTY) (Program, bool) { return Program{}, false }

// Probe returns all that the platform shows of a terminal.
func Probe(tty TTY) turn.TTYState { return ReadTermios(tty) }
