package sshconn

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/internal/wake"
)

// A Conn is a connection on which the user is logged in.
type Conn struct {
	Settings *sshconfig.Settings

	client  *ssh.Client
	link    *link
	binding binding
}

// Done returns a channel that is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.link.life.Done() }

// Err says why the connection has ended, or is nil.
func (c *Conn) Err() error {
	if c.link.life.Err() == nil {
		return nil
	}
	c.Close()
	return c.link.explain(context.Cause(c.link.life))
}

// Close ends the connection, its jumps and its ProxyCommand.
func (c *Conn) Close() { c.link.Close() }

// ServerIs reports whether the server names this product as its software.
func (c *Conn) ServerIs(product string) bool {
	return strings.Contains(string(c.client.ServerVersion()), product)
}

// Open opens a session channel. The error is an [*ssh.OpenChannelError] if the
// server refuses, as it does past its MaxSessions.
func (c *Conn) Open(ctx context.Context) (ssh.Channel, <-chan *ssh.Request, error) {
	type result struct {
		channel  ssh.Channel
		requests <-chan *ssh.Request
		err      error
	}
	opened := make(chan result)
	go func() {
		channel, requests, err := c.client.OpenChannel("session", nil)
		select {
		case opened <- result{channel, requests, err}:
		case <-ctx.Done():
			if err == nil {
				channel.Close()
				ssh.DiscardRequests(requests)
			}
		}
	}()
	select {
	case r := <-opened:
		return r.channel, r.requests, r.err
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
}

// keepAlive ends the connection when count probes in a row have met with
// silence. Any byte is a sign of life, since an answer may queue behind output.
func (c *Conn) keepAlive(interval time.Duration, count int) {
	probes := make(chan struct{}, 1)
	defer close(probes)
	go func() {
		for range probes {
			_, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) // A refusal is an answer too.
		}
	}()
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for misses := 0; misses < max(1, count); {
		c.link.received.Store(false)
		wake.Notify(probes) // It is dropped if the last one is still out.
		select {
		case <-ticker.C:
		case <-c.Done():
			return
		}
		if misses++; c.link.received.Load() {
			misses = 0
		}
	}
	c.link.fail(fmt.Errorf("no answer for %v", time.Duration(max(1, count))*interval))
}
