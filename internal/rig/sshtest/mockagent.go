package sshtest

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// MockAgent starts an agent that holds a key and knows no extensions, and returns its
// socket. Each connection is served by what wrap makes of it.
func MockAgent(t testing.TB, key Key, wrap func(agent.ExtendedAgent, net.Conn) agent.Agent) string {
	t.Helper()
	data, _ := os.ReadFile(key.File) // If it is missing, parsing fails.
	private, err := ssh.ParseRawPrivateKey(data)
	keys := agent.NewKeyring().(agent.ExtendedAgent)
	if err == nil {
		err = keys.Add(agent.AddedKey{PrivateKey: private})
	}
	if err != nil {
		t.Fatal(err)
	}
	socket := filepath.Join(shortTempDir(t), "socket")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_ = agent.ServeAgent(wrap(keys, conn), conn) // It ends with an error when the client leaves.
			}()
		}
	}()
	return socket
}
