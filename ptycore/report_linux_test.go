package ptycore

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/hosts"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/spawn"
)

// reporter listens for keys all the while, as a coding agent does.
const reporter = `
import os, select, sys, tty
tty.setraw(0)
def report(state): os.write(1, f"\x1b]7501;state={state}\x07".encode())
def until(end, got=b""):
    while not got.endswith(end): got += os.read(0, 1)
    return got
os.write(1, b"\x1b]7501;?\x1b\\")
assert until(b"\\") == b"\x1b]7501;?:states=idle,working,done,blocked,error:kinds=permission,question,auth\x1b\\"
os.write(1, b"> "); report("idle:app=test")
for state in sys.argv[1:]:
    until(b"\r")
    select.select([0], [], [], 0.2); report("working:progress=40")
    report("done:id=subtask")
    select.select([0], [], [], 0.3); report(state); os.write(1, b"\r\nshown")
until(b"\r")
`

func TestAProgramsReportsAreBelieved(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "python3")
	d := drive(t, cleanShell(t, "bash"))
	writeFile(t, filepath.Join(d.identity.dir, "agent.py"), reporter)
	if got := d.send("python3 agent.py blocked:kind=permission:msg=5bqU55So77yf blocked:kind=auth error:msg=G1sySg").Status; got.Program.App != "test" {
		t.Fatalf("got %+v", got)
	}
	for _, want := range []string{`input 应用？ blocked (permission): "应用？"`, "secret shown blocked (auth)", "input shown error"} {
		reply := d.send("go")
		if got := fmt.Sprint(reply.Status.Kind, " ", reply.Status.Prompt, " ", reply.Status.Program); got != want || reply.Status.Certain == (reply.Status.Kind == Secret) || reply.Output != "\nshown" {
			t.Fatalf("got %s, %+v with output %s; want %s", got, reply.Status, brief(reply.Output), want)
		}
	}
	if got := d.keys("Enter").Status; got.Kind != Prompt || got.Program.State != "error" {
		t.Errorf("got %+v", got)
	}
	if got := d.send("true").Status; got.Program != nil {
		t.Errorf("the next command has %v", got.Program)
	}
}

func TestAnImitatedReportOutranksNothingThatIsKnown(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.run(`say() { printf '\e]7501;state=%s\a' $1; }`, "", 0)
	if got := d.send("say working; (exit 3)").Status; got.Kind != Prompt || got.Program != nil {
		t.Errorf("got %+v", got)
	}
	d.run("say blocked; sleep 0.5; echo end", "end\n", 0)
	d.is(d.send("say working; read -sp 'PIN: '"), Secret)
	d.is(d.send("1"), Prompt)
	d.is(d.send("say working; say clear; read"), Input)
	d.is(d.send("1"), Prompt)
	d.is(d.send("say working:msg="+strings.Repeat("QUJD", 1024)+"; read"), Input)
	d.is(d.send("1"), Prompt)
	if got := d.send("say working; exit 3").Status; got.Kind != Exited || got.Program != nil {
		t.Errorf("got %+v", got)
	}
}

// scriptedModel answers as Anthropic's API does, after a pause that is longer than a report
// is awaited. Asked to make a file, it calls for a command that needs permission.
func scriptedModel(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages, Tools []json.RawMessage }
	_ = json.NewDecoder(r.Body).Decode(&request)
	last := fmt.Sprintf("%s", request.Messages[max(0, len(request.Messages)-2):])
	answer := hosts.Answer{ID: len(request.Messages), Text: "The answer is 42."}
	if len(request.Tools) > 0 && strings.Contains(last, `make\na file`) && !strings.Contains(last, "tool_result") {
		answer.Tool, answer.Input = "Bash", `{"command":"touch made"}`
	}
	time.Sleep(1500 * time.Millisecond)
	hosts.WriteAnthropic(w, answer)
}

func TestClaudeCodeHasTheTurnUntilItHasAnsweredOrAsks(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	claude := testenv.Need(t, "claude")
	if !hosts.Isolated(t) {
		return
	}
	model := httptest.NewServer(http.HandlerFunc(scriptedModel))
	defer model.Close()

	home, dir := t.TempDir(), t.TempDir()
	writeFile(t, filepath.Join(home, ".claude.json"), `{"hasCompletedOnboarding": true, "projects": {"`+dir+`": {"hasTrustDialogAccepted": true}}}`)
	d := drive(t, Options{Spec: spawn.Spec{
		Executable: claude, Args: []string{"--permission-mode", "default"}, Dir: dir,
		Env: append(testenv.Env(home), "ANTHROPIC_AUTH_TOKEN=mock", "ANTHROPIC_BASE_URL="+model.URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"),
	}})
	want := func(reply Reply, state, shown string) {
		t.Helper()
		// It is a guess for as long as the kernel shows Claude Code at work, as it may be after it has reported.
		for began := time.Now(); !reply.Status.Certain && time.Since(began) < patience; {
			next := d.wait(WaitOptions{})
			reply.Status, reply.Output = next.Status, reply.Output+next.Output
		}
		if got := reply.Status; got.Kind != Input || !got.Certain || got.Program == nil || got.Program.State != state || !strings.Contains(reply.Output, shown) {
			t.Fatalf("got %+v with output\n%s\nwant %s and %q", got, reply.Output, state, shown)
		}
	}
	want(d.wait(WaitOptions{}), "idle", "")
	want(d.send("what is it"), "done", "The answer is 42.")
	want(d.send("make\na file"), "blocked", "touch made")
	for d.Info().Status.Program.State == "blocked" { // It ignores keys that come at once.
		d.keys("Enter")
	}
	if _, err := os.Stat(filepath.Join(dir, "made")); err != nil {
		t.Error(err)
	}
}
