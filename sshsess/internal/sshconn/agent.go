package sshconn

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/binary"
	"io"
	"net"

	"golang.org/x/crypto/ssh"
)

// A binding tells an agent which host a connection to it is for, so that it can keep
// to the restrictions of ssh-add -h. See PROTOCOL.agent in OpenSSH.
type binding struct {
	HostKey, SessionID, Signature []byte
	Forwarding                    bool
}

// message returns the request for a binding, with the length that goes before it.
func (b binding) message() []byte {
	extension := ssh.Marshal(struct {
		Name     string `sshtype:"27"`
		Contents []byte `ssh:"rest"`
	}{"session-bind@openssh.com", ssh.Marshal(b)})
	return ssh.Marshal(struct{ Body []byte }{extension})
}

func (b binding) toUnknownHost() binding {
	_, key, _ := ed25519.GenerateKey(nil) // None of these fails for such a key.
	signer, _ := ssh.NewSignerFromKey(key)
	b.SessionID = []byte(rand.Text())
	signature, _ := signer.Sign(rand.Reader, b.SessionID)
	b.HostKey, b.Signature = signer.PublicKey().Marshal(), ssh.Marshal(signature)
	return b
}

// An agentConn is a connection to an agent on behalf of one session. It closes with ctx.
type agentConn struct {
	net.Conn
	ctx     context.Context
	socket  string
	binding binding
	settled bool // it is bound, or never can be
}

// openAgent connects to an agent, and binds the connection if the agent allows it.
func openAgent(ctx context.Context, socket string, b binding) (*agentConn, error) {
	a := &agentConn{ctx: ctx, socket: socket, binding: b}
	if err := a.dial(); err != nil {
		return nil, err
	}
	return a, a.bind()
}

func (a *agentConn) dial() error {
	conn, err := dialAgent(a.ctx, a.socket)
	if err == nil {
		a.Conn = conn
		context.AfterFunc(a.ctx, func() { conn.Close() })
	}
	return err
}

// bind sends the binding. An agent may treat an unbound connection as the user's own,
// and it refuses a bad binding just as an old agent refuses any. So one that is refused
// is followed by one to a made-up host, for which no restricted key is. An agent that
// hangs up even on that, as older ones on Windows do, knows no restrictions.
func (a *agentConn) bind() error {
	const success = "\x00\x00\x00\x01\x06"
	for _, b := range []binding{a.binding, a.binding.toUnknownHost()} {
		answer, err := a.call(b.message())
		a.settled = err != nil || string(answer) == success
		if err != nil {
			err = a.dial()
		}
		if err != nil || string(answer) == success {
			return err
		}
	}
	return nil
}

func (a *agentConn) call(request []byte) (answer []byte, err error) {
	if _, err := a.Write(request); err != nil {
		return nil, err
	}
	return readAgentMessage(a)
}

// relay passes requests to the agent and its answers back, until a side closes. A locked
// agent takes no binding, so that is tried before each request until it holds.
func (a *agentConn) relay(remote io.ReadWriter) {
	for {
		request, err := readAgentMessage(remote)
		if err != nil || !a.settled && a.bind() != nil {
			return
		}
		answer, err := a.call(request)
		if err != nil {
			return
		}
		if _, err := remote.Write(answer); err != nil {
			return
		}
	}
}

// forwardAgent connects each channel that the server opens to the agent.
func (c *Conn) forwardAgent(offers <-chan ssh.NewChannel) {
	b := c.binding
	b.Forwarding = true
	for offer := range offers {
		go func() {
			ctx, closeAgent := context.WithCancel(c.link.life)
			defer closeAgent()
			local, err := openAgent(ctx, c.Settings.ForwardAgent, b)
			if err != nil {
				_ = offer.Reject(ssh.ConnectionFailed, "no agent") // It fails only with the connection.
				return
			}
			channel, requests, err := offer.Accept()
			if err != nil {
				return
			}
			defer channel.Close()
			go func() {
				ssh.DiscardRequests(requests)
				closeAgent() // The agent may be waiting for its user.
			}()
			local.relay(channel)
		}()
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
