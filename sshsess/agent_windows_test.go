package sshsess_test

import (
	"crypto/rand"
	"testing"

	"github.com/Microsoft/go-winio"
	"golang.org/x/crypto/ssh/agent"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/internal/wine"
)

func TestAnAgentOnANamedPipeLogsIn(t *testing.T) {
	r, key := withMock(t, "Router")
	keys := agent.NewKeyring()
	equal(t, keys.Add(agent.AddedKey{PrivateKey: key}), nil)
	pipe := `\\.\pipe\ptyctl-test-agent-` + rand.Text()
	listener, err := winio.ListenPipe(pipe, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if wine.Running() { // It gives the first client an instance that nobody serves.
		if conn, err := winio.DialPipe(pipe, nil); err == nil {
			conn.Close()
		}
	}
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_ = agent.ServeAgent(keys, conn)
		}
	}()
	r.target.Options[0] = "IdentityAgent=" + pipe
	equal(t, r.run("true").exit.Code, 7)
}

func TestTheDefaultAgentIsOpenSSHsPipe(t *testing.T) {
	r := newClient(t)
	r.setenv("PATH=")
	r.target.ConfigFile = ""
	settings, err := sshconfig.Resolve(t.Context(), sshconfig.Request(r.target))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, settings.Agent, `\\.\pipe\openssh-ssh-agent`)
}
