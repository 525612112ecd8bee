package sshsess_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess"
)

func throughLink(r *rig) *sshtest.Link {
	link := sshtest.NewLink(r, r.server.Port)
	r.target.Port = link.Port
	return link
}

// afterExit returns a command that exits with 3, and leaves a process to run a line once it has.
func afterExit(line string) string {
	return "(while kill -0 $$ 2>/dev/null; do sleep 0.01; done; " + line + ") & exit 3"
}

func TestOutputThatFollowsTheExitArrives(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.connects()
	equal(t, r.run(afterExit("sleep 0.5; echo late; echo later >&2")), result{stdout: "late\n", stderr: "later\n", exit: spawn.Exit{Code: 3}})

	pid := strings.TrimSpace(r.run("sleep 300 >/dev/null 2>&1 & echo $!").stdout)
	equal(t, alive(t, pid), true)
	kill(t, pid)
}

func TestEndingWhatHoldsTheOutputOpenIsExplained(t *testing.T) {
	t.Parallel()
	p, pid := newRig(t, sshd()).started(afterExit(`exec sh -c 'echo $$; exec sleep 300'`))
	p.AwaitExitStatus()
	equal(t, p.End(time.Second), nil)
	exit, err := p.Wait()
	equal(t, fmt.Sprint(exit.Code, err, alive(t, pid)), "3 <nil> false")
	notes := strings.Join(p.Notes(), "\n")
	contains(t, notes, "had exited with status 3")
	equal(t, strings.Contains(notes, "cut off"), false)
}

func TestOutputThatIsCutOffIsReported(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	p, pid := r.started(afterExit("exec " + testenv.Need(t, "perl") + ` -MPOSIX -e 'setsid; $| = 1; print "$$\n"; sleep 300'`))
	defer kill(t, pid)
	equal(t, p.End(time.Second), nil)
	_, err := p.Wait()
	equal(t, err, nil)
	contains(t, strings.Join(p.Notes(), "\n"), "cut off")

	p, pid = r.started(afterExit(`exec sh -c 'echo $$; exec sleep 300'`))
	defer kill(t, pid)
	p.AwaitExitStatus()
	r.server.Drop()
	_, err = p.Wait()
	isError(t, err, sshsess.ErrConnectionLost, "may be incomplete")
}

func TestAnEndThatDoesNotArriveGivesNoExit(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	link := throughLink(r)
	p, pid := r.started("echo $$; exec sleep 300")
	defer kill(t, pid)
	link.Stalled(func() {
		isError(t, p.End(time.Second), sshsess.ErrConnectionLost, "may still be running", "does not answer")
		_, err := p.Wait()
		isError(t, err, sshsess.ErrConnectionLost, "may still be running")
	})
	equal(t, alive(t, pid), true)
}

func TestALostCommandCanBeKilledOverANewConnection(t *testing.T) {
	t.Parallel()
	needStartTimes(t)
	r := newRig(t, sshd())
	running, pid := r.started("echo $$; exec sleep 300")
	leaderless, orphan := r.started(afterExit(`exec sh -c 'echo $$; exec sleep 300'`))
	r.server.Drop()
	for _, p := range []*sshsess.Process{running, leaderless} {
		_, err := p.Wait()
		isError(t, err, sshsess.ErrConnectionLost)
	}
	equal(t, running.Kill(time.Second), nil)
	equal(t, alive(t, pid), false)

	isError(t, leaderless.Kill(time.Second), sshsess.ErrConnectionLost, "may belong to something else", orphan)
	kill(t, orphan)
	eventually(t, "it has ended", func() bool { return !alive(t, orphan) })
	equal(t, leaderless.Kill(time.Second), nil)
}

func TestACommandIsEndedUnderARestrictedShell(t *testing.T) {
	t.Parallel()
	p, pid := newRig(t, sshtest.Options{Shell: testenv.Need(t, "rbash")}).started("sleep 300 & echo $!; wait")
	equal(t, p.End(time.Second), nil)
	exit, _ := p.Wait()
	equal(t, exit.Signal, "SIGTERM")
	equal(t, alive(t, pid), false)
}

// stubborn leaves a process in a session that ignores a hangup, and returns its id.
func (s session) stubborn() string {
	s.Helper()
	s.send("(trap '' HUP; exec sleep 300) &", ptycore.Prompt)
	pid := strings.TrimSpace(s.send("echo $!", ptycore.Prompt).Output)
	s.Cleanup(func() {
		if alive(s, pid) {
			kill(s.TB.(*testing.T), pid)
		}
	})
	return pid
}

