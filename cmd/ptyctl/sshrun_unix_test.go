//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestARemoteKeptShellsFolderAndVariablesOutlastItsStartUpFile(t *testing.T) {
	t.Parallel()
	for login, file := range map[string]string{"bash": ".bashrc", "zsh": ".zshenv", "fish": ".config/fish/config.fish", "tcsh": ".cshrc", "dash": ".profile"} {
		t.Run(login, func(t *testing.T) {
			u := newSSHUser(t, sshtest.Options{Shell: testenv.Need(t, login)})
			set, named := "export A=theirs; greet() { echo hello; }", login
			if login == "fish" || login == "tcsh" {
				set, named = "setenv A theirs", "sh"
			}
			sshtest.Append(t, u.server.Home+"/"+file, "cd /usr; "+set)
			sshtest.Append(t, u.dir+"/config.toml", "[presets.db]", `host = "prod"`, `cwd = "/etc"`, `env.A = "preset"`)
			u.expect([]string{"exec", "--shell", "db", "--keep", "db", "echo $PWD $A"}, 0, "/etc preset\n")
			for i, shell := range []string{"", named} {
				kept := []string{"--keep", fmt.Sprint("k", i), "--remote-shell", shell}
				u.expect(onProd(append(kept, "--cwd", "/var", "--env", "A=mine", "echo $PWD $A")...), 0, "/var mine\n")
				if login == "zsh" {
					u.expect(onProd(append(kept, "greet")...), 0, "hello\n")
				}
			}
		})
	}
}

func TestARemoteJobsLastReadHasItsNotes(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{Config: []string{"ForceCommand echo rejected"}})
	job := u.run(onProd("--background", "true")...)
	u.expect([]string{"jobs", "wait", job}, 0, "rejected\n", "--remote-shell none")
	u.expect([]string{"jobs", "output", job}, 0, "", "--remote-shell none")
}

func TestARemoteJobRunsOnUntilAKillArrives(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	link := sshtest.NewLink(t, u.server.Port)
	job := u.run(onProd("--port", fmt.Sprint(link.Port), "--background", "exec sleep 300")...)
	u.run(onProd("--port", fmt.Sprint(link.Port), "--keep", "k", "true")...) // By now the job has started.
	link.Stalled(func() { u.expectError("SSH_CONNECTION_LOST", "may still be running", "jobs", "kill", job) })
	if !runJSON[api.Jobs](u.user, "jobs").Jobs[0].Running {
		t.Error("the job is not listed as running")
	}
	if ran := runJSON[api.Ran](u.user, "jobs", "kill", job); ran.Signal != "SIGTERM" || !ran.Cancelled {
		t.Errorf("the second kill gave %+v", ran)
	}
	if ran := runJSON[api.Ran](u.user, "jobs", "output", job); !ran.Cancelled {
		t.Errorf("a later read gave %+v", ran)
	}
}

func TestALostRemoteJobCanBeKilled(t *testing.T) {
	needStartTimes(t)
	u := newSSHUser(t, sshtest.Options{})
	job := u.run(onProd("--background", "trap 'echo ended >~/trace' TERM; exec >/dev/null 2>&1; sleep 300 & touch ~/up; wait")...)
	u.run(onProd("--keep", "k", "until [ -e ~/up ]; do sleep 0.01; done")...)
	u.server.Drop()
	u.expectError("SSH_CONNECTION_LOST", "still be running", "jobs", "wait", job)
	u.expect([]string{"jobs", "kill", job}, 0, "", "no process of the job is left")
	if trace, _ := os.ReadFile(u.server.Home + "/trace"); string(trace) != "ended\n" {
		t.Errorf("the far side wrote %q", trace)
	}
}

func TestARemoteResultHasItsNotesAndNoFolderUnlessGivenOne(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	if ran := runJSON[api.Ran](u.user, onProd("pwd")...); ran.Stdout != u.server.Home+"\n" || ran.Shell.Cwd != "" || !hasNote(ran, "new host") {
		t.Errorf("got %+v", ran)
	}
}

