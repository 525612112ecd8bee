// Package sshconn connects and logs in to a host as OpenSSH would with the same
// settings, and keeps watch over the connection.
package sshconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/internal/wake"
)

// answerTimeout is how long a server may take over an answer, which may involve a
// second factor on a phone.
const answerTimeout = 2 * time.Minute

// A Dialog is how a connection talks with its user.
type Dialog struct {
	// Note reports something that ptyctl did or will not do, in one line.
	Note func(text string)

	// Show, if set, shows what the server says to those who log in.
	Show func(text string)

	// Ask, if set, asks for a secret, and gives up when ctx is done.
	Ask func(ctx context.Context, question string) (string, error)
}

func (d Dialog) show(text string) {
	if d.Show != nil && text != "" {
		d.Show(strings.TrimSuffix(printable(text), "\n") + "\n")
	}
}

// Dial connects to a host, through its jumps. The context bounds only that.
func Dial(ctx context.Context, s *sshconfig.Settings, dialog Dialog) (*Conn, error) {
	for _, note := range s.Notes {
		dialog.Note(note)
	}
	c, err := dial(ctx, s, dialog)
	if err != nil {
		return nil, err
	}
	if s.AliveInterval > 0 { // Its probes pass through every jump, so they need none of their own.
		go c.keepAlive(s.AliveInterval, s.AliveCount)
	}
	if s.ForwardAgent != "" {
		go c.forwardAgent(c.client.HandleChannelOpen("auth-agent@openssh.com"))
	}
	return c, nil
}

func dial(ctx context.Context, s *sshconfig.Settings, dialog Dialog) (c *Conn, err error) {
	var via *Conn
	if s.Via != nil {
		if via, err = dial(ctx, s.Via, dialog); err != nil {
			return nil, fmt.Errorf("on the way to %s: %w", s.Alias, err)
		}
	}
	for attempt := 1; ; attempt++ {
		var reached bool
		if c, reached, err = connect(ctx, s, via, dialog); reached || attempt >= s.Attempts || !wake.Sleep(ctx, time.Second) {
			break
		}
	}
	if err != nil && via != nil {
		via.Close()
	}
	return c, err
}

// connect makes one attempt, and reports whether it got as far as a link.
func connect(caller context.Context, s *sshconfig.Settings, via *Conn, dialog Dialog) (_ *Conn, reached bool, err error) {
	ctx, cancel := context.WithCancelCause(caller)
	defer cancel(nil)
	deadline := time.AfterFunc(s.ConnectTimeout, func() {
		cancel(fmt.Errorf("no answer within %v; if it needs longer, raise ConnectTimeout", s.ConnectTimeout))
	})
	defer deadline.Stop()

	link, err := openLink(ctx, s, via)
	if err != nil {
		return nil, false, unreachable(caller, s, cmp.Or(context.Cause(ctx), err))
	}
	keep := context.AfterFunc(ctx, func() { link.fail(context.Cause(ctx)) })
	if ask := dialog.Ask; ask != nil {
		dialog.Ask = func(_ context.Context, question string) (string, error) {
			deadline.Stop()
			defer deadline.Reset(max(answerTimeout, s.ConnectTimeout))
			return ask(link.life, printable(question))
		}
	}
	c, err := handshake(link, s, dialog, func() func() {
		deadline.Reset(max(answerTimeout, s.ConnectTimeout))
		return func() { deadline.Reset(s.ConnectTimeout) }
	})
	if err == nil && !keep() {
		err = context.Cause(ctx)
	}
	if err == nil {
		go func() { link.fail(c.client.Wait()) }()
		return c, true, nil
	}
	link.fail(err)
	if known, ok := errors.AsType[*failure](err); ok && caller.Err() == nil {
		return nil, true, known
	}
	return nil, true, unreachable(caller, s, link.explain(cmp.Or(context.Cause(ctx), err)))
}

func unreachable(caller context.Context, s *sshconfig.Settings, err error) error {
	if caller.Err() != nil {
		return ContextError(caller, s.Alias)
	}
	if netErr, ok := errors.AsType[*net.OpError](err); ok {
		err = netErr.Err // It would repeat the address.
	}
	return Errorf(ErrUnreachable, "cannot reach %s (%s port %s): %v", s.Alias, s.HostName, s.Port, err)
}

func handshake(link *link, s *sshconfig.Settings, dialog Dialog, awaitUser func() (done func())) (*Conn, error) {
	offer, err := algorithms(s)
	if err != nil {
		return nil, err
	}
	hostKeys := newHostKeyChecker(link.life, s, dialog)
	tap := &kexTap{Conn: link}
	login := newLogin(link.life, s, dialog)
	login.keys.awaitUser = awaitUser
	defer login.keys.close()
	conn, channels, requests, err := ssh.NewClientConn(tap, s.Address(), &ssh.ClientConfig{
		Config:            ssh.Config{Ciphers: offer.Ciphers, KeyExchanges: offer.KeyExchanges, MACs: offer.MACs},
		User:              s.User,
		HostKeyAlgorithms: hostKeys.prefer(offer.HostKeys),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			tap.stop(key)
			return hostKeys.check(key)
		},
		BannerCallback: func(banner string) error { dialog.show(banner); return nil },
		AuthCallback: func(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
			login.keys.binding = tap.binding(state.Metadata.SessionID())
			return login.next(state)
		},
	})
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return nil, noCommonAlgorithm(s, mismatch)
	}
	if err != nil {
		return nil, login.explain(err)
	}
	return &Conn{Settings: s, client: ssh.NewClient(conn, channels, requests), link: link, binding: tap.binding(conn.SessionID())}, nil
}
