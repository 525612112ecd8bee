package sshsess_test

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess"
)

func withBash(t *testing.T) *rig {
	t.Helper()
	r := newRig(t, sshd())
	r.shell.Program = testenv.Need(t, "bash")
	return r
}

func TestRemoteShellsReportExitCodesAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ login, shell, startup, line string }{
		{"bash", "", ".bash_profile", "export MINE=yes"},
		{"zsh", "", ".zshrc", "export MINE=yes"},
		{"fish", "", ".config/fish/config.fish", "status is-login; and set -x MINE yes"},
		{"tcsh", "bash", ".profile", "export MINE=yes"},
		{"fish", "zsh", ".zprofile", "export MINE=yes"},
	} {
		t.Run(c.login+"/"+c.shell, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, sshtest.Options{Shell: testenv.Need(t, c.login)})
			dir := filepath.Join(r.server.Home, awkward)
			equal(t, os.Mkdir(dir, 0o700), nil)
			equal(t, os.MkdirAll(r.server.Home+"/.local/share/fish/generated_completions", 0o700), nil) // or fish starts a job to fill it
			sshtest.Append(t, r.server.Home+"/.zshenv", "skip_global_compinit=1")
			sshtest.Append(t, filepath.Join(r.server.Home, c.startup), c.line)
			r.shell = sshsess.Shell{Dir: "~/" + awkward, Env: []string{"TEXT=" + awkward}}
			if c.shell != "" {
				r.shell.Program = testenv.Need(t, c.shell)
			}

			s := r.open(ptycore.Prompt)
			contains(t, s.opened.Output, sshtest.LoginMessage)
			equal(t, s.opened.Status.Cwd, dir)
			reply := s.send(`printenv MINE; printenv TEXT; sh -c 'exit 3'`, ptycore.Prompt)
			equal(t, reply.Output, "yes\n"+awkward+"\n")
			equal(t, code(reply), 3)
			equal(t, reply.Status.Certain, true)
			equal(t, s.send("env | grep -c -e __ptyctl -e ZDOTDIR", ptycore.Prompt).Output, "0\n")
			left, _ := filepath.Glob(r.server.Temp + "/*ptyctl*")
			equal(t, len(left), 0)
			equal(t, code(s.send("exit 255", ptycore.Exited)), 255)

			r.shell.Clean = true
			reply = r.open(ptycore.Prompt).send("printenv MINE", ptycore.Prompt)
			equal(t, code(reply), 1)
		})
	}
}

// plain checks a session that has no hook.
func plain(t *testing.T, r *rig) session {
	t.Helper()
	s := r.open(ptycore.Prompt)
	reply := s.send("expr 6 \\* 7", ptycore.Prompt)
	equal(t, reply.Output, "42\n")
	equal(t, code(reply), -1)
	return s
}

func TestOtherShellsWorkWithoutAHook(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"dash", "tcsh", "rbash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			plain(t, newRig(t, sshtest.Options{Shell: testenv.Need(t, shell)}))
		})
	}
}

func TestAShellWithNowhereToPutItsHookWorksWithout(t *testing.T) {
	t.Parallel()
	r := withBash(t)
	r.shell.Env = []string{"TMPDIR=/missing"}
	contains(t, plain(t, r).transcript(), "can change the folder and variables")
}

func TestARestrictedShellRefusesAFolderRatherThanIgnoreIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{Shell: testenv.Need(t, "rbash")})
	r.shell.Dir = "/tmp"
	_, err := r.tryOpen()
	isError(t, err, sshsess.ErrInvalid, "restricted")
	got, err := r.try("echo ran")
	isError(t, err, sshsess.ErrInvalid, "/tmp")
	equal(t, got.stdout, "")
}

func TestAForcedCommandGivesAPlainSessionAndRunsOnce(t *testing.T) {
	t.Parallel()
	count := filepath.Join(t.TempDir(), "count")
	s := plain(t, newRig(t, sshd("ForceCommand echo ran >>"+count+"; sh -i")))
	isError(t, s.Signal("TERM"), ptycore.ErrInvalid, "only INT")
	equal(t, s.Close(), nil)
	equal(t, read(t, count), "ran\n")

	s = newRig(t, sshd("ForceCommand echo ran | tee -a "+count+"; exit 4")).open(ptycore.Exited)
	equal(t, code(s.opened), 4)
	equal(t, s.Close(), nil)
	equal(t, read(t, count), "ran\nran\n")
}

