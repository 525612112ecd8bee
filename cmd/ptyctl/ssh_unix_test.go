//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// An sshUser has a server that the ssh config in their home calls "prod".
type sshUser struct {
	user
	server *sshtest.Server
	client sshtest.Client
}

func newSSHUser(t *testing.T, opts sshtest.Options) sshUser {
	t.Helper()
	t.Parallel()
	u := sshUser{server: sshtest.Start(t, opts), client: sshtest.NewClient(t), user: newUser(t)}
	u.env = append(u.env, "HOME="+u.client.Home)
	u.client.Add(t, "prod", u.server)
	return u
}

// expect checks a command's status and stdout, and words in its stderr.
func (u sshUser) expect(args []string, status int, stdout string, notes ...string) {
	u.t.Helper()
	gotOut, gotErr, gotStatus := u.try(args...)
	if gotStatus != status || gotOut != stdout || slices.ContainsFunc(notes, func(s string) bool { return !strings.Contains(gotErr, s) }) {
		u.t.Errorf("ptyctl %q = %d, %q, %q; want %d, %q, %q", args, gotStatus, gotOut, gotErr, status, stdout, notes)
	}
}

func (u sshUser) expectError(code, words string, args ...string) {
	u.t.Helper()
	stdout, _, status := u.try(append([]string{"--json"}, args...)...)
	var got struct{ Error harness.Error }
	if _ = json.Unmarshal([]byte(stdout), &got); status != 125 || got.Error.Code != code || !strings.Contains(got.Error.Message, words) {
		u.t.Errorf("ptyctl %q = %d, %s; want %s with %q", args, status, stdout, code, words)
	}
}

func onProd(args ...string) []string { return append([]string{"exec", "--shell", "ssh:prod"}, args...) }

func TestARemoteSessionIsAnOrdinarySession(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	id, notes, _ := u.try("open", "ssh:prod", "--name", "p", "--remote-shell", testenv.Need(t, "bash"), "--cwd", "/usr", "--env", "A=你好")
	if !strings.HasPrefix(id, "pty-") || !strings.Contains(notes, "new host") {
		t.Fatalf("open printed %q and %q", id, notes)
	}
	u.expect([]string{"send", "p", "echo $A $PWD; (exit 3)"}, 3, "你好 /usr\n")
	u.run("resize", "p", "90x20")
	u.expect([]string{"send", "p", "stty size"}, 0, "20 90\n")
	if list, screen := u.run("list"), u.run("screen", "p"); !strings.Contains(list, "ssh:prod") || !strings.Contains(screen, "20 90") {
		t.Errorf("list is %q, and the screen %q", list, screen)
	}

	u.server.Drop()
	stdout, _, status := u.try("--json", "wait", "p", "--exit")
	if !strings.Contains(stdout, "connection-lost") || status == 0 || status == 255 {
		t.Errorf("after the link broke: status %d, %s", status, stdout)
	}
	if _, notes, status := u.try("close", "p"); (status == 0) != (runtime.GOOS == "linux") { // Only Linux tells that nothing is left.
		t.Errorf("close gave %d, %s", status, notes)
	}
}

func TestAPasswordIsAnsweredWithSend(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{Password: true, Config: []string{"PubkeyAuthentication no", "PasswordAuthentication yes", "UsePAM yes"}})
	u.expectError("SSH_AUTH", "never asks", onProd("true")...)
	opened := runJSON[api.Opened](u.user, "open", "ssh:prod")
	reply := runJSON[ptycore.Reply](u.user, "send", opened.SessionID, sshtest.Password)
	if opened.Status.Kind != ptycore.Secret || reply.Status.Kind != ptycore.Prompt {
		t.Errorf("got %+v, and then %+v", opened, reply)
	}
}

func TestARemoteCommandIsAnOrdinaryCommand(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	u.expect(onProd("echo out; echo err >&2; exit 255"), 255, "out\n", "err\n", "new host")
	u.expect(onProd("--cwd", "/usr", "--env", "A=it's", `echo "$A $PWD"`), 0, "it's /usr\n")

	cmd := u.command(onProd("--stdin", "tr a-z A-Z")...)
	cmd.Stdin = strings.NewReader("shout")
	if output, err := cmd.Output(); string(output) != "SHOUT" {
		t.Errorf("with stdin: %q, %v", output, err)
	}

	fields := func(args ...string) string {
		return fmt.Sprint(slices.Sorted(maps.Keys(runJSON[map[string]json.RawMessage](u.user, args...))))
	}
	if remote, local := fields(onProd("true")...), fields("exec", "true"); remote != local {
		t.Errorf("a remote result has %s, and a local one %s", remote, local)
	}
}

