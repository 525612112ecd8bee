package sshtest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// passwordHash is what openssl passwd -6 makes of Password.
const passwordHash = "$6$ptyctl$B84Es9Y2FCASezaB4DI9hAkyqsxXIz1YdA0vz/VTaY6YaJwSbbdwXX8aZdcjH2c4I.0nOlHPPioJAH/vPl.aJ/"

// isolate gives the calling goroutine, and the processes that it starts, a mount
// namespace with their own accounts, PAM rules and logs. Its thread ends with it.
func isolate(dir string, s *Server, opts Options) error {
	runtime.LockOSThread()
	if err := syscall.Unshare(syscall.CLONE_NEWNS); err != nil {
		return fmt.Errorf("unshare: %w", err)
	}
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	if err := syscall.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755"); err != nil {
		return fmt.Errorf("mount /run: %w", err)
	}
	errs := []error{
		syscall.Mount("tmpfs", "/var/log", "tmpfs", 0, "mode=755"),
		os.Mkdir("/run/sshd", 0o755),
		os.WriteFile("/run/motd.dynamic", []byte(LoginMessage+"\n"), 0o644),
	}
	for target, content := range map[string]string{
		"/etc/passwd":     fmt.Sprintf("%s:x:0:0::%s:%s\nsshd:x:100:65534::/run/sshd:/bin/false\n", s.User, s.Home, cmp.Or(opts.Shell, "/bin/bash")),
		"/etc/shadow":     s.User + ":" + passwordHash + ":19000::::::\n",
		"/etc/pam.d/sshd": "auth required " + cmp.Or(opts.PAM, "pam_unix.so nodelay") + "\naccount required pam_permit.so\nsession required pam_permit.so\n",
	} {
		file := filepath.Join(dir, filepath.Base(target))
		errs = append(errs, os.WriteFile(file, []byte(content), 0o644), syscall.Mount(file, target, "", syscall.MS_BIND, ""))
	}
	return errors.Join(errs...)
}
