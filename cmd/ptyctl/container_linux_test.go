package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/boxtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// A containerUser has a running container, with busybox and bash and a read-only root.
type containerUser struct {
	sshUser // for its expect and expectError

	preset string
	inside func(command string) string // runs a command there, without ptyctl
	remove func()
}

func newContainerUser(t *testing.T, env []string, preset string) containerUser {
	t.Helper()
	u := newUser(t)
	u.env = append(u.env, env...)
	u.run("config", "set", "grace", "500ms")
	return containerUser{sshUser: sshUser{user: u}, preset: preset}
}

func podmanContainerUser(t *testing.T, podman *boxtest.Podman, image string, options ...string) containerUser {
	t.Helper()
	name := podman.Start(image, append(options, "--read-only", "--read-only-tmpfs=false")...)
	u := newContainerUser(t, podman.Env, "podman-exec:"+name)
	u.inside = func(command string) string { return podman.Run("exec", name, "sh", "-c", command) }
	u.remove = func() { podman.Run("rm", "--force", "--time=0", name) }
	return u
}

func podUser(t *testing.T, kube *boxtest.Kube) containerUser {
	t.Helper()
	name := kube.Start(true)
	u := newContainerUser(t, kube.Env, "kube:default/"+name+"/main")
	u.inside = func(command string) string {
		return kube.Run("exec", "--context=local", "--namespace=default", name, "--", "sh", "-c", command)
	}
	u.remove = func() { kube.Run("delete", "pod", name) }
	return u
}

func (u containerUser) exec(args ...string) []string {
	return append([]string{"exec", "--shell", u.preset}, args...)
}

// wantProcesses compares the container's live processes, less its first one and the ps.
func (u containerUser) wantProcesses(want string) {
	u.t.Helper()
	got := u.inside(`ps -o pid,ppid,stat,args | awk -v me=$$ 'NR > 1 && $1 != 1 && $1 != me && $2 != me && $3 !~ /Z/ { $1 = $2 = $3 = ""; print }'; true`)
	if got != want {
		u.t.Errorf("the container has the processes %q, want %q", got, want)
	}
}

// leaveProcesses leaves processes that hide in every way, and ignore all but SIGKILL.
const leaveProcesses = `trap '' HUP TERM; sleep 601 & (setsid sleep 602 &); (env -i /bin/setsid /bin/sleep 603 &); echo left$((1+1))`

