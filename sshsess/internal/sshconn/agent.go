package sshconn

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/binary"
	"io"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// A binding tells an agent which host a connection to it is for, so that it can keep
// to the restrictions of ssh-add -h. See PROTOCOL.agent in OpenSSH.
type binding struct {
	HostKey, SessionID, Signature []byte
	Forwarding                    bool
}

// bind reports whether the agent took a binding. An agent treats an unbound connection
// as the user's own, and refuses a bad binding just as an old agent refuses any. So one
// that is refused is followed by one to a made-up host, for which no restricted key is.
func (b binding) bind(a agent.ExtendedAgent) bool {
	send := func(b binding) bool {
		_, err := a.Extension("session-bind@openssh.com", ssh.Marshal(b))
		return err == nil
	}
	return send(b) || send(b.toUnknownHost())
}

func (b binding) toUnknownHost() binding {
	_, key, _ := ed25519.GenerateKey(nil) // None of these fails for such a key.
	signer, _ := ssh.NewSignerFromKey(key)
	b.SessionID = []byte(rand.Text())
	signature, _ := signer.Sign(rand.Reader, b.SessionID)
	b.HostKey, b.Signature = signer.PublicKey().Marshal(), ssh.Marshal(signature)
	return b
}

// forwardAgent connects each channel that the server opens to the agent.
func (c *Conn) forwardAgent(offers <-chan ssh.NewChannel) {
	for offer := range offers {
		go func() {
			local, err := dialAgent(c.link.life, c.Settings.ForwardAgent)
			if err != nil {
				_ = offer.Reject(ssh.ConnectionFailed, "no agent") // It fails only with the connection.
				return
			}
			defer local.Close()
			channel, requests, err := offer.Accept()
			if err != nil {
				return
			}
			defer channel.Close()
			go func() {
				ssh.DiscardRequests(requests)
				local.Close() // The agent may be waiting for its user.
			}()
			relayAgent(channel, local, c.binding)
		}()
	}
}

// relayAgent passes requests to an agent and its answers back, until a side closes. A
// locked agent takes no binding, so that is tried before each request until it holds.
func relayAgent(remote, local io.ReadWriter, b binding) {
	b.Forwarding = true
	client := agent.NewClient(struct{ io.ReadWriter }{local}) // Given a Closer, it would read ahead.
	for bound := false; ; {
		request, err := readAgentMessage(remote)
		if err != nil {
			return
		}
		bound = bound || b.bind(client)
		if _, err := local.Write(request); err != nil {
			return
		}
		answer, err := readAgentMessage(local)
		if err != nil {
			return
		}
		if _, err := remote.Write(answer); err != nil {
			return
		}
	}
}

// readAgentMessage returns one message, with the length that goes before it.
func readAgentMessage(r io.Reader) ([]byte, error) {
	const maxLength = 256 << 10 // as in OpenSSH
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(header[:])
	if length > maxLength {
		return nil, io.ErrShortBuffer
	}
	body := make([]byte, length)
	_, err := io.ReadFull(r, body)
	return append(header[:], body...), err
}
