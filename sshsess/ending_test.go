package sshsess_test

import (
	"errors"
	"fmt"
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
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells when a process started")
	}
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

	isError(t, leaderless.Kill(time.Second), sshsess.ErrConnectionLost, "may belong to something else")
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
