package main

import (
	"context"
	"encoding/json"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// An agent is an MCP client, with a ptyctl mcp of its own.
type agent struct {
	*sdk.ClientSession
	t      testing.TB
	server *exec.Cmd
}

func (u user) agent(flags ...string) agent {
	u.t.Helper()
	return u.agentNamed("test", flags...)
}

func (u user) agentNamed(name string, flags ...string) agent {
	u.t.Helper()
	server := u.command(append([]string{"mcp"}, flags...)...)
	client := sdk.NewClient(&sdk.Implementation{Name: name}, nil)
	session, err := client.Connect(u.t.Context(), &sdk.CommandTransport{Command: server}, nil)
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { session.Close() })
	return agent{session, u.t, server}
}

func (a agent) try(ctx context.Context, tool, input string) (string, error) {
	result, err := a.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(input)})
	if err != nil {
		return "", err
	}
	return result.Content[0].(*sdk.TextContent).Text, nil
}

// call returns a tool's text, which must contain want.
func (a agent) call(tool, input, want string) string {
	a.t.Helper()
	text, err := a.try(a.t.Context(), tool, input)
	if err != nil || !strings.Contains(text, want) {
		a.t.Fatalf("%s %s = %q, %v; want %q", tool, input, text, err, want)
	}
	return text
}

func TestAgentsSessionIsInAPersonsListUntilItDisconnects(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	a := u.agent()
	if u.daemon().Running {
		t.Error("a daemon was started before any call")
	}
	shell := "sh"
	if runtime.GOOS == "windows" {
		shell = "cmd"
	}
	a.call("shell", `{"shell": "`+shell+`", "command": "echo one&& exit 3"}`, "\n[exit code: 3]")
	a.call("shell_open", `{"preset": "`+shell+`", "name": "work"}`, "[session pty-")
	a.call("pty_send", `{"id": "work", "data": "echo two", "until": "two"}`, "two")
	if all := u.run("list", "--all"); !strings.Contains(all, "work") || !strings.Contains(all, "mcp-") {
		t.Errorf("list --all = %q", all)
	}
	if err := a.Close(); err != nil {
		t.Error(err)
	}
	if left := u.daemon().Sessions; left != 0 {
		t.Errorf("%d sessions are left", left)
	}
}

func TestEntriesChooseTheTools(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var names []string
	for tool, err := range u.agent("--entries", "terminal, shell").Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	if got, want := strings.Join(names, " "), "job_kill job_output shell shell_open shell_surfaces"; got != want {
		t.Errorf("tools = %s, want %s", got, want)
	}
	if stdout, stderr, status := u.try("mcp", "--entries", "tty"); stdout != "" || status != statusFailed || !strings.Contains(stderr, "pty, terminal") {
		t.Errorf("an unknown entry gave %q, %q, status %d", stdout, stderr, status)
	}
}
