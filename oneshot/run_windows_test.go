package oneshot_test

import (
	"context"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/oneshot"
)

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

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func TestOnWindowsADetachedProcessIsEndedToo(t *testing.T) {
	t.Parallel()
	got := run(t, child(t, "detach"))
	if wantGone(t, got.Stdout.Text); !got.Strays {
		t.Errorf("got %+v", got)
	}
}

func TestOnWindowsThereIsNoGrace(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := child(t, "deaf", "out ready", "hang")
	cmd.Grace, cmd.Stdout = 24*time.Hour, &watcher{want: "ready", seen: cancel}
	if got, err := oneshot.Run(ctx, cmd); err != nil || !got.Cancelled {
		t.Errorf("got %+v and %v", got, err)
	}
}
