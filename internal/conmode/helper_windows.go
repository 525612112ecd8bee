package conmode

import (
	"encoding/binary"
	"os"
	"sync/atomic"

	"golang.org/x/sys/windows"
)

// helperArg makes the program a helper. That reads process ids from its standard input, and
// answers each with a mode or with noMode. All are 32 bits, little-endian.
const helperArg = "console-mode-helper"

const noMode = ^uint32(0)

var enabled atomic.Bool

// Enable lets this program be run again as the helper, and does not return if that is
// what this run is. Without it no mode is known, since a library must not run its host twice.
func Enable() {
	if len(os.Args) == 2 && os.Args[1] == helperArg {
		serve()
		os.Exit(0)
	}
	enabled.Store(true)
}

func serve() {
	for {
		var pid uint32
		if binary.Read(os.Stdin, binary.LittleEndian, &pid) != nil || binary.Write(os.Stdout, binary.LittleEndian, inputMode(pid)) != nil {
			return
		}
	}
}

var (
	kernel32      = windows.NewLazySystemDLL("kernel32.dll")
	attachConsole = kernel32.NewProc("AttachConsole")
	freeConsole   = kernel32.NewProc("FreeConsole")
)

// inputMode stays attached only for a moment, or it would keep the console from closing.
func inputMode(pid uint32) uint32 {
	if ok, _, _ := attachConsole.Call(uintptr(pid)); ok == 0 {
		return noMode
	}
	defer freeConsole.Call() //nolint:errcheck // It fails only with no console.
	input, err := windows.CreateFile(windows.StringToUTF16Ptr("CONIN$"), windows.GENERIC_READ|windows.GENERIC_WRITE,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		return noMode
	}
	defer windows.CloseHandle(input)
	var mode uint32
	if windows.GetConsoleMode(input, &mode) != nil {
		return noMode
	}
	return mode
}
