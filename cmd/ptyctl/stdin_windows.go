package main

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// hasUnreadInput reports whether stdin is a pipe or a file with something to read.
func hasUnreadInput(stdin *os.File) bool {
	if info, err := stdin.Stat(); err == nil && info.Mode().IsRegular() {
		return info.Size() > 0
	}
	var available uint32
	peek := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
	ok, _, _ := peek.Call(stdin.Fd(), 0, 0, 0, uintptr(unsafe.Pointer(&available)), 0)
	return ok != 0 && available > 0
}
