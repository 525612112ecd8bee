//go:build unix

package main

import (
	"fmt"
	"os"
	"runtime"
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
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells when a process started")
	}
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
