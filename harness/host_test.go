package harness_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// TestMain keeps the examples, which mount with no settings, from the user's config.
func TestMain(m *testing.M) {
	os.Setenv("PTYCTL_HOME", filepath.Join(os.TempDir(), "ptyctl-"+rand.Text()))
	m.Run()
}

// An agent calls tools as a model would.
type agent struct {
	t    *testing.T
	host *harness.Host
	harness.Caller
}

func newAgent(t *testing.T) agent {
	t.Helper()
	dir := t.TempDir()
	a := agent{t, new(harness.Host), harness.Caller{Owner: "agent", Env: testenv.Env(dir), Dir: dir}}
	t.Cleanup(func() {
		if err := a.host.Close(); err != nil {
			t.Error(err)
		}
	})
	return a
}

func (a agent) try(operation, input string) (harness.Result, error) {
	return a.host.Call(a.t.Context(), harness.Request{Caller: a.Caller, Operation: operation, Input: json.RawMessage(input)})
}

// call makes a call that must succeed, and returns its text.
func (a agent) call(operation, input string) string {
	a.t.Helper()
	result, err := a.try(operation, input)
	if err != nil {
		a.t.Fatalf("%s %s: %v", operation, input, err)
	}
	return result.Text
}

func (a agent) wantRefusal(operation, input, code, text string) {
	a.t.Helper()
	_, err := a.try(operation, input)
	if failed, ok := errors.AsType[*harness.Error](err); !ok || failed.Code != code || !strings.Contains(failed.Message, text) {
		a.t.Errorf("%s %s: error = %#v, want %s with %q", operation, input, err, code, text)
	}
}

func (a agent) write(name, content string) {
	a.t.Helper()
	if err := os.WriteFile(filepath.Join(a.Dir, name), []byte(content), 0o700); err != nil {
		a.t.Fatal(err)
	}
}

func TestInputsAreStrict(t *testing.T) {
	a := newAgent(t)
	for _, test := range [][3]string{
		{"pty_send", `{"id": "x", "text": "ls"}`, `unknown field "text"; the fields are: id, until, timeoutMs, data`},
		{"pty_send", `{"id": "x", "timeoutMs": "5s"}`, "timeoutMs must be a whole number, not string"},
		{"pty_send", `{"id": "x", "timeoutMs": -1}`, "negative"},
		{"pty_send", `{"id": "x", "data": {"a": 1}}`, "data must be a string"},
		{"pty_send", `{"id": "x", "until": "("}`, "missing closing ): `(`"},
		{"pty_send", `{"data": "ls"}`, "id is missing"},
		{"pty_open", `{"env": {"A=B": "c"}}`, "name of a variable"},
		{"pty_list", `[]`, "the input must be an object"},
		{"pty_list", `{} {}`, "not valid JSON"},
		{"pty_fly", `{}`, "unknown operation"},

		// What is for people is out of a model's reach.
		{"pty_list", `{"all": true}`, "unknown field"},
		{"pty_open", `{"record": "x.cast"}`, "unknown field"},
		{"pty_wait", `{"id": "x", "noWait": true}`, "unknown field"},
	} {
		a.wantRefusal(test[0], test[1], "INVALID_ARGS", test[2])
	}
}

func TestWrongTypeIsBlamedOnTheFieldOrItsValues(t *testing.T) {
	a := newAgent(t)
	a.wantRefusal("pty_open", `{"env": {"PORT": 80}}`, "INVALID_ARGS", "each value in env must be a string")
	a.wantRefusal("pty_send", `{"keys": [1]}`, "INVALID_ARGS", "each value in keys must be a string")
	a.wantRefusal("pty_send", `{"keys": "C-c"}`, "INVALID_ARGS", "keys must be an array")
}

func TestToolsAreThoseOfTheirEntryAndAreDescribed(t *testing.T) {
	a := newAgent(t)
	for entry, prefix := range map[harness.Entry]string{harness.PTY: "pty_", harness.Terminal: "shell_"} {
		tools := a.mount(nil, entry)
		if len(tools) == 0 {
			t.Errorf("%s has no tools", entry)
		}
		for _, tool := range tools {
			if !strings.HasPrefix(tool.Name, prefix) || tool.Description == "" {
				t.Errorf("%s has the tool %+v", entry, tool)
			}
		}
	}
	if tools := a.mount(nil, ""); len(tools) != 0 {
		t.Errorf("operations that are no tools were mounted: %v", tools)
	}
}
