//go:build unix

package pty

// Console is ptycore.Console.
func Console() (name, reason string) { return "", "" }