func TestATimedOutRemoteCommandIsEndedOnTheFarSide(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	u.run(onProd("--keep", "warm", "true")...) // so that the time is not spent on connecting
	trace := filepath.Join(t.TempDir(), "trace")
	u.expect(onProd("--keep", "warm", "--timeout", "1s", "sh -c \"trap 'echo ended >"+trace+"' TERM; sleep 300 & wait\""), 124, "", "timed out")
	if data, _ := os.ReadFile(trace); string(data) != "ended\n" {
		t.Errorf("the far side wrote %q", data)
	}
}

func TestRemoteJobsAndKeptShellsShareTheDaemonsConnection(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	job := u.run(onProd("--background", "echo done; exit 4")...)
	u.expect([]string{"jobs", "wait", job}, 4, "done\n")
	u.run(onProd("--keep", "k", "--cwd", "/usr", "A=1; cd bin")...)
	u.expect(onProd("--keep", "k", "echo $A $PWD; false"), 1, "1 /usr/bin\n")
	if accepted, _ := u.server.Connections(); accepted != 1 {
		t.Errorf("%d connections were made", accepted)
	}
	u.run(onProd("--keep", "named", "--remote-shell", "sh", "A=2")...)
	u.expect(onProd("--keep", "named", "--remote-shell", "sh", "echo $A"), 0, "2\n")
	u.expectError("INVALID_ARGS", "ssh settings", onProd("--keep", "k", "--port", fmt.Sprint(u.server.Port), "true")...)
}

func TestSSHFlagsAndPresetsAddToTheConfig(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	behind := sshtest.Start(t, sshtest.Options{})
	destination := behind.User + "@127.0.0.1"
	u.expect([]string{
		"exec", "--shell", "ssh:" + destination, "--port", fmt.Sprint(behind.Port), "--jump", "prod", "--identity", behind.Key.File,
		"-o", "IdentitiesOnly=yes", "--ssh-config", u.client.Config, "echo $HOME",
	}, 0, behind.Home+"\n")

	sshtest.Append(t, filepath.Join(u.dir, "config.toml"),
		"[presets.db]", `host = "`+destination+`"`, fmt.Sprint("port = ", behind.Port), `jump = "prod"`,
		`cwd = "/usr"`, `env.A = "1"`, `options.IdentityFile = "`+behind.Key.File+`"`)
	u.expect([]string{"exec", "--shell", "db", "echo $HOME $PWD $A"}, 0, behind.Home+" /usr 1\n")
	u.run("doctor", "db")
	if jumps, _ := u.server.Connections(); jumps != 4 {
		t.Errorf("the jump host was used %d times", jumps)
	}
}

func TestSSHFailuresHaveTheirOwnCodes(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	mute := fmt.Sprint(sshtest.Port(sshtest.Listen(t)))
	u.expectError("SSH_UNREACHABLE", "no answer within 1s", "open", "ssh:prod", "--port", mute, "-o", "ConnectTimeout=1")
	u.expectError("SSH_UNREACHABLE", "nothing was run", onProd("--port", mute, "--timeout", "300ms", "true")...)
	u.expectError("SSH_HOST_KEY", "not a known host", "open", "ssh:prod", "-o", "StrictHostKeyChecking=yes")
	u.expectError("SSH_AUTH", "new host", "open", "ssh:no-such-user@prod")
	u.expectError("INVALID_ARGS", "ssh://me@prod:22", "open", "ssh:me@prod:22")
	u.expectError("INVALID_ARGS", "LocalForward", "open", "ssh:prod", "-o", "LocalForward=80 localhost:80")
	u.expectError("INVALID_ARGS", "/missing", onProd("--cwd", "/missing", "true")...)
	u.expectError("INVALID_ARGS", "only to ssh", "open", "sh", "--port", "22")
	u.expectError("UNKNOWN_PRESET", "use ssh:prod", "open", "prod")
	u.expectError("SANDBOX_UNAVAILABLE", "ssh:prod", onProd("--sandbox", "read-only", "true")...)
	if list := runJSON[struct{ Sessions []ptycore.Info }](u.user, "list"); len(list.Sessions) != 0 {
		t.Errorf("failures left the sessions %+v", list.Sessions)
	}
}

