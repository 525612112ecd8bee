package harness_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/presets"
)

func everyEntry() []harness.Entry {
	return []harness.Entry{harness.PTY, harness.Terminal, harness.Shell, harness.SSH, harness.WSL}
}

// mount returns tools by name, as they are described on the agent's machine.
func (a agent) mount(configure func(*presets.Config), entries ...harness.Entry) map[string]harness.Tool {
	tools := map[string]harness.Tool{}
	for _, tool := range a.host.Mount(harness.Settings{Env: a.Env, Configure: configure}, entries...) {
		tools[tool.Name] = tool
	}
	return tools
}

func TestSchemasAreJSONSchemaAndMatchTheInputs(t *testing.T) {
	a := newAgent(t)
	schemas := map[string]*jsonschema.Resolved{}
	for name, tool := range a.mount(nil, everyEntry()...) {
		var schema jsonschema.Schema
		err := json.Unmarshal(tool.InputSchema, &schema)
		if err == nil {
			schemas[name], err = schema.Resolve(nil)
		}
		if err != nil || schema.Type != "object" || schema.Properties == nil || tool.Description == "" {
			t.Errorf("%s: %s, %v", name, tool.InputSchema, err)
		}
	}
	for _, test := range []struct {
		tool, input string
		valid       bool
	}{
		{"pty_send", `{"id": "x", "data": "ls", "submit": false, "keys": ["Up"], "timeoutMs": 5}`, true},
		{"pty_send", `{"data": "ls"}`, false},
		{"pty_send", `{"id": "x", "keys": "Up"}`, false},
		{"pty_tail", `{"id": "x", "since": 0.5}`, false},
		{"pty_open", `{"env": {"A": "b"}}`, true},
		{"pty_open", `{"env": {"A": 1}}`, false},
		{"win_write", `{"path": "x"}`, false},
		{"win_run", `{"command": "x", "shell": "bash"}`, false},
	} {
		var input any
		if err := json.Unmarshal([]byte(test.input), &input); err != nil {
			t.Fatal(err)
		}
		if err := schemas[test.tool].Validate(input); (err == nil) != test.valid {
			t.Errorf("%s %s: %v", test.tool, test.input, err)
		}
	}
}

func TestToolListStaysWithinItsTokens(t *testing.T) {
	const bytesPerToken = 4.2 // o200k_base and cl100k_base take 4.3 and 4.4 of this text
	sandboxed := func(config *presets.Config) { config.Sandbox = "workspace-write" }
	for tokens, entries := range map[float64][]harness.Entry{
		2600: {harness.PTY, harness.Terminal, harness.Shell, harness.SSH},
		3000: everyEntry(),
	} {
		size := 0
		for _, tool := range newAgent(t).mount(sandboxed, entries...) {
			size += len(`{"name":"","description":"","inputSchema":},`) + len(tool.Name) + len(tool.Description) + len(tool.InputSchema)
		}
		if float64(size) > tokens*bytesPerToken {
			t.Errorf("%v take %d bytes", entries, size)
		}
	}
}

func TestDescriptionsNameTheUsersShellAndItsSyntax(t *testing.T) {
	a := newAgent(t)
	for shell, want := range map[string]string{
		"zsh": "POSIX syntax", "fish": "fish syntax", "cmd": "%NAME%", "pwsh": "$env:NAME", "powershell": "no &&",
		"msys2:mingw64": "C:/dir", "wsl:Debian": `C:\ is /mnt/c`, "work": "PowerShell syntax",
	} {
		got := a.mount(func(config *presets.Config) {
			config.DefaultShell, config.Presets = shell, map[string]presets.Custom{"work": {Base: "pwsh"}}
		}, harness.Shell)["shell"].Description
		if !strings.Contains(got, want) || strings.Contains(got, "pty_open") {
			t.Errorf("with %s, and no pty entry: %s", shell, got)
		}
	}
}

func TestSettingsHideWhatTheyForbid(t *testing.T) {
	a := newAgent(t)
	strict := a.mount(func(config *presets.Config) { config.AllowShellChoice, config.AllowBackground = false, false }, harness.Shell)["shell"]
	free := a.mount(nil, harness.Shell)["shell"]
	for field, input := range map[string]string{
		"shell": `{"command": "1", "shell": "python"}`, "run_in_background": `{"command": "exit", "run_in_background": true}`,
	} {
		offers := func(tool harness.Tool) bool { return strings.Contains(string(tool.InputSchema), `"`+field+`":`) }
		if _, err := strict.Call(t.Context(), a.Caller, json.RawMessage(input)); offers(strict) || !offers(free) || err == nil || !strings.Contains(err.Error(), "is off") {
			t.Errorf("%s: offered = %v, elsewhere = %v, error = %v", field, offers(strict), offers(free), err)
		}
	}
}

func TestOnlyToolsThatChangeNothingAreReadOnly(t *testing.T) {
	var names []string
	for name, tool := range newAgent(t).mount(nil, everyEntry()...) {
		if tool.ReadOnly {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	const want = "job_output pty_history pty_list pty_screen pty_tail shell_surfaces ssh_tail win_drives win_ls win_path win_read"
	if got := strings.Join(names, " "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestToolThatAModelMadeUpIsAnError(t *testing.T) {
	a := newAgent(t)
	if _, err := a.mount(nil, harness.PTY)["pty_read"].Call(t.Context(), a.Caller, nil); err == nil || !strings.Contains(err.Error(), "no such tool") {
		t.Errorf("error = %v", err)
	}
}

func TestRenamedToolDoesWhatItDid(t *testing.T) {
	a := newAgent(t)
	tool := a.mount(nil, harness.PTY)["pty_list"]
	tool.Name = "terminal_" + tool.Name
	if result, err := tool.Call(t.Context(), a.Caller, nil); err != nil || result.Text != "[no sessions]" {
		t.Errorf("got %q, %v", result.Text, err)
	}
}
