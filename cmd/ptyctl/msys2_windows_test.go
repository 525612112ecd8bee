package main

import (
	"os"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestMSYS2SessionAcrossProcesses(t *testing.T) {
	if _, err := os.Stat(`C:\msys64\usr\bin\bash.exe`); err != nil {
		testenv.Missing(t, "MSYS2 is not installed")
	}
	u := newUser(t)
	id := u.run("open", "msys2")
	if got := u.run("send", id, `echo "$MSYSTEM-$((6*7))"`, "--until", "-42", "--timeout=1m"); !strings.Contains(got, "UCRT64-42") {
		t.Errorf("send printed %q", got)
	}
	if got := u.run("tail", id); !strings.Contains(got, "UCRT64-42") {
		t.Errorf("the transcript is %q", got)
	}
	if got := u.run("tail", id); strings.Contains(got, "UCRT64-42") {
		t.Errorf("a second tail printed %q again", got)
	}
	u.run("close", id)
	if n := u.daemon().Sessions; n != 0 {
		t.Errorf("%d sessions are left", n)
	}
}
