//go:build unix

package harness_test

import (
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// inKept runs a command in a preset's kept shell "k".
func (a agent) inKept(preset string, command api.Text) api.Ran {
	a.t.Helper()
	return a.shell(api.ShellToolInput{Shell: preset, Session: "k", Command: command})
}

func TestKeptShellHasNoTerminalAndKeepsAllItsState(t *testing.T) {
	a := withBash(t)
	a.exec(`{"shell": "bash", "session": "k", "workdir": "/", "env": {"V": "set"}, "command": "f() { echo function; }; sleep 300 &"}`)
	ran := a.inKept("bash", `f; echo $V $PWD; kill -0 $! && echo alive; [ -t 0 -o -t 1 -o -t 2 ] || (: </dev/tty) 2>&- || echo pipes`)
	if ran.Stdout != "function\nset /\nalive\npipes\n" {
		t.Errorf("got %+v", ran)
	}
}

func TestThereIsAKeptShellForEachOwnerPresetAndName(t *testing.T) {
	a := withBash(t)
	stranger := a
	stranger.Owner = "stranger"
	for _, want := range []string{"1\n", "2\n"} {
		for _, shell := range []struct {
			agent
			preset, name string
		}{{a, "bash", "k"}, {stranger, "bash", "k"}, {a, "sh", "k"}, {a, "bash", "other"}} {
			if ran := shell.shell(api.ShellToolInput{Shell: shell.preset, Session: shell.name, Command: "n=$((n + 1)); echo $n"}); ran.Stdout != want {
				t.Errorf("%s, %s, %s: got %q, want %q", shell.Owner, shell.preset, shell.name, ran.Stdout, want)
			}
		}
	}
}

func TestBackgroundOutputComesWithAKeptShellsNextCommand(t *testing.T) {
	a := withBash(t)
	a.inKept("bash", `mkfifo go done; (cat go; echo between; : >done) &`)
	a.shell(api.ShellToolInput{Command: ": >go; cat done"})
	if ran := a.inKept("bash", "echo next"); ran.Stdout != "between\nnext\n" {
		t.Errorf("got %+v", ran)
	}
}

func TestFailureUnderSetEEndsAKeptZsh(t *testing.T) {
	a := newSpeaker(t)
	if ran, next := a.inKept("zsh", "set -e; false"), a.inKept("zsh", "true"); *ran.ExitCode != 1 || !ran.Shell.Ended || !next.Shell.Fresh {
		t.Errorf("got %+v, and then %+v", ran, next)
	}
}

func TestSyntaxErrorInAKeptBashHasThatBashsCode(t *testing.T) {
	want := 2
	if testenv.OldBash() {
		want = 1
	}
	if ran := withBash(t).inKept("bash", "if then"); *ran.ExitCode != want || ran.Shell.Ended {
		t.Errorf("got %+v, code %d", ran, *ran.ExitCode)
	}
}

func TestKeptPOSIXShellUsesOnlyDescriptors6To8(t *testing.T) {
	t.Parallel()
	for _, preset := range []string{"bash", "zsh", "dash"} {
		t.Run(preset, func(t *testing.T) {
			a := newSpeaker(t)
			a.inKept(preset, "exec 3>/dev/null 4>/dev/null 5>/dev/null 9>/dev/null")
			if ran := a.inKept(preset, "true <&6 && echo out >&7 && echo err >&8"); ran.Stdout != "out\n" || ran.Stderr != "err\n" || ran.Shell.Fresh {
				t.Errorf("got %+v", ran)
			}
		})
	}
}

func TestSubshellCarriesOnAfterAnExit(t *testing.T) {
	t.Parallel()
	for preset, subshell := range map[string]bool{"bash": !testenv.OldBash(), "dash": true, "zsh": false, "busybox": false} {
		t.Run(preset, func(t *testing.T) {
			a := newSpeaker(t)
			first := a.inKept(preset, "echo $$; mkfifo gate; sh -c 'cat gate; exit 7' & exit").Stdout
			ran := a.inKept(preset, `echo $$; sh -c 'echo $PPID'; : >gate; wait $!`)
			if !strings.HasPrefix(ran.Stdout, first) || (ran.Stdout != first+first) != subshell || (*ran.ExitCode != 7) != subshell {
				t.Errorf("the shell was %q; got %+v, code %d", first, ran, *ran.ExitCode)
			}
		})
	}
}
