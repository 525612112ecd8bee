//go:build unix

package sshconn

import (
	"fmt"
	"os"
	"syscall"
)

// checkKeyMode refuses a key file of the user's that others may use, as ssh does.
func checkKeyMode(file string) error {
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	if mode := info.Mode().Perm(); mode&0o077 != 0 && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() {
		return fmt.Errorf("its mode %04o is open to others (chmod 600 makes it private)", mode)
	}
	return nil
}