func TestPresetsListsHostsAndDialsNone(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	sshtest.Append(t, u.client.Config, "Host forge", "User git", "Host *.internal")
	u.env = append(u.env, "PATH="+t.TempDir())
	if listed := u.run("presets"); !strings.Contains(listed, "ssh:prod") || strings.Count(listed, "ssh:") != 1 {
		t.Errorf("presets printed:\n%s", listed)
	}
	sshtest.Append(t, filepath.Join(u.dir, "config.toml"), "[presets.db]", `host = "127.0.0.1"`, fmt.Sprint("port = ", u.server.Port))
	u.try("doctor")
	if accepted, _ := u.server.Connections(); accepted != 0 {
		t.Errorf("%d connections were made", accepted)
	}
}

func TestARemoteCommandTakesAnswers(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	const quiz = `printf 'Name: '; read a; stty -echo; printf 'Password: '; read b; echo; echo "$a ${#b} $PWD"; exit 3`
	u.expect(onProd("--cwd", "/usr", "--answer", "ada", "--answer", "hush", quiz), 3, "Name: ada\nPassword: \nada 4 /usr\n", "new host")
	u.expectError("INVALID_ARGS", "/missing", onProd("--cwd", "/missing", "--answer", "y", "true")...)
	u.expectError("SSH_CONNECTION_LOST", "may have run", onProd("--answer", "y", "--remote-shell", "sh", "kill -9 $PPID")...)
}

func TestDoctorReportsAHostThatItRecords(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	if _, notes, status := u.try("doctor", "ssh:prod"); status != 0 || !strings.Contains(notes, "new host") {
		t.Errorf("got %d and %q", status, notes)
	}
}

func TestHookGivesExitCodesBehindATypedSSH(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	u.run("open", "bash", "--clean", "--name", "s")
	ssh := testenv.Need(t, "ssh") + " -qt -F ~/.ssh/config -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null prod "
	for _, shell := range []string{"bash --norc", "zsh -f", "fish --no-config", "dash"} {
		testenv.Need(t, strings.Fields(shell)[0])
		if _, notes, _ := u.try("send", "s", ssh+shell); !strings.Contains(notes, "ptyctl hook pty-") {
			t.Fatalf("%s: the notes are %q", shell, notes)
		}
		u.expect([]string{"hook", "s"}, 0, "")
		u.expect([]string{"send", "s", "sh -c 'echo 远; exit 3'"}, 3, "远\n")
		u.expect([]string{"hook", "s"}, 3, "")
		if shell == "bash --norc" { // ssh listens all the while, which must not pass for the far prompt.
			u.expect([]string{"send", "s", "PROMPT_COMMAND+='; sleep 0.1'"}, 0, "")
			u.run("send", "s", "dash")
			u.expect([]string{"hook", "s"}, 0, "")
			u.expect([]string{"send", "s", "exit 5"}, 5, "")
		}
		u.expect([]string{"send", "s", "echo a\necho b"}, 0, "a\nb\n")
		if _, _, status := u.try("send", "s", "exit 4"); status != 4 {
			t.Errorf("%s: leaving gave status %d", shell, status)
		}
	}
	testenv.Need(t, "python3")
	u.run("send", "s", ssh+"python3 -q")
	u.expectError("NOT_A_SHELL", "nothing was typed", "hook", "s")
}

func TestAPasswordIsAnsweredWithAttach(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{Password: true, Config: []string{"PubkeyAuthentication no", "PasswordAuthentication yes", "UsePAM yes"}})
	u.run("open", "ssh:prod", "--name", "p")
	seat := u.sit(100, 30, "attach", "p").attached()
	seat.press(sshtest.Password + "\r")
	seat.sees(sshtest.LoginMessage)
	if log := u.run("tail", "p", "--since", "0"); !strings.Contains(log, "password:") || strings.Contains(log, sshtest.Password) {
		t.Errorf("the log is %q", log)
	}
}
