package main

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// gate returns a line for a start-up file that waits until it is let through, and a wait for a shell to reach it.
func (u sshUser) gate() (line string, reached, open func()) {
	at, through := filepath.Join(u.dir, "at"), filepath.Join(u.dir, "through")
	open = func() { sshtest.Append(u.t, through) }
	u.t.Cleanup(open)
	return ": >" + at + "; until [ -e " + through + " ]; do sleep 0.02; done", func() {
		u.await("a shell is at the gate", func() bool { _, err := os.Stat(at); return err == nil })
	}, open
}

func TestClosingAnOwnerEndsAFarSessionThatIsBeingOpened(t *testing.T) {
	for name, file := range map[string]string{"before the link": ".bashrc", "before the prompt": ".bash_profile"} {
		t.Run(name, func(t *testing.T) {
			u := newRemoteUser(t)
			line, reached, open := u.gate()
			sshtest.Append(t, filepath.Join(u.server.Home, file), line)
			failed := make(chan struct{})
			go func() {
				defer close(failed)
				u.expectError("SESSION_EXITED", "while it was being opened", "open", "ssh:prod", "--remote-daemon")
			}()
			reached()
			u.run("close", "--all")
			<-failed
			open()
			u.await("nothing is left", func() bool { return len(u.farDaemons()) == 0 && u.daemon().RemoteDaemons == 0 })
		})
	}
}

func TestAFarSessionThatIsBeingClosedHoldsNeitherItsNameNorItsSlot(t *testing.T) {
	u := newRemoteUser(t)
	u.configure(`grace = "1s"`, "max_sessions = 1")
	u.openFar("p")
	for _, name := range []string{"p", "q"} {
		u.run("send", "p", "trap '' HUP TERM; echo deaf$((1+1)); sleep 60", "--until", "deaf2")
		closing := u.command("close", "p")
		if err := closing.Start(); err != nil {
			t.Fatal(err)
		}
		u.await("it is out of the list", func() bool { return u.run("list") == "" })
		_, _ = closing.Process.Kill(), closing.Wait()
		u.openFar(name)
	}
}

func TestAFarAttachmentOutlivesAnUpgradeAndThenABreak(t *testing.T) {
	u := newRemoteUser(t)
	u.configure(`keep_transcripts = "1h"`)
	id := u.openFar("p")
	person := u.sit(80, 24, "attach", "p").attached()
	u.run("daemon", "upgrade")
	u.run("screen", "p")
	u.server.Drop()
	person.press("echo typed$((6*7))\r")
	person.sees("typed42")
	u.run("close", "p") // Both daemons hear of that, and only one may fetch the transcript.
	u.run("tail", id, "--grep", "typed42")
	u.await("the old daemon has left", func() bool { return len(u.daemon().Earlier) == 0 })
}

func TestAnOpenUnderWayHidesNoFarSessionFromTheNewDaemon(t *testing.T) {
	u := newRemoteUser(t)
	u.openFar("p")
	line, reached, open := u.gate()
	sshtest.Append(t, filepath.Join(u.server.Home, ".bash_profile"), line)
	opened := make(chan int)
	go func() {
		_, _, status := u.try("open", "ssh:prod", "--remote-daemon", "--name", "slow")
		opened <- status
	}()
	reached()
	u.run("daemon", "upgrade")
	u.expect([]string{"send", "p", "echo here"}, 0, "here\n")
	if open(); <-opened != 0 {
		t.Error("the open failed")
	}
	u.run("close", "p")
	u.run("close", "slow")
	u.await("nothing is left", func() bool { return len(u.farDaemons()) == 0 })
}

func TestOnlyTheNewDaemonStandsInForALostSession(t *testing.T) {
	u := newRemoteUser(t)
	u.openFar("p")
	u.sit(80, 24, "attach", "p").attached()
	u.run("daemon", "upgrade")
	u.signalDaemon(u.farDaemons()[0], syscall.SIGKILL)
	u.wantLost("p", "no longer running")
	u.await("the old daemon has left", func() bool { return len(u.daemon().Earlier) == 0 })
}

