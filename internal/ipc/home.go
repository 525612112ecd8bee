package ipc

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// A Home is the absolute path of the private folder that holds one daemon's
// socket, locks, log and temporary files.
type Home string

// FindHome returns the Home that this process's environment selects. It creates
// nothing.
func FindHome() (Home, error) {
	dir, err := findHome()
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return "", failure(CodeUnavailable, "no folder for the daemon: %v; set PTYCTL_HOME", err)
	}
	return Home(dir), nil
}

// HomeIn returns the Home for a value of PTYCTL_HOME.
func HomeIn(dir string) Home { return Home(filepath.Join(dir, "daemon")) }

// findHome avoids XDG_RUNTIME_DIR, which is emptied at logout and which cron
// and MCP clients do not pass on: they would each get a daemon of their own.
func findHome() (string, error) {
	if dir := os.Getenv("PTYCTL_HOME"); dir != "" {
		return string(HomeIn(dir)), nil
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		cache, err := os.UserCacheDir()
		return filepath.Join(cache, "ptyctl", "daemon"), err
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(home, ".local", "state")
	}
	// Machines that share a home folder must not share a socket.
	host, err := os.Hostname()
	return filepath.Join(state, "ptyctl", "daemon-"+host), err
}

// LogPath is the daemon's log file.
func (h Home) LogPath() string { return filepath.Join(string(h), "log") }

// A client holds the first lock while it starts a daemon, and a daemon the second while it
// takes the socket. They differ because an older client starts an upgraded program with the first held.
func (h Home) startLockPath() string  { return filepath.Join(string(h), "lock") }
func (h Home) socketLockPath() string { return filepath.Join(string(h), "socket.lock") }

// Prepare creates the folder if need be, and makes sure that it is private.
func (h Home) Prepare() error {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return fmt.Errorf("%w; set PTYCTL_HOME to a folder that you can write to", err)
	}
	return h.makePrivate()
}
