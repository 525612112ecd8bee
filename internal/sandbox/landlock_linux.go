package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/spawn"
)

// The versions of Landlock's ABI that brought what is used here.
const (
	abiTruncate = 3 // before it, a confined program can empty any file
	abiIoctl    = 5
	abiScopes   = 6
	abiSockets  = 9
)

const (
	fileRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV

	folderRights = fileRights | unix.LANDLOCK_ACCESS_FS_REFER | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO

	// deviceRights are granted nowhere: a disk's device file would lead to all of it.
	deviceRights = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// Check implements spawn.Confiner.
func (l Landlock) Check() (spawn.Enforcement, error) {
	switch abi, err := l.abi(); {
	case err != nil:
		return spawn.Unenforced, err
	case abi < abiSockets:
		return spawn.Partial, nil
	}
	return spawn.Full, nil
}

func (l Landlock) abi() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, fmt.Errorf("this kernel offers no Landlock (%w)", errno)
	}
	abi := int(version)
	if l.MaxABI > 0 {
		abi = min(abi, l.MaxABI)
	}
	if abi < abiTruncate {
		return 0, fmt.Errorf("this kernel's Landlock (ABI %d) lets a program empty any file; Linux 6.2 is the first that does not", abi)
	}
	return abi, nil
}

// Confine implements spawn.Confiner. A restriction is permanent and passes from a
// thread to its children, so the program is started from a thread of its own.
func (l Landlock) Confine(spec spawn.Spec, writable []string, start func(spawn.Spec) error) error {
	rules, err := l.newRuleset()
	if err != nil {
		return err
	}
	defer unix.Close(rules.fd)
	for _, device := range []string{os.DevNull, "/dev/zero", "/dev/full", "/dev/tty"} {
		if err := rules.allow(device); err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	for _, path := range writable {
		if err := rules.allow(path); err != nil {
			return err
		}
	}
	return onDisposableThread(func() error {
		if err := rules.restrictThread(); err != nil {
			return err
		}
		return start(spec)
	})
}

// onDisposableThread runs f on a thread that ends with it.
func onDisposableThread(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			result <- f()
			return
		}
		// The main thread cannot end. While it is held, another must be used.
		defer runtime.UnlockOSThread()
		result <- onDisposableThread(f)
	}()
	return <-result
}

// A ruleset denies the rights that it handles, except where it allows them.
type ruleset struct {
	fd      int
	handled uint64
}

func (l Landlock) newRuleset() (ruleset, error) {
	abi, err := l.abi()
	if err != nil {
		return ruleset{}, err
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: folderRights | deviceRights}
	if abi < abiIoctl {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if abi < abiSockets {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return ruleset{}, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return ruleset{int(fd), attr.Handled_access_fs}, nil
}

// allow makes a file writable, or all that is in a folder.
func (r ruleset) allow(path string) error {
	rights := uint64(folderRights)
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_DIRECTORY, 0)
	if errors.Is(err, unix.ENOTDIR) {
		rights = fileRights
		fd, err = unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return &os.PathError{Op: "landlock_add_rule", Path: path, Err: errno}
	}
	return nil
}

func (r ruleset) restrictThread() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.fd), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}
