//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestAsciinemaPlaysARecordingAfterTheDaemonWasKilled(t *testing.T) {
	t.Parallel()
	asciinema := testenv.Need(t, "asciinema")
	u := newUser(t)
	id := u.run("open", "--record=demo.cast", "--", "sh", "-c", `stty -echo; printf 'Password: '; read x; echo "欢迎 ${#x}"; read x`)
	u.run("resize", id, "100x30")
	u.run("send", id, "hunter2")
	var cast []byte
	awaitText(t, "欢迎 7", func() string {
		cast, _ = os.ReadFile(filepath.Join(u.dir, "demo.cast"))
		return string(cast)
	})
	u.signalDaemon(u.daemon().PID, syscall.SIGKILL)
	if text := string(cast); strings.Contains(text, "hunter2") || !strings.Contains(text, `"r","100x30"`) {
		t.Errorf("want the resize and no secret in:\n%s", text)
	}

	player := newUser(t)
	id = player.run("open", "--", asciinema, "play", "--speed=100", filepath.Join(u.dir, "demo.cast"))
	if got := player.run("wait", id, "--exit"); !strings.Contains(got, "Password: 欢迎 7") {
		t.Errorf("asciinema played %q", got)
	}
}