var containerScenarios = map[string]func(u containerUser){
	"session": func(u containerUser) {
		u.run("close", u.run("open", u.preset))
		if states := u.inside("ps -o stat"); strings.Contains(states, "Z") {
			u.t.Errorf("a plain close left a zombie: %s", states)
		}
		value := "a 'b' \\ %s\n\t\x03你好" + strings.Repeat("x", 9000)
		opened := runJSON[api.Opened](u.user, "open", u.preset, "--cwd", "/etc", "--env", "SECRET="+value, "--size", "91x23")
		id := opened.SessionID
		if s := opened.Status; s.Kind != ptycore.Prompt || !s.Certain || strings.Contains(opened.Output, "xxx") {
			u.t.Fatalf("it opened with %+v and %q", s, opened.Output)
		}
		if cmdline, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", opened.PID)); err != nil || strings.Contains(string(cmdline), "xxx") {
			u.t.Errorf("the client's command line is %q, %v", cmdline, err)
		}
		u.expect([]string{"send", id, `echo ${BASH_VERSION:+bash} $PWD; stty size; printf %s "$SECRET" | wc -c; (exit 7)`}, 7, fmt.Sprintf("bash /etc\n23 91\n%d\n", len(value)))
		u.run("resize", id, "100x30")
		u.expect([]string{"send", id, "stty size"}, 0, "30 100\n")
		// There is neither a locale nor terminfo, so Readline draws these in ways of its own.
		u.expect([]string{"send", id, "echo one\necho two"}, 0, "one\ntwo\n")
		u.expect([]string{"send", id, "echo x" + strings.Repeat("汉字", 40)}, 0, "x"+strings.Repeat("汉字", 40)+"\n")
		if s := runJSON[ptycore.Reply](u.user, "send", id, "read -p 'Name? ' x").Status; s.Kind != ptycore.Input || s.Certain {
			u.t.Errorf("at a question: %+v", s)
		}
		u.run("send", id, "me")
		u.run("send", id, "sh -c 'echo up$((1+1)); exec sleep 600'", "--until", "up2")
		u.run("signal", id, "KILL")
		if _, notes, status := u.try("wait", id); status != 137 {
			u.t.Errorf("after SIGKILL: status %d, %s", status, notes)
		}
		u.expectError("INVALID_ARGS", "none of that name", "signal", id, "x;y")
		u.run("send", id, "sleep 600 &")
		if _, notes, status := u.try("send", id, "exit 3"); status != 3 {
			u.t.Errorf("after exit: status %d, %s", status, notes)
		}
		u.wantProcesses("")
	},
	"commands": func(u containerUser) {
		stdout, stderr, status := u.try(u.exec("--cwd=/etc", "--env=A=1 2", `echo "$A" $PWD; printf 'e\033' >&2; exit 125`)...)
		if stdout != "1 2 /etc\n" || stderr != "e\x1b" || status != 125 {
			u.t.Errorf("got %q, %q and status %d", stdout, stderr, status)
		}
		u.expect(u.exec("cat <<'E'\n# @ID@ @START@\n\n\t%s \\n $0\nE"), 0, "# @ID@ @START@\n\n\t%s \\n $0\n")
		u.expect(u.exec("--login", "shopt -q login_shell"), 0, "")
		u.expect(u.exec("--remote-shell=sh", "echo ${BASH_VERSION-none}"), 0, "none\n")
		u.expect(u.exec("--keep=k", "--env=B=2", "A=1; cd /etc"), 0, "")
		u.expect(u.exec("--keep=k", "echo $A$B $PWD; false"), 1, "12 /etc\n")
		u.expect(u.exec("--keep=k", "--reset"), 0, "")
		u.expect(u.exec("--answer=me", "--env=A=1", `read -p 'Name? ' x; echo $x$A $PAGER; exit 4`), 4, "Name? me\nme1 cat\n")
		for line, want := range map[string]string{
			`seq 300000 | ptyctl exec --shell $0 --stdin cat | tail -n 1`:           "300000",
			`seq 900000 | ptyctl exec --shell $0 --stdin 'echo unread'`:             "unread",
			`ptyctl exec --shell $0 yes | head -n 1`:                                "y",
			`ptyctl exec --shell $0 'echo 1; echo 2 >&2; echo 3' 2>&1 | tr -d '\n'`: "123",
		} {
			if got := u.shell().run("-c", line, u.preset); got != want {
				u.t.Errorf("%s printed %q", line, got)
			}
		}
		u.wantProcesses("")
		u.run("doctor", u.preset)
	},
	"endings leave only what is not ours": func(u containerUser) {
		u.inside("setsid sleep 999 </dev/null >/dev/null 2>&1 &")
		other := u.run("open", u.preset)
		if ran := runJSON[api.Ran](u.user, u.exec(leaveProcesses)...); !ran.Strays || *ran.ExitCode != 0 {
			u.t.Errorf("with strays: %+v", ran)
		}
		for _, keep := range []string{"--keep=", "--keep=k"} {
			u.expect(u.exec(keep, "--timeout=5s", leaveProcesses+"; sleep 600"), statusTimedOut, "left2\n")
		}
		job := u.run(u.exec("--background", `trap 'echo bye; exit 9' TERM; sleep 600 & wait`)...)
		u.inside("timeout 30 sh -c \"until ps -o args | grep -q '^sleep 600'; do sleep 0.1; done\"")
		if stdout, notes, _ := u.try("jobs", "kill", job); stdout != "bye\n" {
			u.t.Errorf("the killed job printed %q, %s", stdout, notes)
		}
		id := u.run("open", u.preset)
		u.run("send", id, leaveProcesses+"; sleep 600", "--until", "left2")
		u.run("close", id)
		u.expect([]string{"send", other, "echo alive"}, 0, "alive\n")
		u.run("close", other)
		u.wantProcesses("sleep 999")
	},
	"a killed client": func(u containerUser) {
		opened := runJSON[api.Opened](u.user, "open", u.preset)
		u.run("send", opened.SessionID, leaveProcesses)
		u.shell().run("-c", fmt.Sprint("kill -9 ", opened.PID))
		u.wantEnding(opened.SessionID, "connection-lost", "status-lost")
		u.wantProcesses("")
	},
	"refusals and removal": func(u containerUser) {
		u.expectError("INVALID_ARGS", "the folder /no/where does not exist", "open", u.preset, "--cwd=/no/where")
		u.expectError("INVALID_ARGS", "the shell zsh is not installed", u.exec("--remote-shell=zsh", "true")...)
		u.expectError("SANDBOX_UNAVAILABLE", "out of a local sandbox's reach", "open", u.preset, "--sandbox=read-only")
		id, job := u.run("open", u.preset), u.run(u.exec("--background", "sleep 600")...)
		u.remove()
		u.wantEnding(id, "container-gone")
		u.run("close", id)
		u.expectError("CONTAINER_GONE", "was deleted or stopped", "jobs", "wait", job)
		for _, args := range [][]string{{"open", u.preset}, u.exec("true"), u.exec("--background", "true"), u.exec("--keep=k", "true"), u.exec("--answer=y", "true")} {
			u.expectError("CONTAINER_GONE", "does not exist, or is not running", args...)
		}
		if listed := u.run("list"); strings.Contains(listed, "pty-") {
			u.t.Errorf("the failed opens left %s", listed)
		}
	},
}