func TestExitEndsWhatIgnoresAHangupButNotAnotherSession(t *testing.T) {
	t.Parallel()
	s := withBash(t).open(ptycore.Prompt)
	pid := s.stubborn()
	detach := testenv.Need(t, "perl") + ` -MPOSIX -e 'exit if fork; setsid; print "$$\n"; close STDOUT; sleep 300' </dev/null 2>/dev/null | cat`
	detached := strings.TrimSpace(s.send(detach, ptycore.Prompt).Output)
	defer kill(t, detached)
	s.send("exit", ptycore.Exited)
	eventually(t, "it has ended", func() bool { return !alive(t, pid) })
	equal(t, s.Close(), nil)
	equal(t, alive(t, detached), true)
}

func TestSignalAndCloseFailOnAStalledLink(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ shell, signal string }{{"bash", "TERM"}, {"bash", "INT"}, {"bash", ""}, {sshsess.NoShell, ""}} {
		t.Run(c.shell+"/"+c.signal, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, sshd())
			r.shell.Program = c.shell
			link := throughLink(r)
			s := r.open(ptycore.Prompt)
			if c.signal == "" {
				link.Stalled(func() { isError(t, s.Close(), sshsess.ErrConnectionLost, "may still be running") })
				equal(t, s.Info().Status.Reason, "connection-lost")
				if c.shell == sshsess.NoShell { // Nothing can tell what is left of it.
					isError(t, s.Close(), sshsess.ErrConnectionLost, "may still be running")
				}
				return
			}
			link.Stalled(func() { contains(t, fmt.Sprint(s.Signal(c.signal)), "not known to have arrived") })
			equal(t, errors.Join(s.Signal(c.signal), s.Close()), nil)
		})
	}
}

func TestSignalAndCloseWorkWithMaxSessionsOfOne(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd("MaxSessions 1"))
	r.shell.Program = testenv.Need(t, "bash")
	s := r.open(ptycore.Prompt)
	pid := s.stubborn()
	up := ptycore.WaitOptions{Until: regexp.MustCompile("up\n")}
	reply, err := s.Send(t.Context(), "sh -c 'echo up; exec sleep 300'", ptycore.SendOptions{WaitOptions: up})
	s.check(reply, err, ptycore.Running)
	equal(t, s.Signal("TERM"), nil)
	equal(t, code(s.wait(ptycore.WaitOptions{}, ptycore.Prompt)), 143)
	equal(t, s.Close(), nil)
	equal(t, alive(t, pid), false)
}

func TestCloseNeedsNoSecondLoginWithMaxSessionsOfOne(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{Password: true, Config: []string{"MaxSessions 1", "PubkeyAuthentication no", "PasswordAuthentication yes", "UsePAM yes"}})
	s := r.open(ptycore.Secret)
	s.send(sshtest.Password, ptycore.Prompt)
	pid := s.stubborn()
	contains(t, fmt.Sprint(s.Signal("TERM")), "no second connection")
	equal(t, s.Close(), nil)
	equal(t, alive(t, pid), false)
}

func needStartTimes(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells when a process started")
	}
}

// lose breaks a session's link, and waits until that is known.
func (r *rig) lose(s session) {
	r.Helper()
	r.server.Drop()
	equal(r, s.wait(ptycore.WaitOptions{Exit: true}, ptycore.Exited).Status.Reason, "connection-lost")
}

// keptAfterClose checks that Close fails with these words, and reports whether the session is still there.
func (s session) keptAfterClose(words ...string) bool {
	s.Helper()
	err := s.Close()
	isError(s, err, sshsess.ErrConnectionLost, append(words, "may still be running")...)
	kept := s.registry.Len() == 1
	equal(s, strings.Contains(err.Error(), "close "+s.ID()+" again"), kept)
	return kept
}

func TestClosingALostSessionEndsItOverANewConnectionAndCanBeRetried(t *testing.T) {
	t.Parallel()
	needStartTimes(t)
	r := newRig(t, sshd(), "ConnectTimeout 30")
	r.shell.Program = testenv.Need(t, "bash")
	down := r.client.Home + "/down"
	sshtest.Append(t, r.client.Config, `Match exec "test -e `+down+`"`, "ProxyCommand true")
	s := r.open(ptycore.Prompt)
	pid := strings.TrimSpace(s.send("echo $$", ptycore.Prompt).Output)
	up := ptycore.WaitOptions{Until: regexp.MustCompile("up\n")}
	reply, err := s.Send(t.Context(), "trap '' HUP; exec sh -c 'echo up; exec sleep 300'", ptycore.SendOptions{WaitOptions: up})
	s.check(reply, err, ptycore.Running)
	r.lose(s)

	sshtest.Append(t, down)
	equal(t, s.keptAfterClose("cannot reach prod"), true)
	equal(t, alive(t, pid), true)
	contains(t, s.transcript(), "up\n")
	equal(t, os.Remove(down), nil)
	equal(t, s.Close(), nil)
	equal(t, fmt.Sprint(alive(t, pid), s.registry.Len()), "false 0")
}

