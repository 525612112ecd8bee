//go:build unix

package sshconn

import (
	"bytes"
	"crypto/ed25519"
	"net"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// restrictedAgent starts an agent with a key for any host, and one for a single host.
func restrictedAgent(t *testing.T) (socket string) {
	t.Helper()
	free, names := sshtest.NewKey(t, "ed25519", ""), filepath.Join(t.TempDir(), "names")
	socket = sshtest.Agent(t, free)
	sshtest.Append(t, names, "elsewhere "+free.Public)
	sshtest.AddRestricted(t, socket, sshtest.NewKey(t, "ed25519", ""), names, "elsewhere")
	return socket
}

func unbound(t *testing.T, socket string) agent.ExtendedAgent {
	t.Helper()
	conn, err := dialAgent(t.Context(), socket)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return agent.NewClient(conn)
}

func forwarded(t *testing.T, socket string, b binding) agent.Agent {
	t.Helper()
	b.Forwarding = true
	local, err := openAgent(t.Context(), socket, b)
	must(t, err)
	near, far := net.Pipe()
	t.Cleanup(func() { far.Close() })
	go func() {
		defer near.Close()
		local.relay(near)
	}()
	return agent.NewClient(far)
}

func lists(t *testing.T, a agent.Agent, want int) {
	t.Helper()
	if keys, err := a.List(); err != nil || len(keys) != want {
		t.Errorf("the agent lists %v, %v; want %d keys", keys, err, want)
	}
}

func TestARefusedBindingStillHidesRestrictedKeys(t *testing.T) {
	socket := restrictedAgent(t)
	lists(t, unbound(t, socket), 2)
	unsigned := binding{}.toUnknownHost()
	unsigned.SessionID = []byte("another")
	tooLong := binding{HostKey: make([]byte, 256<<10)} // The agent hangs up on it.
	for _, b := range []binding{{}, unsigned, tooLong} {
		lists(t, forwarded(t, socket, b), 1)
	}
}

func TestAnAgentThatWasLockedIsBoundOnceItIsNot(t *testing.T) {
	socket := restrictedAgent(t)
	own := unbound(t, socket)
	must(t, own.Lock([]byte("x")))
	remote := forwarded(t, socket, binding{}.toUnknownHost())
	lists(t, remote, 0)
	must(t, own.Unlock([]byte("x")))
	lists(t, remote, 1)
}

// hangsUp is an agent that closes a connection at a request that it does not know.
type hangsUp struct {
	agent.ExtendedAgent
	conn net.Conn
}

func (a hangsUp) Extension(string, []byte) ([]byte, error) { return nil, a.conn.Close() }

func TestAnAgentThatKnowsNoBindingsIsUsed(t *testing.T) {
	key := sshtest.NewKey(t, "ed25519", "")
	for _, socket := range []string{
		sshtest.MockAgent(t, key, func(a agent.ExtendedAgent, _ net.Conn) agent.Agent { return a }),
		sshtest.MockAgent(t, key, func(a agent.ExtendedAgent, conn net.Conn) agent.Agent { return hangsUp{a, conn} }),
	} {
		remote := forwarded(t, socket, binding{}.toUnknownHost())
		lists(t, remote, 1)
		lists(t, remote, 1)
		login := keyring{ctx: t.Context(), settings: &sshconfig.Settings{Agent: socket}}
		if login.next() == nil {
			t.Errorf("a login has no key: %q", login.problems)
		}
	}
}

// The installed sshd may lack some of these, such as ML-KEM.
func TestEveryKeyExchangeGivesABindingThatAnAgentTakes(t *testing.T) {
	socket := restrictedAgent(t)
	_, key, _ := ed25519.GenerateKey(nil)
	hostKey, err := ssh.NewSignerFromKey(key)
	must(t, err)
	for _, kex := range append(ssh.SupportedAlgorithms().KeyExchanges, ssh.InsecureAlgorithms().KeyExchanges...) {
		listener := sshtest.Listen(t)
		go func() {
			config := &ssh.ServerConfig{Config: ssh.Config{KeyExchanges: []string{kex}}, NoClientAuth: true}
			config.AddHostKey(hostKey)
			if conn, err := listener.Accept(); err == nil {
				_, _, _, _ = ssh.NewServerConn(conn, config) // It closes with the client.
			}
		}()
		c, err := Dial(t.Context(), &sshconfig.Settings{
			HostName: "127.0.0.1", Port: strconv.Itoa(sshtest.Port(listener)), Network: "tcp",
			ConnectTimeout: time.Minute, KeyExchanges: kex, TrustLocalhost: true,
		}, Dialog{})
		must(t, err)
		c.Close()
		if _, err := unbound(t, socket).Extension("session-bind@openssh.com", ssh.Marshal(c.binding)); err != nil {
			t.Errorf("%s: %v", kex, err)
		}
	}
}

func TestTheKexReplyIsFoundOnlyWhenItIsWhole(t *testing.T) {
	packet := func(payload []byte) []byte {
		return ssh.Marshal(struct{ Body []byte }{append(append([]byte{4}, payload...), "...."...)})
	}
	stream := bytes.Join([][]byte{
		[]byte("A greeting\r\nSSH-2.0-x\r\n"), packet([]byte{20, 1}), packet([]byte{2}),
		packet(ssh.Marshal(kexReply{[]byte("key"), []byte("share"), []byte("signature")})),
	}, nil)
	for n := range len(stream) + 1 {
		if got := findKexReply(stream[:n]); (string(got.Signature) == "signature") != (n == len(stream)) {
			t.Errorf("%d of %d bytes give %q", n, len(stream), got)
		}
	}
	for _, bad := range []string{"\x00\x00\x00\x00\x00\x00", "\x00\x00\x00\x02\xff\x1f", "\xff\xff\xff\xff\x00\x1f"} {
		if got := findKexReply([]byte("SSH-2.0-x\n" + bad)); got.HostKey != nil {
			t.Errorf("%q gives %q", bad, got)
		}
	}
}
