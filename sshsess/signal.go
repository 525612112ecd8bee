package sshsess

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/shquote"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess/internal/sshconn"
)

// Servers pass signal requests on to one process at best, and OpenSSH ignores
// them for root. So signals are sent by a script, over a second channel.

const (
	// helperTimeout is how long such a helper script may take, beyond any grace period.
	helperTimeout = 3 * time.Second

	// reachTimeout is how long it may take to get the channel: enough to give up on one
	// connection, and make another.
	reachTimeout = staleAfter + helperTimeout
)

// signalNumber returns a signal's number as Linux has it, or 0.
func signalNumber(name string) int {
	return map[string]int{
		"SIGHUP": 1, "SIGINT": 2, "SIGQUIT": 3, "SIGILL": 4, "SIGTRAP": 5, "SIGABRT": 6, "SIGBUS": 7, "SIGFPE": 8,
		"SIGKILL": 9, "SIGUSR1": 10, "SIGSEGV": 11, "SIGUSR2": 12, "SIGPIPE": 13, "SIGALRM": 14, "SIGTERM": 15,
		"SIGCHLD": 17, "SIGCONT": 18, "SIGSTOP": 19, "SIGTSTP": 20, "SIGTTIN": 21, "SIGTTOU": 22, "SIGWINCH": 28,
	}[name]
}

// killedBy returns the exit of a process that died of the named signal.
func killedBy(name string) spawn.Exit {
	return spawn.Exit{Code: proc.SignalExitCode(signalNumber(name)), Signal: name}
}

// onSameMachine starts a script that must not act on another machine's process ids.
func (r startReport) onSameMachine() string {
	return fmt.Sprintf("[ %s = %s ] || { echo the name now leads to another machine; exit 1; }\n", serverAddress, shquote.POSIX(r.server))
}

// sameProcess starts a script for a session that has been out of sight, so that its id
// may be another's by now. It ends the script with success if nothing of the session is left,
// and waits a moment for that, since the server's own hangup may be under way.
func (r startReport) sameProcess() string {
	return r.onSameMachine() + fmt.Sprintf(`[ -n %[2]s ] || { echo nothing there tells whether process %[1]d is still the command; exit 1; }
set -- $(sed 's/.*) //' /proc/%[1]d/stat 2>/dev/null)
if [ $# = 0 ]; then
	for pause in 0 0.1 0.4; do
		sleep $pause 2>/dev/null
		left=$(cat /proc/[0-9]*/stat 2>/dev/null | LC_ALL=C sed -n 's/ (.*) [^Z] [0-9]* [0-9]* %[1]d .*//p')
		[ -n "$left" ] || exit 0
	done
	echo process %[1]d has ended, and the processes in a session of that id may belong to something else: $left; exit 1
fi
[ "${20}" = %[2]s ] || exit 0
`, r.pid, shquote.POSIX(r.started))
}

// signalScript signals the foreground of the session's terminal.
func (r startReport) signalScript(name string) string {
	return r.onSameMachine() + fmt.Sprintf(`
if [ -r /proc/%[1]d/stat ]; then
	set -- $(sed 's/.*) //' /proc/%[1]d/stat); group=$6
else
	set -- $(ps -o tpgid= -p %[1]d); group=$1
fi
[ "${group:-0}" -gt 1 ] && kill -%[2]s "-$group"`, r.pid, name[len("SIG"):])
}

// endScript signals every process of the session and their descendants, and kills
// those that outlast grace. Parents go first, or one could see its child end and
// carry on. Dropbear gives a command no session of its own, and ps has no portable
// way to show one. On a busy machine ticks are long, so the clock bounds the grace too.
func (r startReport) endScript(name string, grace time.Duration) string {
	const tick = 20 * time.Millisecond
	return r.onSameMachine() + fmt.Sprintf(`exec 2>/dev/null
export LC_ALL=C
table() {
	if [ -r /proc/$$/stat ]; then
		cat /proc/[0-9]*/stat | sed 's/ (.*) / /' | cut -d ' ' -f 1-3,5
	else
		ps -A -o pid= -o stat= -o ppid= -o pgid=
	fi
}
members() {
	command -v awk >/dev/null || { kill -0 -%[1]d && echo -%[1]d; return; }
	table | awk -v known="%[1]d $(echo $left)" '
		BEGIN { for (n = split(known, pids); n; n--) ours[pids[n]] }
		$2 !~ /^Z/ { parent[$1] = $3; if ($4 == %[1]d) ours[$1] }
		END {
			for (pid in parent) {
				depth = member = 0
				for (p = pid; p in parent && p > 1; p = parent[p]) { depth++; if (p in ours) member = 1 }
				if (member) { level[depth] = level[depth] " " pid; if (depth > deepest) deepest = depth }
			}
			for (depth = 1; depth <= deepest; depth++) if (depth in level) print level[depth]
		}'
}
left=
left=$(members) ticks=%[3]d began=$(date +%%s)
kill -%[2]s $left; kill -CONT $left
while [ -n "$left" ] && left=$(members) && [ -n "$left" ]; do
	[ $ticks -gt 0 ] && [ $(($(date +%%s) - began)) -gt %[4]d ] && ticks=0
	[ $ticks -gt 0 ] || kill -KILL $left
	[ $ticks -gt -25 ] || { echo these processes cannot be killed: $left; exit 1; }
	if sleep 0.02; then ticks=$((ticks - 1)); else sleep 1; ticks=$((ticks > 50 ? ticks - 50 : ticks > 0 ? 0 : -25)); fi
done
exit 0`, r.pid, name[len("SIG"):], grace/tick, (grace+time.Second-1)/time.Second)
}

// runHelper runs a helper script on p's channel, which must be unused. If the
// script fails, the error has its output. It does without exec, which rbash refuses.
func (p *program) runHelper(script string, timeout time.Duration) error {
	done := make(chan error, 1)
	go func() {
		defer p.channel.Close()
		if err := p.start(viaSh(script)); err != nil {
			done <- err
			return
		}
		output, _ := io.ReadAll(io.LimitReader(p.channel, 1<<10)) // How it ended says the rest.
		<-p.exited
		if p.exit == nil {
			done <- p.lostError()
		} else if p.exit.Code != 0 {
			done <- sshconn.Errorf(errHelperFailed, "it failed on %s: %s", p.conn.Settings.Alias, bytes.TrimSpace(output))
		}
		close(done)
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(timeout):
		return p.noAnswer()
	}
}

func (p *program) noAnswer() error { return fmt.Errorf("%s does not answer", p.conn.Settings.Alias) }

// roundTrip returns once the server has had all that was sent on the channel, and all
// that it had sent is here.
func (p *program) roundTrip(ctx context.Context) error {
	answer := make(chan error, 1)
	go func() { answer <- p.request("keepalive@openssh.com", nil) }()
	select {
	case err := <-answer:
		if err == nil || errors.Is(err, errRefused) { // A refusal is an answer too.
			return nil
		}
		return p.lostError()
	case <-ctx.Done():
		return p.noAnswer()
	}
}

// signalRequest sends ssh's own signal request, for a server that sent no start report.
func (p *program) signalRequest(name string) {
	_, _ = p.channel.SendRequest("signal", false, ssh.Marshal(struct{ Name string }{name[len("SIG"):]})) // It has no answer.
}