// wantEnding waits for a session to end, with no exit code and one of these reasons.
func (u containerUser) wantEnding(id string, reasons ...string) {
	u.t.Helper()
	stdout, _, _ := u.try("--json", "wait", id, "--exit")
	for _, reason := range reasons {
		if strings.Contains(stdout, `"`+reason+`"`) && !strings.Contains(stdout, "exitCode") {
			return
		}
	}
	u.t.Errorf("it ended with %s, want %q", stdout, reasons)
}

func TestRunningPodmanContainer(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	podman := boxtest.NewPodman(t)
	podman.Import("localhost/bash", "bash")
	for name, scenario := range containerScenarios {
		t.Run(name, func(t *testing.T) { scenario(podmanContainerUser(t, podman, "localhost/bash")) })
	}
}

func TestKubePod(t *testing.T) {
	t.Parallel()
	for name, scenario := range containerScenarios {
		t.Run(name, func(t *testing.T) { scenario(podUser(t, boxtest.NewKube(t))) })
	}
}

func TestKubeContextIsPinnedAtTheOpen(t *testing.T) {
	t.Parallel()
	kube := boxtest.NewKube(t)
	u := podUser(t, kube)
	id := u.run("open", "kube:"+strings.Split(u.preset, "/")[1])
	u.run("send", id, leaveProcesses)
	kube.Run("config", "set-context", "local", "--namespace=kube-system")
	kube.Run("config", "set-context", "other", "--cluster=local", "--user=admin", "--namespace=kube-public")
	kube.Run("config", "use-context", "other")
	u.run("close", id)
	u.wantProcesses("")
}