func TestTheConfigsRemoteCommandAndTheServersBannerAreHonoured(t *testing.T) {
	t.Parallel()
	banner := filepath.Join(t.TempDir(), "banner")
	sshtest.Append(t, banner, "Keep \x1b[2Jout")
	s := newRig(t, sshd("Banner "+banner), "RemoteCommand echo to %n").open(ptycore.Exited)
	contains(t, s.transcript(), "Keep [2Jout\n", "to prod\n")
}

func TestOpenFailsForAMissingFolderShellOrTerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	for _, r.shell = range []sshsess.Shell{{Dir: "/missing"}, {Program: "/missing"}} {
		_, err := r.tryOpen()
		isError(t, err, sshsess.ErrInvalid, "/missing", "on prod")
	}
	_, err := newRig(t, sshd("PermitTTY no")).tryOpen()
	isError(t, err, sshsess.ErrUnreachable, "no terminal")
}

func TestAFolderFoundMissingOnlyAfterSlowStartUpFilesIsStillReported(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{Shell: testenv.Need(t, "bash")})
	sshtest.Append(t, r.server.Home+"/.bashrc", "printf 'Go on? '; read -r")
	r.shell.Dir = "/missing"
	s := r.open(ptycore.Input)
	equal(t, s.send("y", ptycore.Exited).Status.Reason, "connect-failed")
	contains(t, s.transcript(), "/missing")
}

func TestAResizeReachesTheFarSideBeforeTheNextInput(t *testing.T) {
	t.Parallel()
	s := withBash(t).open(ptycore.Prompt)
	equal(t, s.send("stty size; echo $TERM", ptycore.Prompt).Output, "40 120\nxterm-256color\n")
	equal(t, s.Resize(spawn.Size{Cols: 100, Rows: 30}), nil)
	contains(t, s.send("stty size", ptycore.Prompt).Output, "30 100\n")
}

func TestSignalsReachTheRemoteForeground(t *testing.T) {
	t.Parallel()
	s := withBash(t).open(ptycore.Prompt)
	for name, want := range map[string]int{"INT": 130, "TERM": 143, "KILL": 137} {
		up := ptycore.WaitOptions{Until: regexp.MustCompile("up\n")}
		reply, err := s.Send(t.Context(), "sh -c 'echo up; exec sleep 300'", ptycore.SendOptions{WaitOptions: up})
		s.check(reply, err, ptycore.Running)
		equal(t, s.Signal(name), nil)
		equal(t, code(s.wait(ptycore.WaitOptions{}, ptycore.Prompt)), want)
	}
	isError(t, s.Signal("TERM; id"), ptycore.ErrInvalid)
}

func TestCloseEndsEveryProcessOfTheRemoteSession(t *testing.T) {
	t.Parallel()
	s := withBash(t).open(ptycore.Prompt)
	s.send("trap '' HUP; sleep 300 &", ptycore.Prompt)
	pids := strings.Fields(s.send("echo $$ $!", ptycore.Prompt).Output)
	equal(t, len(pids), 2)
	equal(t, s.Close(), nil)
	for _, pid := range pids {
		equal(t, alive(t, pid), false)
	}
}

func TestFiftyMegabytesPassThroughASessionWithNoByteLost(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	random := make([]byte, 25_000_000)
	rand.Read(random)
	data := hex.AppendEncode([]byte("<<"), random)
	r := withBash(t)
	equal(t, os.WriteFile(r.server.Home+"/data", data, 0o600), nil)
	s := r.open(ptycore.Prompt)
	reply, err := s.Send(t.Context(), "exec cat ~/data", ptycore.SendOptions{WaitOptions: ptycore.WaitOptions{NoWait: true}})
	s.check(reply, err, ptycore.Running)
	<-s.Done()

	var got bytes.Buffer
	reply, err = s.Tail(ptycore.TailOptions{Raw: true, Output: &got})
	equal(t, code(s.check(reply, err, ptycore.Exited)), 0)
	equal(t, reply.Dropped, 0)
	equal(t, bytes.HasSuffix(got.Bytes(), data), true)
}

