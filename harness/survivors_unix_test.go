//go:build unix

package harness_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
)

// withEngine returns an agent whose podman runs a local sh, and fails to remove it with these words.
func withEngine(t *testing.T, refusal string) agent {
	t.Helper()
	a := newAgent(t)
	a.write("podman", `#!/bin/sh
if [ "$1" = run ]; then
	until [ "$1" = alpine ]; do shift; done
	shift; exec "$@"
fi
[ -e "$HOME/mended" ] && exit
echo '`+refusal+`' >&2; exit 1
`)
	a.Env = append(a.Env, "PATH="+a.Dir+":"+os.Getenv("PATH"))
	t.Cleanup(func() { a.write("mended", "") })
	return a
}

func TestContainerThatCannotBeRemovedIsReported(t *testing.T) {
	t.Parallel()
	type step struct{ operation, input string }
	const box = `{"shell": "podman:alpine", `
	kept, job := step{"exec", box + `"command": "true", "session": "k"}`}, step{"exec", box + `"command": "sleep 300", "run_in_background": true}`}
	session, closeAll := step{"open", `{"preset": "podman:alpine", "name": "box"}`}, step{"close_all", "{}"}
	for name, steps := range map[string][]step{
		"timeout":            {{"exec", box + `"command": "sleep 300", "timeoutMs": 200}`}},
		"kept, timeout":      {kept, {"exec", box + `"command": "sleep 300", "session": "k", "timeoutMs": 200}`}},
		"kept, bare reset":   {kept, {"exec", box + `"session": "k", "session_reset": true}`}},
		"kept, reset":        {kept, {"exec", box + `"command": "true", "session": "k", "session_reset": true}`}},
		"kept, close all":    {kept, closeAll},
		"job, close all":     {job, closeAll},
		"session, close":     {session, {"pty_close", `{"id": "box"}`}},
		"session, close all": {session, closeAll},
	} {
		for refusal, want := range map[string]bool{"the engine is down": true, "Error: No such container: x": false, "removal of container x is already in progress": false} {
			t.Run(name+", "+refusal, func(t *testing.T) {
				a := withEngine(t, refusal)
				for i, step := range steps {
					result, err := a.try(step.operation, step.input)
					ran, _ := result.Value.(api.Ran)
					said, due := fmt.Sprint(err, ran.Notes), want && i == len(steps)-1
					if strings.Contains(said, "container may still be running") != due || strings.Contains(said, refusal) != due || err != nil && !due {
						t.Errorf("%s said %s", step, said)
					}
				}
			})
		}
	}
}

func TestContainerOfAKeptShellThatEndedUnnoticedIsReported(t *testing.T) {
	a := withEngine(t, "the engine is down")
	pid := a.inKept("podman:alpine", "echo $$").Stdout
	a.shell(api.ShellToolInput{Shell: "sh", Command: api.Text("kill -9 " + pid)})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if live, _ := a.host.Usage(); live == 0 {
			break
		}
	}
	for _, want := range []bool{true, false} {
		if ran := a.inKept("podman:alpine", "true"); strings.Contains(fmt.Sprint(ran.Notes), "container may still be running") != want {
			t.Errorf("got %+v", ran)
		}
	}
}
