package sshconn

import (
	"bytes"
	"encoding/binary"
	"net"
	"sync"

	"golang.org/x/crypto/ssh"
)

// maxKexBytes is far more than a server sends before its keys are agreed.
const maxKexBytes = 1 << 20

// A kexTap keeps what a server sends during the first key exchange, which is not
// encrypted. An agent wants the host's signature from it, and the library keeps
// that to itself. The tap only reads along: the library still checks everything.
type kexTap struct {
	net.Conn

	mu       sync.Mutex
	received []byte
	stopped  bool
	reply    kexReply
}

// A kexReply is how a server ends a key exchange. Diffie-Hellman and its elliptic
// and hybrid kinds number it 31, and a group exchange 33.
type kexReply struct {
	HostKey   []byte `sshtype:"31|33"`
	Share     []byte
	Signature []byte // of the session's identifier
}

func (t *kexTap) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.stopped && len(t.received) < maxKexBytes {
		t.received = append(t.received, p[:n]...)
	}
	return n, err
}

// stop is called with the host key that the library has verified. Only the first
// call counts, since later key exchanges do not change the session's identifier.
func (t *kexTap) stop(hostKey ssh.PublicKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped {
		return
	}
	reply := findKexReply(t.received)
	if shown, err := ssh.ParsePublicKey(reply.HostKey); err == nil && sameKey(shown, hostKey) {
		t.reply = reply
	}
	t.stopped, t.received = true, nil
}

// binding returns what binds an agent to the session. If the reply was not found, it
// is one that no agent takes.
func (t *kexTap) binding(sessionID []byte) binding {
	t.mu.Lock()
	defer t.mu.Unlock()
	return binding{HostKey: t.reply.HostKey, SessionID: sessionID, Signature: t.reply.Signature}
}

// findKexReply reads the lines up to the server's version, and then packets as in
// section 6 of RFC 4253. It returns the zero reply if there is none.
func findKexReply(stream []byte) kexReply {
	for line := []byte(nil); len(stream) > 0 && !bytes.HasPrefix(line, []byte("SSH-")); {
		line, stream, _ = bytes.Cut(stream, []byte("\n"))
	}
	const header = 5 // the length of the rest, and then of its padding
	for len(stream) > header {
		end, padding := 4+int64(binary.BigEndian.Uint32(stream)), int64(stream[4])
		if end > int64(len(stream)) || end-padding <= header {
			break
		}
		var reply kexReply
		if ssh.Unmarshal(stream[header:end-padding], &reply) == nil {
			return reply
		}
		stream = stream[end:]
	}
	return kexReply{}
}
