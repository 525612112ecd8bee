package main

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
)

// Any program that runs a command on a terminal can be a window host, even ptyctl.
func TestWindowInAHostFromTheConfig(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const config = `terminals.nested = {executable = "ptyctl", args = ["open", "--name=window", "--"]}`
	if err := os.WriteFile(filepath.Join(u.dir, "config.toml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	shell := "sh"
	if runtime.GOOS == "windows" {
		shell = "cmd"
	}
	opened := runJSON[api.OpenedWindow](u, "open", "--terminal=nested", "--", shell)
	if opened.Terminal != "nested" {
		t.Errorf("got %+v", opened)
	}
	u.run("send", opened.SessionID, "echo marco", "--no-wait")
	awaitText(t, "marco", func() string {
		screen, _, _ := u.try("screen", "window") // it may not be there yet
		return screen
	})
}