func TestClosingALostSessionSaysWhatItCannotEnd(t *testing.T) {
	t.Parallel()
	needStartTimes(t)
	t.Run("the shell has ended", func(t *testing.T) {
		t.Parallel()
		r := withBash(t)
		s := r.open(ptycore.Prompt)
		shell, pid := strings.TrimSpace(s.send("echo $$", ptycore.Prompt).Output), s.stubborn()
		r.lose(s)
		eventually(t, "the shell is reaped", func() bool { _, err := os.Stat("/proc/" + shell); return err != nil })
		equal(t, s.keptAfterClose("something else", pid), false)
		equal(t, alive(t, pid), true)
	})
	t.Run("a login needs a secret", func(t *testing.T) {
		t.Parallel()
		r := passwordOnly(t)
		s := r.open(ptycore.Secret)
		s.send(sshtest.Password, ptycore.Prompt)
		r.lose(s)
		equal(t, s.keptAfterClose("needs a password"), false)
	})
	t.Run("no script runs there", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, sshd())
		r.shell.Program = sshsess.NoShell
		s := r.open(ptycore.Prompt)
		r.lose(s)
		equal(t, s.keptAfterClose("was lost"), false)
	})
}

func TestClosingAnOwnerFreesASessionWhoseHostIsAway(t *testing.T) {
	t.Parallel()
	r := withBash(t)
	s := r.open(ptycore.Prompt)
	r.lose(s)
	sshtest.Append(t, r.client.Config, "ProxyCommand true")
	isError(t, s.registry.CloseOwner("owner"), sshsess.ErrConnectionLost, "may still be running on prod")
	equal(t, s.registry.Len(), 0)
}

func TestSetsidAndTmuxOutliveAClose(t *testing.T) {
	t.Parallel()
	r := withBash(t)
	s := r.open(ptycore.Prompt)
	var pids []string
	for i, start := range []string{testenv.Need(t, "setsid") + " -f", testenv.Need(t, "tmux") + " -f /dev/null -S socket new -d"} {
		s.send(fmt.Sprintf("%s sh -c 'echo $$ >pid%d; exec sleep 300'; until [ -s pid%[2]d ]; do sleep 0.01; done", start, i), ptycore.Prompt)
		pids = append(pids, strings.TrimSpace(read(t, fmt.Sprint(r.server.Home, "/pid", i))))
	}
	equal(t, s.Close(), nil)
	for _, pid := range pids {
		equal(t, alive(t, pid), true)
		kill(t, pid) // tmux ends with its last program.
	}
}

func TestEndingStraysLosesNoneOfASlowReadersOutput(t *testing.T) {
	t.Parallel()
	p := newRig(t, sshd()).command("sleep 300 & echo $! >&2; head -c 1000000 /dev/zero; exit 3")
	p.EndStrays(time.Second)
	var stdout slowWriter
	var pid strings.Builder
	equal(t, p.Start(t.Context(), nil, &stdout, &pid), nil)
	exit, err := p.Wait()
	equal(t, fmt.Sprint(exit.Code, err, stdout.Len(), alive(t, strings.TrimSpace(pid.String()))), "3 <nil> 1000000 false")
	equal(t, strings.Contains(strings.Join(p.Notes(), "\n"), "cut off"), false)
}

func TestAStrayThatEscapesDoesNotHoldUpTheEnd(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	p := r.command(testenv.Need(t, "perl") + ` -MPOSIX -e 'pipe R, W; if (fork) { close W; <R>; exit 3 } setsid; $| = 1; print $$; close W; sleep 300'`)
	p.EndStrays(time.Second)
	var pid strings.Builder
	equal(t, p.Start(t.Context(), nil, &pid, nil), nil)
	exit, err := p.Wait()
	kill(t, pid.String())
	equal(t, fmt.Sprint(exit.Code, err), "3 <nil>")
	contains(t, strings.Join(p.Notes(), "\n"), "cut off")
}

func TestASlowFarSideDoesNotStretchTheGrace(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{Shell: testenv.Need(t, "bash")})
	sleep := testenv.Need(t, "sleep")
	sshtest.Append(t, r.server.Home+"/.bashrc", "PATH="+filepath.Dir(script(t, "sleep", "exec "+sleep+" 0.1"))+":$PATH")
	p, pid := r.started("trap '' TERM; echo $$; exec " + sleep + " 60")
	equal(t, p.End(time.Second), nil)
	exit, _ := p.Wait()
	equal(t, fmt.Sprint(exit.Signal, alive(t, pid)), "SIGKILLfalse")
}
