package outlog

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createSpillFile returns a file in the user's own temporary folder, which
// Windows deletes when it is closed, however the process ends.
func createSpillFile() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "ptyctl-log-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