func hasNote(ran api.Ran, words string) bool {
	return slices.ContainsFunc(ran.Notes, func(note string) bool { return strings.Contains(note, words) })
}

func TestARemoteKeptShellIsBashZshOrSh(t *testing.T) {
	t.Parallel()
	for login, want := range map[string]string{"bash": "bash", "zsh": "zsh", "tcsh": "sh"} {
		t.Run(login, func(t *testing.T) {
			u := newSSHUser(t, sshtest.Options{Shell: testenv.Need(t, login)})
			u.expect(onProd("--keep", "k", "echo ${0##*/}"), 0, want+"\n")
		})
	}
}

func TestARemoteKeptBashHasOnlyExportedVariablesAndAnAbsoluteFolder(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{Shell: testenv.Need(t, "bash")})
	sshtest.Append(t, u.server.Home+"/.bashrc", "export A=1; B=2; greet() { :; }")
	u.expect(onProd("--keep", "k", `echo "$A,$B"; type -t greet`), 1, "1,\n")
	u.expectError("INVALID_ARGS", "absolute", onProd("--keep", "k", "--cwd", "~/a", "true")...)
}

func TestARemoteQuestionWithNoAnswerLeftWaitsForTheTimeout(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	u.expect(onProd("--timeout", "3s", "--answer", "a", "printf 'One: '; read a; printf 'Two: '; read b"), 124, "One: a\nTwo: ", "timed out")
}

func TestARemoteCommandWhoseOutputIsHeldTimesOutWithItsOwnCode(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	stdout, _, _ := u.try(append([]string{"--json"}, onProd("--timeout", "3s", "sleep 300 & exit 3")...)...)
	var ran api.Ran
	if _ = json.Unmarshal([]byte(stdout), &ran); !ran.TimedOut || ran.ExitCode == nil || *ran.ExitCode != 3 || !hasNote(ran, "had exited with status 3") {
		t.Errorf("got %s", stdout)
	}
}

func TestARemoteJobWhoseOutputIsHeldSaysThatItsCommandHasExited(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	const note = "the command itself has exited with status 3"
	job := u.run(onProd("--background", "sleep 300 & exit 3")...)
	u.await("the job has its note", func() bool {
		row := runJSON[api.Jobs](u.user, "jobs").Jobs[0]
		return row.Running && strings.Contains(row.Note, note)
	})
	u.expect([]string{"jobs", "output", job}, 0, "", note, "running")
	if _, notes, _ := u.try("jobs"); !strings.Contains(notes, job+": "+note) {
		t.Errorf("the list says %q", notes)
	}
	if ran := runJSON[api.Ran](u.user, "jobs", "kill", job); ran.ExitCode == nil || *ran.ExitCode != 3 || hasNote(ran, note) {
		t.Errorf("the kill gave %+v", ran)
	}
}

func TestARemoteKeptShellThatDiesEndsWhatItLeftAtOnce(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	kept := func(line string) []string { return onProd("--keep", "k", "--timeout", "1m", line) }
	const held = "exited with status 137 while its output was still open"
	u.expect(kept("sleep 300 & echo last; kill -9 $$"), 137, "last\n", held)

	pid := u.run(kept("sleep 300 & echo $!")...)
	u.expect(kept("kill -9 $$"), 137, "", held)
	u.wantRunning(pid, false)

	pid = u.run(kept("(exec sleep 300 >/dev/null 2>&1 6<&- 7>&- 8>&-) & echo $!")...)
	u.expect(kept("kill -9 $$"), 137, "")
	u.wantRunning(pid, false)
}

func TestClosingAnOwnerLeavesWhatARemoteJobHasRedirected(t *testing.T) {
	u := newSSHUser(t, sshtest.Options{})
	pid := u.run("jobs", "wait", u.run(onProd("--background", "sleep 60 >/dev/null 2>&1 & echo $!")...))
	u.run("close", "--all")
	u.wantRunning(pid, true)
	u.run(onProd("kill " + pid)...)
}
