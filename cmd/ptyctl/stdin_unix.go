//go:build unix

package main

import (
	"io"
	"io/fs"
	"os"

	"github.com/ptyctl/ptyctl/internal/proc"
)

// inputWaits reports whether stdin is a pipe or a file with something to read.
func inputWaits(stdin *os.File) bool {
	switch info, err := stdin.Stat(); {
	case err != nil:
		return false
	case info.Mode().IsRegular():
		at, err := stdin.Seek(0, io.SeekCurrent)
		return err == nil && at < info.Size()
	default:
		return info.Mode()&fs.ModeNamedPipe != 0 && proc.Readable(int(stdin.Fd()))
	}
}
