//go:build unix

package harness_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// withHost returns an agent whose user's ssh config has a host "prod".
func withHost(t *testing.T) (agent, *sshtest.Server) {
	t.Helper()
	t.Parallel()
	server, client := sshtest.Start(t, sshtest.Options{}), sshtest.NewClient(t)
	client.Add(t, "prod", server)
	a := newAgent(t)
	a.Env = append(a.Env, "HOME="+client.Home)
	return a, server
}

func TestTheSSHEntryIsEnoughToDriveASession(t *testing.T) {
	a, _ := withHost(t)
	var names []string
	for _, tool := range a.host.Mount(harness.Settings{Env: a.Env}, harness.SSH) {
		names = append(names, tool.Name)
	}
	if want := []string{"ssh_start", "ssh_send", "ssh_tail", "ssh_close"}; !slices.Equal(names, want) {
		t.Errorf("the tools are %q", names)
	}
	started := a.call("ssh_start", `{"host": "prod", "name": "p", "jump": " ", "shell": "`+testenv.Need(t, "bash")+`"}`)
	if !strings.Contains(started, "new host") {
		t.Errorf("ssh_start = %q", started)
	}
	a.want("ssh_send", `{"id": "p", "data": "echo $GIT_PAGER; false"}`, "cat\n[exit code: 1]")
	if again := a.call("ssh_tail", `{"id": "p", "grep": "^cat"}`); !strings.HasPrefix(again, "cat\n") {
		t.Errorf("ssh_tail = %q", again)
	}
	a.want("ssh_close", `{"id": "p"}`, "[closed]")
}

func TestAModelCanGiveAHostToItsShellTools(t *testing.T) {
	a, server := withHost(t)
	a.call("shell_open", `{"preset": "ssh:prod", "name": "p"}`)
	if got := a.call("pty_send", `{"id": "p", "data": "echo $HOME"}`); !strings.HasPrefix(got, server.Home+"\n") {
		t.Errorf("the session is in %q", got)
	}
	a.want("shell", `{"shell": "ssh:prod", "command": "echo $AI_AGENT"}`, "ptyctl\n[exit code: 0]")
}

func TestAModelCanOpenAServerThatTakesNoVariables(t *testing.T) {
	a, _ := withHost(t)
	a.call("ssh_start", `{"host": "prod", "shell": "none"}`)
	a.wantRefusal("ssh_start", `{"host": "prod", "shell": "none", "env": {"A": "1"}}`, "INVALID_ARGS", "variables")
}

func TestSSHStartRunsNothingOnThisMachine(t *testing.T) {
	a, _ := withHost(t)
	a.wantRefusal("ssh_start", `{"host": "prod", "options": [" proxycommand true"]}`, "INVALID_ARGS", "ProxyCommand")
	a.wantRefusal("ssh_start", `{"host": "prod", "options": ["LocalCommand=true"]}`, "INVALID_ARGS", "LocalCommand")
	a.wantRefusal("ssh_start", `{"host": "-oProxyCommand=true"}`, "INVALID_ARGS", "looks like an option")
}

func TestAnOwnersCommandsShareAConnectionUntilItIsDisposedOf(t *testing.T) {
	a, server := withHost(t)
	const command = `{"shell": "ssh:prod", "command": "echo hi"}`
	a.call("shell", command)
	a.want("shell", command, "hi\n[exit code: 0]")
	if err := a.host.CloseOwner(a.Owner); err != nil {
		t.Fatal(err)
	}
	a.call("shell", command)
	if accepted, _ := server.Connections(); accepted != 2 {
		t.Errorf("%d connections were made", accepted)
	}
}

func TestASessionsCommandRunsOnADefaultShellThatIsRemote(t *testing.T) {
	a, server := withHost(t)
	sshtest.Append(t, a.Dir+"/config.toml", `default_shell = "ssh:prod"`)
	opened := a.call("pty_open", `{"command": "echo in $HOME; exit 3", "name": "p"}`)
	if got := opened + a.call("pty_wait", `{"id": "p"}`); !strings.Contains(got, "in "+server.Home) || !strings.Contains(got, "[exit code: 3]") {
		t.Errorf("got %q", got)
	}
}
