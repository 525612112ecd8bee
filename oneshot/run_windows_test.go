package oneshot_test

import "golang.org/x/sys/windows"

func alive(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer windows.CloseHandle(process)
	const teardown = 5000 // milliseconds; a process leaves its job just before it is signalled
	event, _ := windows.WaitForSingleObject(process, teardown)
	return event != windows.WAIT_OBJECT_0
}
