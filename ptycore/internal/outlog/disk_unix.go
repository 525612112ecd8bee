//go:build unix

package outlog

import (
	"errors"
	"os"
)

// createSpillFile returns a private file that has no name, and so cannot
// outlive the process.
func createSpillFile() (*os.File, error) {
	file, err := os.CreateTemp("", "ptyctl-log-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
