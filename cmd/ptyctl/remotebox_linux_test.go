package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/boxtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// newBoxUser returns a user of a container engine, who has a ptyctl that can be copied.
func newBoxUser(t *testing.T, engineEnv []string, program string) sshUser {
	t.Helper()
	u := newUser(t).withBuild(program)
	u.env = append(u.env, engineEnv...)
	return sshUser{user: u}
}

// wantExactTurns checks what only a daemon beside the shell can know, and that the session outlives the near one.
func (u sshUser) wantExactTurns(id string) {
	u.t.Helper()
	if status := runJSON[ptycore.Reply](u.user, "send", id, "head -n1 >/dev/null; (exit 4)").Status; status.Kind != ptycore.Input || !status.Certain {
		u.t.Errorf("a silent read gives %+v", status)
	}
	u.run("daemon", "stop")
	u.expect([]string{"send", id, "answer"}, 4, "")
}

func TestARemoteDaemonInAContainer(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	podman := boxtest.NewPodman(t)
	box := podman.Start(boxtest.Image)
	u := newBoxUser(t, podman.Env, staticBuild(t))
	id := u.run("open", "podman-exec:"+box, "--remote-daemon")
	u.wantExactTurns(id)
	u.run("send", id, "sleep 600 &")
	u.run("close", id)
	u.await("only the container's own process is left", func() bool {
		processes := podman.Run("top", box, "state", "args")
		return strings.Count(processes, "\n") == 1+strings.Count(processes, "\nZ")
	})

	id = u.run("open", "podman-exec:"+box, "--remote-daemon")
	podman.Run("rm", "--force", "--time=0", box)
	u.wantLost(id, "container")
	u.expectError("FAILED", "no such container", "open", "podman-exec:"+box, "--remote-daemon")
}

func TestARemoteDaemonSaysWhyItCannotRun(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	podman := boxtest.NewPodman(t)
	u := newBoxUser(t, podman.Env, staticBuild(t))
	readOnly := podman.Start(boxtest.Image, "--read-only", "--tmpfs", "/usable:exec")
	for box, words := range map[string]string{
		readOnly: "Read-only file system",
		podman.Start(boxtest.Image, "--tmpfs", "/root:noexec"):       "noexec",
		podman.Start(boxtest.Image, "--tmpfs", "/root:exec,size=1m"): "No space left",
	} {
		u.expectError("FAILED", words, "open", "podman-exec:"+box, "--remote-daemon")
	}
	id := u.run("open", "podman-exec:"+readOnly, "--remote-daemon", "--env", "XDG_CACHE_HOME=/usable", "--env", "XDG_STATE_HOME=/usable")
	u.wantExactTurns(id)
	u.run("close", id)
}

func TestARemoteDaemonNeedsAStaticBinary(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	podman := boxtest.NewPodman(t)
	dynamic := testenv.Need(t, "ptyctl")
	if exec.Command("ldd", dynamic).Run() != nil {
		t.Skip("the tests are built without cgo")
	}
	newBoxUser(t, podman.Env, dynamic).expectError("FAILED", "not a static binary", "open", "podman-exec:"+podman.Start(boxtest.Image), "--remote-daemon")
}

func TestARemoteDaemonInAKubePod(t *testing.T) {
	t.Parallel()
	kube := boxtest.NewKube(t)
	pod := kube.Start(false)
	u := newBoxUser(t, kube.Env, staticBuild(t))
	id, near := u.run("open", "kube:"+pod, "--remote-daemon"), "near"
	u.wantExactTurns(id)
	u.expect([]string{"send", id, "echo ${BASH_VERSION:+bash}"}, 0, "bash\n")
	u.run("open", "sh", "--name", near)
	kube.Run("delete", "pod", pod)
	u.wantLost(id, "kube:"+pod)
	u.expect([]string{"send", near, "echo fine"}, 0, "fine\n")
	u.expectError("FAILED", "Read-only file system", "open", "kube:"+kube.Start(true), "--remote-daemon")
}
