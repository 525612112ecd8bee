package wine

import (
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

var running = sync.OnceValue(func() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
})

// OpenConsole returns handles that stand for the console of whichever process
// uses them. Windows gives these to a child whose standard handles are null;
// Wine leaves them null, and cmd.exe then exits at once. The caller closes both.
func OpenConsole() (in, out windows.Handle, err error) {
	if in, err = openDevice(`\Device\ConDrv\Input`); err != nil {
		return 0, 0, err
	}
	if out, err = openDevice(`\Device\ConDrv\Output`); err != nil {
		_ = windows.CloseHandle(in)
		return 0, 0, err
	}
	return in, out, nil
}

func openDevice(path string) (windows.Handle, error) {
	name, err := windows.NewNTUnicodeString(path)
	if err != nil {
		return 0, err
	}
	attrs := windows.OBJECT_ATTRIBUTES{ObjectName: name, Attributes: windows.OBJ_INHERIT}
	attrs.Length = uint32(unsafe.Sizeof(attrs))
	var handle windows.Handle
	err = windows.NtCreateFile(&handle, windows.FILE_GENERIC_READ|windows.FILE_GENERIC_WRITE,
		&attrs, new(windows.IO_STATUS_BLOCK), nil, windows.FILE_ATTRIBUTE_NORMAL,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE, windows.FILE_CREATE,
		windows.FILE_NON_DIRECTORY_FILE|windows.FILE_SYNCHRONOUS_IO_NONALERT, 0, 0)
	if err != nil {
		return 0, fmt.Errorf("open %s: %w", path, err)
	}
	return handle, nil
}

// PressCtrlC presses the key on a pseudoconsole. Under Wine its byte cannot be
// typed, because the console takes that for the end of its input.
func PressCtrlC(pseudoconsole windows.Handle) error {
	type handles struct{ _, console windows.Handle } // how Wine's HPCON begins
	console := (*(**handles)(unsafe.Pointer(&pseudoconsole))).console

	type keyEvent struct { // INPUT_RECORD
		kind, down                  uint32
		repeat, key, scanCode, char uint16
		modifiers                   uint32
	}
	press := keyEvent{kind: windows.KEY_EVENT, down: 1, repeat: 1, key: 'C', char: 0x03, modifiers: windows.LEFT_CTRL_PRESSED}
	var written uint32
	ok, _, err := windows.NewLazySystemDLL("kernel32.dll").NewProc("WriteConsoleInputW").
		Call(uintptr(console), uintptr(unsafe.Pointer(&press)), 1, uintptr(unsafe.Pointer(&written)))
	if ok == 0 {
		return fmt.Errorf("press Ctrl-C: %w", err)
	}
	return nil
}