func TestShellsInAContainerGetTheirHooks(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	podman := boxtest.NewPodman(t)
	podman.Import("localhost/shells", "bash", "dash", "zsh", "fish")
	rc := t.TempDir()
	for name, content := range map[string]string{".bashrc": "RC=rc", ".bash_profile": "RC=login", ".profile": "P=login", "env": "RC=${P-rc}", ".zshrc": "RC=${P-rc}", ".zprofile": "P=login"} {
		if err := os.WriteFile(filepath.Join(rc, name), []byte(content+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// zsh's modules and fish's functions come from this machine.
	u := podmanContainerUser(t, podman, "localhost/shells", "--volume="+rc+":/root:ro", "--env=ENV=/root/env", "--volume=/usr/lib:/usr/lib:ro", "--volume=/usr/share:/usr/share:ro")
	for _, shell := range []string{"", "sh", "/bin/dash", "zsh"} {
		for flag, want := range map[string]string{"--clean=false": "rc", "--login": "login", "--clean": ""} {
			id := u.run("open", u.preset, "--remote-shell="+shell, flag)
			u.expect([]string{"send", id, `echo "` + shell + flag + `=$RC"; env | grep __ptyctl; (exit 7)`}, 7, shell+flag+"="+want+"\n")
			u.run("close", id)
		}
	}
	u.inside("mkdir -m 700 /dev/shm/run") // fish refuses a runtime folder that others can use.
	id := u.run("open", u.preset, "--remote-shell=fish", "--clean", "--env=HOME=/dev/shm/home", "--env=XDG_RUNTIME_DIR=/dev/shm/run")
	u.expect([]string{"send", id, "sh -c 'exit 7'"}, 7, "")
	u.run("close", id)
	if left := u.inside("ls -A /dev/shm /tmp"); strings.Contains(left, "ptyctl") {
		t.Errorf("files are left: %s", left)
	}
	u.wantProcesses("")
}

func TestStartedContainerGivesExitCodesAndAClearEnding(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	podman := boxtest.NewPodman(t)
	u := newContainerUser(t, podman.Env, "podman:"+boxtest.Image)
	id := u.run("open", u.preset)
	u.expect([]string{"send", id, "(exit 7)"}, 7, "")
	if _, notes, status := u.try("send", id, "exit 3"); status != 3 {
		t.Errorf("after exit: status %d, %s", status, notes)
	}
	id = u.run("open", u.preset)
	podman.Run("rm", "--all", "--force", "--time=0")
	u.wantEnding(id, "container-gone")

	// The silence of an engine that is slow to start a container is no question.
	u.shell().run("-ec", `mkdir bin; printf '#!/bin/sh\n[ "$1" != run ] || sleep 1\nexec podman "$@"\n' >bin/docker; chmod +x bin/docker`)
	u.env = append(u.env, "PATH="+filepath.Join(u.dir, "bin")+":"+os.Getenv("PATH"))
	u.preset = "docker:" + boxtest.Image
	u.expect(u.exec("--answer=me", `read -p 'Name? ' x; echo $x; exit 4`), 4, "Name? me\nme\n")
}

func TestContainerThatCannotBeEnteredSaysWhy(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	podman := boxtest.NewPodman(t)
	name := podman.Start(boxtest.Image)
	u := newContainerUser(t, podman.Env, "podman-exec:"+name)
	id := u.run("open", u.preset)
	podman.Run("pause", name)
	u.expectError("CONTAINER_UNREACHABLE", "is paused", "close", id)
	podman.Run("unpause", name)
	u.run("close", id)

	u.run(u.exec("rm /bin/sh")...)
	u.expectError("NOT_INSTALLED", "has no sh", "open", u.preset)
	u.expectError("NOT_INSTALLED", "has no sh", u.exec("true")...)
	podman.Run("stop", "--time=0", name)
	u.expectError("CONTAINER_GONE", "is not running", "open", u.preset)
}

func TestKubePodThatCannotBeEnteredSaysWhy(t *testing.T) {
	t.Parallel()
	kube := boxtest.NewKube(t)
	name := kube.Start(false)
	u := newContainerUser(t, kube.Env, "kube:"+name)
	u.expectError("CONTAINER_GONE", "not found", "open", "kube:nowhere/"+name)
	u.expectError("CONTAINER_UNREACHABLE", "container other is not valid", "open", "kube:/"+name+"/other")
	u.run(u.exec("rm /bin/sh")...)
	u.expectError("NOT_INSTALLED", "has no sh", "open", u.preset)
	u.expectError("NOT_INSTALLED", "has no sh", u.exec("true")...)
}

// The docker here is podman behind a script, which fails while the file "down" exists, and
// notes the id of each client that it starts.
func TestWhatAContainerKeepsInAnOutageIsReportedAndEndedLater(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	podman := boxtest.NewPodman(t)
	u := podmanContainerUser(t, podman, boxtest.Image)
	sh := func(line string) { u.shell().run("-ec", line) }
	sh(`mkdir bin; printf '#!/bin/sh\n[ -e ~/down ] && { echo the engine is down >&2; exit 125; }\necho $$ >~/client; exec podman "$@"\n' >bin/docker; chmod +x bin/docker`)
	u.env = append(u.env, "PATH="+filepath.Join(u.dir, "bin")+":"+os.Getenv("PATH"))
	u.preset = strings.Replace(u.preset, "podman", "docker", 1)
	id, job := u.run("open", u.preset), u.run(u.exec("--background", "sleep 600")...)
	u.run("send", id, leaveProcesses)
	u.run(u.exec("--keep=k", leaveProcesses)...)
	lost := u.run(u.exec("--background", "sleep 604")...)
	sh("cp client lost")
	forgotten := u.run(u.exec("--background", "sleep 605")...)

	sh(": >down; kill -9 $(cat lost client)")
	u.expectError("CONTAINER_UNREACHABLE", "the engine is down", "open", u.preset)
	mending := [][]string{{"close", id}, {"jobs", "kill", job}, {"jobs", "kill", lost}, u.exec("--keep=k", "--reset")}
	for _, args := range append(mending, []string{"jobs", "wait", forgotten}) {
		u.expectError("CONTAINER_UNREACHABLE", "may still be running in "+u.preset+", since `docker exec` failed: the engine is down", args...)
	}

	sh("rm down")
	for _, args := range mending {
		u.run(args...)
	}
	if left := u.inside("ps -o args | grep '^sleep 60'"); left != "sleep 605" {
		t.Errorf("%q are left, want only the job that was not killed", left)
	}
	u.run("close", "--all")
	u.wantProcesses("")
}

// A resize reaches the container late, so BusyBox draws its prompt again after the next command is sent.
func TestEveryTurnIsRightInABusyBoxContainer(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	u := podmanContainerUser(t, boxtest.NewPodman(t), boxtest.Image)
	if table, _, status := u.try("doctor", "--turns", u.preset); status != 0 {
		t.Error(table)
	}
}
