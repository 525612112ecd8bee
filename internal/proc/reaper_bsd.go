//go:build darwin || freebsd

package proc

import "os"

func ownProgram() (string, error) { return os.Executable() }

func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", reaperName)
	if err == nil {
		_ = os.Remove(file.Name()) // If it stays, it is private and small.
	}
	return file, err
}

// These systems give a pipe no name by which to find its writers.
func pipeName(*os.File) string      { return "" }
func leadersWritingTo(string) []int { return nil }
