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

// Interrupt raises Ctrl-C in a pseudoconsole's processes, which typing it does
// not do under Wine: the byte ends the console. It makes the request behind
// GenerateConsoleCtrlEvent, but of that console instead of this process's own.
func Interrupt(pseudoconsole windows.Handle) error {
	const ioctlCtrlEvent = 0x50<<16 | 19<<2 // IOCTL_CONDRV_CTRL_EVENT
	type handles struct{ _, console windows.Handle } // how the HPCON of Wine begins
	console := (*(**handles)(unsafe.Pointer(&pseudoconsole))).console
	var request [8]byte // CTRL_C_EVENT, for the process group that children inherit
	return windows.DeviceIoControl(console, ioctlCtrlEvent, &request[0], uint32(len(request)), nil, 0, new(uint32), nil)
}
