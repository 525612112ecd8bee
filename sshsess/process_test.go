package sshsess_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess"
)

var _ oneshot.Process = (*sshsess.Process)(nil)

// awkward is a name that every shell has some way to misread.
const awkward = `-it's "a" $HOME \ !! \\n %s 目录 ` + "`id`"

func TestACommandsStreamsAndExitArriveUnchanged(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.connects()
	for line, want := range map[string]result{
		"":                                       {},
		"# a comment":                            {},
		"cat":                                    {},
		"cat <<E\nhi!\nE":                        {stdout: "hi!\n"},
		`printf 'a\r\n\377'; printf '\036' >&2`:  {stdout: "a\r\n\xff", stderr: "\x1e"},
		"echo out; echo err >&2; exit 3":         {stdout: "out\n", stderr: "err\n", exit: spawn.Exit{Code: 3}},
		"ulimit -c 0; kill -BUS $$":              {exit: spawn.Exit{Code: 128, Signal: "SIG@openssh.com"}},
		"kill -9 $$":                             {exit: spawn.Exit{Code: 137, Signal: "SIGKILL"}},
		"exec >&- 2>&-; sleep 0.2; exit 4":       {exit: spawn.Exit{Code: 4}},
		": " + strings.Repeat("x", 100_000) + "": {},
	} {
		equal(t, r.run(line), want)
	}
	r.shell.Program = sshsess.NoShell // which adds nothing to the length
	longest := ":" + strings.Repeat(" ", 128<<10-2)
	equal(t, r.run(longest), result{})
	_, err := r.try(longest + " ")
	isError(t, err, sshsess.ErrInvalid, "stdin")
}

func TestACommandWorksUnderEveryLoginShell(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "dash", "zsh", "fish", "tcsh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, sshtest.Options{Shell: testenv.Need(t, shell)})
			for _, name := range []string{awkward, "two\nlines"} {
				dir := filepath.Join(r.server.Home, name)
				equal(t, os.Mkdir(dir, 0o700), nil)
				for _, r.shell.Dir = range []string{dir, name, "~/" + name} {
					got := r.run("pwd; exit 7")
					equal(t, got, result{stdout: dir + "\n", exit: spawn.Exit{Code: 7}, notes: got.notes})
				}
			}
			r.shell = sshsess.Shell{Env: []string{"TEXT=" + awkward + "\n\xff"}}
			equal(t, r.run("printenv TEXT").stdout, awkward+"\n\xff\n")
			r.shell = sshsess.Shell{Program: "bash"}
			equal(t, r.run("echo \"${BASH_VERSION:+bash}\"\necho '!'").stdout, "bash\n!\n")
		})
	}
}

func TestACommandRunsNowhereButInItsFolderAndShell(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	trace := filepath.Join(t.TempDir(), "ran")
	for _, r.shell = range []sshsess.Shell{{Dir: "/missing"}, {Dir: "/missing", Env: []string{"A=1"}}, {Program: "/missing"}} {
		_, err := r.try("touch " + trace)
		isError(t, err, sshsess.ErrInvalid, "/missing", "on prod")
	}
	_, err := os.Stat(trace)
	equal(t, os.IsNotExist(err), true)
}

func TestStartUpOutputDoesNotHideTheCommandsProcess(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{Shell: testenv.Need(t, "bash")})
	sshtest.Append(t, r.server.Home+"/.bashrc", "echo noise >&2")
	equal(t, r.run("echo mine >&2").stderr, "noise\nmine\n")
	p, pid := r.started("echo $$; exec sleep 300")
	equal(t, p.End(time.Second), nil)
	exit, _ := p.Wait()
	equal(t, exit.Signal, "SIGTERM")
	equal(t, alive(t, pid), false)
}

type slowWriter struct{ bytes.Buffer }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(2 * time.Millisecond)
	return w.Buffer.Write(p)
}

func TestStdinAndABacklogOfOutputArriveWhole(t *testing.T) {
	t.Parallel()
	data := make([]byte, 5<<20)
	rand.Read(data)
	var got slowWriter
	p := newRig(t, sshd()).command("cat")
	equal(t, p.Start(t.Context(), bytes.NewReader(data), &got, io.Discard), nil)
	_, err := p.Wait()
	equal(t, errors.Join(err, p.End(time.Second)), nil)
	equal(t, bytes.Equal(got.Bytes(), data), true)
}

func TestEndKillsEveryProcessOnTheFarSide(t *testing.T) {
	t.Parallel()
	for _, config := range []string{"MaxSessions 10", "MaxSessions 1"} {
		r := newRig(t, sshd(config))
		r.shell.Program = "bash"
		p, pids := r.started(`trap '' TERM; sleep 300 & first=$!; set -m; sleep 300 & echo $$ $first $!; wait`)
		equal(t, p.End(50*time.Millisecond), nil)
		exit, err := p.Wait()
		equal(t, err, nil)
		equal(t, exit.Code == 137 || exit.Code == 0, true) // It may see its children die first.
		for pid := range strings.FieldsSeq(pids) {
			equal(t, alive(t, pid), false)
		}
	}
}