func TestARemoteDaemonInWSL(t *testing.T) {
	t.Parallel()
	u := sshUser{user: newUser(t), server: &sshtest.Server{Home: t.TempDir()}}
	u.endFarDaemonsLast()
	standIn, _ := filepath.Abs("../../harness/testdata/wsl.py")
	program := filepath.Join(u.dir, "wsl.exe")
	sshtest.Append(t, program, "#!/bin/sh", "export WSL_HOME='"+u.server.Home+"' WSL_SHELL="+testenv.Need(t, "bash"),
		"exec '"+testenv.Need(t, "python3")+"' '"+standIn+`' "$@"`)
	_ = os.Chmod(program, 0o700)
	u.configure("[presets.wsl]", "executable = '"+program+"'")
	id := u.run("open", "wsl:Debian", "--remote-daemon", "--clean", "--cwd", "/usr", "--env", "A=你好")
	u.expect([]string{"send", id, "echo $A $PWD"}, 0, "你好 /usr\n")
	u.wantExactTurns(id)
	u.run("close", id)
}

func TestAHostWithNoStateClosesItsFarSessions(t *testing.T) {
	u := newRemoteUser(t)
	line, reached, _ := u.gate()
	sshtest.Append(t, filepath.Join(u.server.Home, ".bash_profile"), line)
	host := new(harness.Host)
	open := func(ctx context.Context, input string) error {
		_, err := host.Call(ctx, harness.Request{Caller: harness.Caller{Env: u.env, Dir: u.dir}, Operation: "open", Input: []byte(input)})
		return err
	}
	if err := open(t.Context(), `{"preset": "ssh:prod", "remoteDaemon": true, "clean": true}`); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { reached(); cancel() }()
	if err := open(ctx, `{"preset": "ssh:prod", "remoteDaemon": true}`); err == nil {
		t.Error("an open that was cancelled has succeeded")
	}
	if err := host.Close(); err != nil {
		t.Error(err)
	}
	u.await("the far daemon has left", func() bool { return len(u.farDaemons()) == 0 })
}

func TestADamagedRecordIsLeftAloneUntilItIsRepaired(t *testing.T) {
	u := newRemoteUser(t)
	u.openFar("p")
	records, _ := filepath.Glob(filepath.Join(filepath.Dir(u.daemon().Log), "remote", "*.json"))
	u.run("daemon", "stop")
	whole, _ := os.ReadFile(records[0])
	_ = os.WriteFile(records[0], whole[:len(whole)/2], 0o600)
	u.expect([]string{"list"}, 0, "", records[0], "repair")
	_ = os.WriteFile(records[0], whole, 0o600)
	u.expect([]string{"send", "p", "echo back"}, 0, "back\n")
}

func TestAFarShellIsTheOneThatWasNamed(t *testing.T) {
	u := newRemoteUser(t)
	sshtest.Append(t, filepath.Join(u.server.Home, "bin", "own"), "#!/bin/sh", "OWN=yes exec sh -i")
	_ = os.Chmod(filepath.Join(u.server.Home, "bin", "own"), 0o700)
	u.startUp("PATH=~/bin:$PATH")
	u.openFar("p", "--remote-shell", "own")
	u.run("send", "p", "echo is$OWN", "--until", "isyes")
	for _, shell := range []string{"/no/such", "none"} {
		u.expectError("INVALID_ARGS", "has no shell", "open", "ssh:prod", "--remote-daemon", "--remote-shell", shell)
	}
}

func TestARemoteDaemonBehindAnyLoginShell(t *testing.T) {
	testenv.Large(t)
	for _, shell := range []string{"fish", "tcsh", "zsh", "dash"} {
		t.Run(shell, func(t *testing.T) {
			u := newSSHUser(t, sshtest.Options{Shell: testenv.Need(t, shell)})
			u.endFarDaemonsLast()
			for _, file := range []string{".config/fish/config.fish", ".tcshrc", ".zshenv"} {
				sshtest.Append(t, filepath.Join(u.server.Home, file), "echo -n welcome")
			}
			u.user = u.withBuild(staticBuild(t))
			u.run("open", "ssh:prod", "--remote-daemon", "--name", "p")
			u.run("send", "p", "sh -c 'echo is-${SHELL##*/}'", "--until", "is-"+shell)
		})
	}
}
