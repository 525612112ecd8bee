//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/boxtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// wantTwoTurns sets a variable in one turn and uses it in the next, which must
// print 42 and wait again.
func wantTwoTurns(u user, id, remember, recall string) {
	u.t.Helper()
	u.run("send", id, remember)
	reply := runJSON[ptycore.Reply](u, "send", id, recall)
	if strings.TrimSpace(strings.TrimSuffix(reply.Output, reply.Status.Prompt)) != "42" || reply.Status.Kind != ptycore.Prompt && reply.Status.Kind != ptycore.Input {
		u.t.Errorf("got %+v, want 42 and the next turn; the transcript is\n%s", reply, u.run("tail", id))
	}
}

func TestEveryPresetKeepsStateBetweenTurns(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	posix := [2]string{"n=6", "echo $((n*7))"}
	for preset, turns := range map[string][2]string{
		"bash": posix, "zsh": posix, "sh": posix, "dash": posix, "ksh": posix, "mksh": posix, "yash": posix, "busybox": posix,
		"fish":   {"set n 6", "math $n x 7"},
		"tcsh":   {"@ n = 6 * 7", "echo $n"},
		"elvish": {"var n = 6", "echo (* $n 7)"},
		"xonsh":  {"n = 6", "print(n*7)"},
		"nu":     {"let n = 6", "$n * 7"},
		"pwsh":   {"$n = 6", "$n * 7"},
		"python": {"n = 6", "n*7"},
		"node":   {"n = 6", "n*7"},
		"perl":   {"$n = 6", "p $n*7"},
	} {
		t.Run(preset, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, strings.Replace(preset, "python", "python3", 1))
			u := newUser(t)
			u.env = append(u.env, "XDG_RUNTIME_DIR="+u.dir) // or elvish joins the real user's daemon
			opened := runJSON[api.Opened](u, "open", preset, "--clean")
			if opened.Preset != preset || opened.Source != "builtin" || !filepath.IsAbs(opened.Executable) {
				t.Errorf("opened %+v", opened)
			}
			u.run("wait", opened.SessionID) // on a busy machine, open may return first
			wantTwoTurns(u, opened.SessionID, turns[0], turns[1])
		})
	}
}

// podmanUser has a podman of their own, with one image made of busybox. Its entry point
// is no shell.
func podmanUser(t *testing.T) (u, podman user) {
	t.Helper()
	engine := boxtest.NewPodman(t)
	u = newUser(t)
	u.env = append(u.env, engine.Env...)
	podman = u
	podman.program = "podman"
	return u, podman
}

func TestContainerKeepsStateAndGoesWithItsSession(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	u, podman := podmanUser(t)
	const preset = "podman:localhost/tiny:latest"
	if listed := u.run("presets"); !strings.Contains(listed, preset) {
		t.Errorf("the image is not among the presets:\n%s", listed)
	}
	u.run("doctor", preset)

	id := u.run("open", preset, "--env", "SEVEN=7", "--cwd", "/bin")
	u.run("wait", id)
	wantTwoTurns(u, id, "test -x ./busybox && n=6", "echo $((n*SEVEN))")
	u.run("send", id, "trap '' HUP TERM; busybox sleep 600", "--no-wait")
	if names := podman.run("ps", "--format={{.Names}}"); !strings.HasPrefix(names, "ptyctl-") {
		t.Fatalf("running containers: %q", names)
	}
	u.run("close", id)
	if names := podman.run("ps", "--all", "--format={{.Names}}"); names != "" {
		t.Errorf("left behind: %s", names)
	}
}

// Podman also stands in for docker, whose arguments it takes.
func TestContainerGetsTheEnginesDetachKeys(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	u, _ := podmanUser(t)
	u.shell().run("-ec", `mkdir bin; printf '#!/bin/sh\nexec podman "$@"\n' >bin/docker; chmod +x bin/docker`)
	u.env = append(u.env, "PATH="+filepath.Join(u.dir, "bin")+":"+os.Getenv("PATH"))
	for _, engine := range []string{"podman", "docker"} {
		id := u.run("open", engine+":localhost/tiny:latest")
		u.run("send", id, "busybox stty raw -echo; echo raw$((1+1)); for i in 1 2; do busybox od -An -N1 -tx1; done; busybox sleep 600", "--until", "raw2")
		u.run("keys", id, "C-p", "--until", " 10")
		u.run("keys", id, "C-q", "--until", " 11")
	}
}
