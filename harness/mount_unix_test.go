//go:build unix

package harness_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/presets"
)

func TestToolsOfferOnlyWhatIsInstalled(t *testing.T) {
	a := newAgent(t)
	a.Env = append(a.Env, "PATH="+a.Dir, "SHELL=/bin/sh")
	offered := func() (xonsh, ssh bool) {
		tools := a.mount(nil)
		_, ssh = tools["ssh_start"]
		return strings.Contains(string(tools["shell"].InputSchema), "xonsh"), ssh
	}
	if xonsh, ssh := offered(); xonsh || ssh {
		t.Errorf("on a bare machine: xonsh = %v, ssh = %v", xonsh, ssh)
	}
	a.write("xonsh", "")
	a.write("ssh", "")
	if xonsh, ssh := offered(); !xonsh || !ssh {
		t.Errorf("once installed: xonsh = %v, ssh = %v", xonsh, ssh)
	}
	a.write("config.toml", "sandbox = 'read-only'\n")
	if _, ssh := offered(); ssh {
		t.Error("ssh is offered in a sandbox, which refuses it")
	}
}

func TestEachMountKeepsItsOwnSettings(t *testing.T) {
	a := withShell(t)
	small := a.mount(func(config *presets.Config) { config.MaxOutputBytes = 500 }, harness.PTY)
	usual := a.mount(nil, harness.PTY)
	input := json.RawMessage(`{"id": "sh", "data": "seq 1000"}`)
	short, shortErr := small["pty_send"].Call(t.Context(), a.Caller, input)
	long, longErr := usual["pty_send"].Call(t.Context(), a.Caller, input)
	if len(short.Text) > 700 || !strings.Contains(long.Text, "\n500\n") {
		t.Errorf("got %d and %d bytes: %v, %v", len(short.Text), len(long.Text), shortErr, longErr)
	}
	if _, err := small["pty_screen"].Call(t.Context(), a.Caller, json.RawMessage(`{"id": "sh", "format": "svg"}`)); err == nil {
		t.Error("a screen went past the bound")
	}
}

func TestSSHToolsPointToTheirOwnTail(t *testing.T) {
	a := withShell(t)
	a.write("config.toml", "max_output_bytes = 500\n")
	text := a.call("ssh_send", `{"id": "sh", "data": "echo pty_tail; seq 1000"}`)
	if !strings.HasPrefix(text, "pty_tail\n") || !strings.Contains(text, "with ssh_tail since=") {
		t.Errorf("ssh_send = %q", text)
	}
}

func TestHostHearsWhenSessionsAndJobsEnd(t *testing.T) {
	t.Parallel()
	a, endings := newAgent(t), make(chan harness.Ending, 3)
	a.Env = append(a.Env, "SHELL=/bin/sh")
	a.host.OnEnd = func(e harness.Ending) { endings <- e }

	a.call("shell", `{"command": "true"}`)
	a.call("pty_open", `{"command": "exit 3", "name": "brief"}`)
	if e := <-endings; e.Owner != a.Owner || e.Text != "[session "+e.SessionID+" (brief)]\n[session ended: exit]\n[exit code: 3]" {
		t.Errorf("a session ended with %+v", e)
	}
	a.call("shell", `{"command": "echo built; exit 4", "run_in_background": true}`)
	e := <-endings
	if e.Owner != a.Owner || e.Text != "[job "+e.JobID+" ended]\n[exit code: 4]" {
		t.Errorf("a job ended with %+v", e)
	}
	a.want("job_output", `{"id": "`+e.JobID+`"}`, "built\n[exit code: 4]")

	a.call("shell", `{"command": "exec sleep 300", "timeoutMs": 50, "promote_on_timeout": true}`)
	if err := a.host.CloseOwner(a.Owner); err != nil {
		t.Fatal(err)
	}
	if e := <-endings; !strings.Contains(e.Text, "killed by signal") {
		t.Errorf("a disposed job ended with %+v", e)
	}
}

func TestSeparateModuleEmbedsTheEntries(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	goTool, dir := testenv.Need(t, "go"), t.TempDir()
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	for name, source := range map[string]string{"main.go": "testdata/embedder/main.go", "go.mod": "../go.mod", "go.sum": "../go.sum"} {
		content, err := os.ReadFile(source)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	run := func(env []string, args ...string) string {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, env
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v\n%s", args, err, output)
		}
		return string(output)
	}
	ours, offline := strings.TrimSuffix(module, "/"), append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	run(offline, goTool, "mod", "edit", "-module=example.com/embedder", "-require="+ours+"@v0.0.0", "-replace="+ours+"="+checkout)
	run(offline, goTool, "build", "-buildvcs=false", "-o", "embedder")

	home := t.TempDir()
	if got := run(testenv.Env(home), "./embedder"); got != "42\n[exit code: 0]\n" {
		t.Errorf("it printed %q", got)
	}
	if left, _ := os.ReadDir(home); len(left) > 0 {
		t.Errorf("it left %v in the home folder, as a daemon would", left)
	}
	if linked := run(offline, goTool, "version", "-m", "embedder"); strings.Contains(linked, "modelcontextprotocol") {
		t.Errorf("the harness links the MCP SDK:\n%s", linked)
	}
}