func TestEndKillsADescendantInAnotherSessionAndNoOtherCommand(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	bystander, bystanderPID := r.started("echo $$; exec sleep 300")
	p, pid := r.started(testenv.Need(t, "perl") + ` -MPOSIX -e 'setsid; $| = 1; print "$$\n"; sleep 300' & wait`)
	comment := r.command("# nothing")
	equal(t, comment.Start(t.Context(), nil, nil, nil), nil)
	for _, p := range []*sshsess.Process{p, comment} {
		equal(t, p.End(time.Second), nil)
		_, _ = p.Wait()
	}
	equal(t, alive(t, pid), false)
	equal(t, alive(t, bystanderPID), true)
	equal(t, bystander.End(time.Second), nil)
	_, _ = bystander.Wait()
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestACommandWhoseReaderHasGoneGetsSIGPIPE(t *testing.T) {
	t.Parallel()
	p := newRig(t, sshd()).command("exec yes")
	equal(t, p.Start(t.Context(), nil, brokenPipe{}, io.Discard), nil)
	exit, _ := p.Wait()
	equal(t, exit.Signal, "SIGPIPE")
}

func TestNoShellSendsTheCommandAsItIs(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(`ForceCommand printenv SSH_ORIGINAL_COMMAND`))
	r.shell.Program = sshsess.NoShell
	equal(t, r.run("show version").stdout, "show version\n")
	r.shell.Dir = "/tmp"
	r.refuses(sshsess.ErrInvalid, "folder")
	r.shell.Dir, r.shell.Env = "", []string{"A=1"}
	r.refuses(sshsess.ErrInvalid, "variables")
}

func TestCommandsShareOneConnectionPerOwner(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	for i := range 15 {
		r.setenv(fmt.Sprint("UNRELATED=", i))
		r.run("true")
	}
	equal(t, accepted(r.server), 1)

	other := r.pool.Command("other", r.target, r.shell, "true")
	equal(t, other.Start(t.Context(), nil, nil, nil), nil)
	_, _ = other.Wait()
	equal(t, accepted(r.server), 2)
	r.pool.CloseOwner("other")
	eventually(t, "only one is open", func() bool { _, open := r.server.Connections(); return open == 1 })
	r.run("true")
	equal(t, accepted(r.server), 2)
}

func TestAnIdleConnectionIsClosed(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.pool.SetIdleTimeout(time.Millisecond)
	equal(t, r.run("sleep 0.1; echo busy").stdout, "busy\n")
	eventually(t, "it is closed", func() bool { _, open := r.server.Connections(); return open == 0 })
	r.run("true")
}

func TestAKeptConnectionThatHasDiedIsReplacedBeforeTheCommandIsSent(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	relay := throughRelay(t, r)
	r.target.Options = nil
	r.shell.Dir = t.TempDir()
	r.run("echo ran >>count")
	r.server.Drop()
	r.run("echo ran >>count")
	relay.Silence()
	equal(t, r.run("echo ran >>count; cat count").stdout, "ran\nran\nran\n")
}

func TestThirtyCommandsRunAtOnceDespiteMaxSessions(t *testing.T) {
	t.Parallel()
	const count = 30
	r := newRig(t, sshd("MaxSessions 10"))
	r.shell.Dir = t.TempDir()
	var started, ended sync.WaitGroup
	started.Add(count)
	for i := range count {
		ended.Go(func() {
			stdin, release := io.Pipe()
			var stdout strings.Builder
			p := r.command(fmt.Sprintf("echo >>count; cat; echo %d; exit %[1]d", i))
			err := p.Start(t.Context(), stdin, &stdout, io.Discard)
			started.Done()
			started.Wait() // None ends until all run.
			release.Close()
			if equal(t, err, nil); err == nil {
				exit, err := p.Wait()
				equal(t, fmt.Sprint(stdout.String(), exit.Code, err), fmt.Sprintf("%d\n%[1]d <nil>", i))
			}
		})
	}
	ended.Wait()
	equal(t, len(read(t, r.shell.Dir+"/count")), count)
	equal(t, accepted(r.server), 3)
}

func TestAServerThatGivesNoSessionIsAnError(t *testing.T) {
	t.Parallel()
	newRig(t, sshd("MaxSessions 0")).refuses(sshsess.ErrUnreachable, "gives no session")
}

func TestVariablesCountThreeTimesTowardsACommandsLength(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.shell.Env = []string{"A=" + strings.Repeat("x", 42<<10)}
	equal(t, r.run("echo ${#A}").stdout, fmt.Sprintln(42<<10))
	r.shell.Env[0] += strings.Repeat("x", 1<<10)
	r.refuses(sshsess.ErrInvalid, "its variables come to")
}

func TestEachDestinationHasItsOwnConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.client.Add(t, "alias", r.server)
	for _, r.target.Host = range []string{"prod", "alias", "prod", "alias"} {
		r.run("true")
	}
	equal(t, accepted(r.server), 2)
}

func TestACommandSentAsItIsMayRunOnWhereSignalRequestsAreIgnored(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd("ForceCommand echo $$; exec sleep 300")) // OpenSSH signals no forced command.
	r.shell.Program = sshsess.NoShell
	p, pid := r.started("true")
	defer kill(t, pid)
	isError(t, p.End(0), sshsess.ErrConnectionLost, "may still be running", "has not acted")
	_, err := p.Wait()
	isError(t, err, sshsess.ErrConnectionLost)
	equal(t, alive(t, pid), true)
}