func TestAShellWithNoLocaleSpeaksUTF8(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("other systems may lack C.UTF-8")
	}
	for _, shell := range []string{"bash", "fish"} {
		r := newRig(t, sshd())
		dir := filepath.Join(r.server.Home, "目录")
		equal(t, os.Mkdir(dir, 0o700), nil)
		r.shell = sshsess.Shell{Program: testenv.Need(t, shell), Dir: dir, Env: []string{"LANG="}, Clean: true}
		s := r.open(ptycore.Prompt)
		equal(t, s.opened.Status.Cwd, dir)
		equal(t, s.send("locale charmap", ptycore.Prompt).Output, "UTF-8\n")
	}
}

func TestAHangupIsNotALostConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	const line = "cat 2>/dev/null; kill -HUP $$" // cat may see its input end before the signal comes.
	terminal, err := sshsess.OpenCommand(t.Context(), r.target, sshsess.Shell{Program: sshsess.NoShell}, line, spawn.Size{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, terminal.Hangup(0), nil)
	equal(t, terminal.Wait(), spawn.Exit{Code: 129, Signal: "SIGHUP"})
	output, _ := io.ReadAll(terminal)
	equal(t, string(output), "") // not even the note on the new host
}

func TestALocaleIsGivenOnlyWhereItFits(t *testing.T) {
	t.Parallel()
	r := withBash(t)
	lacking := filepath.Dir(script(t, "locale", "echo ANSI_X3.4-1968"))
	for _, shell := range []sshsess.Shell{{Encoding: "gbk", Env: []string{"LANG="}}, {Env: []string{"LANG=", "PATH=" + lacking + ":/usr/bin:/bin"}}} {
		r.shell.Encoding, r.shell.Env, r.shell.Clean = shell.Encoding, shell.Env, true
		equal(t, r.open(ptycore.Prompt).send(`echo "<$LC_CTYPE>"`, ptycore.Prompt).Output, "<>\n")
	}
}

// script writes a program of this name.
func script(t *testing.T, name, line string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	sshtest.Append(t, file, "#!/bin/sh", line)
	equal(t, os.Chmod(file, 0o700), nil)
	return file
}

func TestAShellsOwnFilesAreInAPrivateFolderUnderTMPDIR(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.shell.Dir = "/usr"
	for name, want := range map[string]string{"bash": "", "zsh": "", "sh": "arguments <>", "ksh": "arguments <>", "tcsh": "arguments <> in " + r.server.Temp} {
		r.shell.Program = script(t, name, `ls -ld "$__ptyctl_dir"; echo "arguments <$*> in $HOME"`)
		s, err := r.tryOpen()
		equal(t, err, nil)
		s.wait(ptycore.WaitOptions{Exit: true}, ptycore.Exited)
		contains(t, s.transcript(), "drwx------", r.server.Temp+"/ptyctl-hook-", want)
	}
}

func TestAPlainSessionTakesTheThreeTypedSignals(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.shell.Program = sshsess.NoShell
	s := plain(t, r)
	until := func(text string) ptycore.WaitOptions {
		return ptycore.WaitOptions{Until: regexp.MustCompile(text + "\n")}
	}
	line := testenv.Need(t, "perl") + ` -e '$SIG{$_} = sub { print "got $_[0]\n" } for qw(INT QUIT TSTP); print "up\n"; select $a, $a, $a, 0.05 while 1'`
	_, err := s.Send(t.Context(), line, ptycore.SendOptions{WaitOptions: until("up")})
	equal(t, err, nil)
	for _, name := range []string{"INT", "QUIT", "TSTP"} {
		equal(t, s.Signal(name), nil)
		eventually(t, name+" has arrived", func() bool { return strings.Contains(s.transcript(), "got "+name) })
	}
	isError(t, s.Signal("TERM"), ptycore.ErrInvalid, "only INT")
}

func TestASessionSaysThatAForcedCommandTookNoFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd("ForceCommand sh -i"))
	terminal, err := sshsess.Open(t.Context(), r.target, sshsess.Shell{Dir: "/usr"}, spawn.Size{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, strings.Join(terminal.Notes(), "\n"), "may not be set", "forced command")
	equal(t, terminal.Hangup(0), nil)
}

func TestASilentForcedCommandGivesASessionToo(t *testing.T) {
	t.Parallel()
	terminal, err := sshsess.Open(t.Context(), newRig(t, sshd("ForceCommand exec cat")).target, sshsess.Shell{}, spawn.Size{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	isError(t, terminal.Signal("SIGTERM"), errors.ErrUnsupported, "only INT")
	equal(t, terminal.Hangup(0), nil)
}
