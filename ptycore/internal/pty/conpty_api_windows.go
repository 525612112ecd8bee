package pty

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/spawn"
)

// A consoleAPI is one implementation of ConPTY. A console must be resized and
// closed by the one that created it.
type consoleAPI struct {
	bundled bool
	create  func(size windows.Coord, in, out windows.Handle, flags uint32, console *windows.Handle) error
	resize  func(console windows.Handle, size windows.Coord) error
	close   func(console windows.Handle)
}

var systemAPI = &consoleAPI{
	create: func(size windows.Coord, in, out windows.Handle, flags uint32, console *windows.Handle) error {
		// x/sys panics when it calls a function that is missing.
		if windows.NewLazySystemDLL("kernel32.dll").NewProc("CreatePseudoConsole").Find() != nil {
			return errors.New("sessions need Windows 10 1809, Windows Server 2019 or later")
		}
		return windows.CreatePseudoConsole(size, in, out, flags, console)
	},
	resize: windows.ResizePseudoConsole,
	close:  windows.ClosePseudoConsole,
}

// loadAPI loads the conpty.dll at an absolute path, for good. What that imports
// is taken only from the system's folder.
func loadAPI(path string) (*consoleAPI, error) {
	module, err := windows.LoadLibraryEx(path, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if errors.Is(err, windows.ERROR_BAD_EXE_FORMAT) {
		return nil, errors.New("it is damaged, or for another processor")
	} else if err != nil {
		return nil, err
	}
	dll := &windows.DLL{Name: bundledDLL, Handle: module}
	var procs [3]*windows.Proc
	for i, name := range []string{"ConptyCreatePseudoConsole", "ConptyResizePseudoConsole", "ConptyClosePseudoConsole"} {
		if procs[i], err = dll.FindProc(name); err != nil {
			_ = dll.Release()
			return nil, fmt.Errorf("it has no function %s", name)
		}
	}
	return &consoleAPI{
		bundled: true,
		create: func(size windows.Coord, in, out windows.Handle, flags uint32, console *windows.Handle) error {
			result, _, _ := procs[0].Call(packed(size), uintptr(in), uintptr(out), uintptr(flags), uintptr(unsafe.Pointer(console)))
			return hresult(result)
		},
		resize: func(console windows.Handle, size windows.Coord) error {
			result, _, _ := procs[1].Call(uintptr(console), packed(size))
			return hresult(result)
		},
		close: func(console windows.Handle) { _, _, _ = procs[2].Call(uintptr(console)) },
	}, nil
}

func coord(size spawn.Size) windows.Coord {
	return windows.Coord{X: int16(size.Cols), Y: int16(size.Rows)}
}

// packed is a COORD as it is passed by value.
func packed(size windows.Coord) uintptr {
	return uintptr(uint16(size.X)) | uintptr(uint16(size.Y))<<16
}

func hresult(result uintptr) error {
	const fromWin32 = 0x8007
	switch code := uint32(result); {
	case int32(code) >= 0:
		return nil
	case code>>16 == fromWin32:
		return windows.Errno(code & 0xFFFF)
	default:
		return fmt.Errorf("error %#x", code)
	}
}

// consoleProcess returns the process that serves a console, whose handle the console
// keeps. The layout of an HPCON is fixed, since conpty.dll shares it with Windows.
func consoleProcess(console windows.Handle) windows.Handle {
	type handles struct{ _, _, process windows.Handle }
	return (*(**handles)(unsafe.Pointer(&console))).process
}
