//go:build unix

package sshconn

import (
	"bytes"
	"crypto/ed25519"
	"net"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// restrictedAgent starts an agent with a key for any host, and one for a single host.
func restrictedAgent(t *testing.T) (connect func() net.Conn) {
	t.Helper()
	free, names := sshtest.NewKey(t, "ed25519", ""), filepath.Join(t.TempDir(), "names")
	socket := sshtest.Agent(t, free)
	sshtest.Append(t, names, "elsewhere "+free.Public)
	sshtest.AddRestricted(t, socket, sshtest.NewKey(t, "ed25519", ""), names, "elsewhere")
	return func() net.Conn {
		conn, err := dialAgent(t.Context(), socket)
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
}

func forwarded(t *testing.T, local net.Conn, b binding) agent.Agent {
	t.Helper()
	near, far := net.Pipe()
	t.Cleanup(func() { far.Close() })
	go func() {
		defer near.Close()
		relayAgent(near, local, b)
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
	connect := restrictedAgent(t)
	lists(t, agent.NewClient(connect()), 2)
	unsigned := binding{}.toUnknownHost()
	unsigned.SessionID = []byte("another")
	for _, b := range []binding{{}, unsigned} {
		lists(t, forwarded(t, connect(), b), 1)
	}
}

func TestAnAgentThatWasLockedIsBoundOnceItIsNot(t *testing.T) {
	connect := restrictedAgent(t)
	own := agent.NewClient(connect())
	must(t, own.Lock([]byte("x")))
	remote := forwarded(t, connect(), binding{}.toUnknownHost())
	lists(t, remote, 0)
	must(t, own.Unlock([]byte("x")))
	lists(t, remote, 1)
}

func TestAnAgentThatKnowsNoBindingsIsForwarded(t *testing.T) {
	old := agent.NewKeyring()
	_, key, _ := ed25519.GenerateKey(nil)
	must(t, old.Add(agent.AddedKey{PrivateKey: key}))
	near, far := net.Pipe()
	defer near.Close()
	go func() { _ = agent.ServeAgent(old, far) }()
	lists(t, forwarded(t, near, binding{}.toUnknownHost()), 1)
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
