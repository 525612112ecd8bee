package main

import (
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/wine"
)

func TestAttachFromAConsole(t *testing.T) {
	u := newUser(t)
	inner := u.run("open", "cmd")
	outer := u.run("open", "--size=100x30", "--", testenv.Need(t, "ptyctl"), "attach", inner)
	u.awaitScreen(outer, "detaches")
	u.run("send", outer, "echo 中文-%LANG%", "--no-wait")
	u.awaitScreen(inner, "-C.UTF-8")
	if got := u.run("tail", inner); !strings.Contains(got, "中文-C.UTF-8") {
		t.Errorf("the session printed %q", got)
	}
	u.awaitScreen(outer, "C.UTF-8")

	if !wine.Running() { // it cannot resize a console
		u.run("resize", outer, "90x25")
		awaitText(t, "90x25", func() string { return runJSON[api.Sessions](u, "list").Sessions[0].Size.String() })
	}
	u.run("keys", outer, "C-]", "--exit")
	if u.daemon().Sessions != 1 {
		t.Error("the session did not outlive the attachment")
	}
}

func TestPickerOnAConsole(t *testing.T) {
	u := newUser(t)
	first, second := u.run("open", "cmd", "--name=first"), u.run("open", "cmd", "--name=second")
	u.run("send", first, "echo in-first")
	u.run("send", second, "echo in-second")
	outer := u.run("open", "--size=100x30", "--", testenv.Need(t, "ptyctl"), "attach", first)
	shows := func(text string) {
		t.Helper()
		awaitText(t, text, func() string { return u.run("tail", outer, "--raw", "--since=0") })
	}
	shows("in-first")
	u.run("keys", outer, "C-^", "--no-wait")
	shows("second")
	u.run("open", "cmd", "--name=third")
	shows("third")
	down := "Down"
	if wine.Running() { // its console passes on no arrow keys
		down = "j"
	}
	u.run("keys", outer, down, "Enter", "--no-wait")
	shows("in-second")
	u.run("keys", outer, "C-]", "--exit")
}

func TestSendShowsOutputAsItComesOnAConsole(t *testing.T) {
	u := newUser(t)
	inner := u.run("open", "cmd")
	outer := u.run("open", "--", testenv.Need(t, "ptyctl"), "send", inner, "echo early-%LANG%& set /p x=", "--exit", "--timeout=1m")
	u.awaitScreen(outer, "early-C.UTF-8")
	u.run("close", inner)
	u.try("wait", outer, "--exit")
	if got := u.run("screen", outer); strings.Count(got, "early-C.UTF-8") != 1 {
		t.Errorf("the console shows %q", got)
	}
}

func (u user) awaitScreen(id, text string) {
	u.t.Helper()
	awaitText(u.t, text, func() string { return u.run("screen", id) })
}
