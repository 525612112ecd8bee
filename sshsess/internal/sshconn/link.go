package sshconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

// A link carries a connection's bytes: over TCP, through a jump host, or through
// a ProxyCommand. It knows whether it has been heard from, and why it ended.
type link struct {
	net.Conn
	via      *Conn
	received atomic.Bool

	life      context.Context
	end       context.CancelCauseFunc
	closeOnce sync.Once
}

func openLink(ctx context.Context, s *sshconfig.Settings, via *Conn) (_ *link, err error) {
	l := &link{via: via}
	switch {
	case via != nil:
		l.Conn, err = via.client.DialContext(ctx, "tcp", s.Address())
		if err != nil {
			err = fmt.Errorf("%s does not pass the connection on: %w", s.Via.Alias, err)
		}
	case s.ProxyCommand != "":
		l.Conn, err = startProxy(s)
	default:
		l.Conn, err = dialTCP(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	l.life, l.end = context.WithCancelCause(context.Background())
	return l, nil
}

func dialTCP(ctx context.Context, s *sshconfig.Settings) (net.Conn, error) {
	var dialer net.Dialer
	if !s.TCPKeepAlive {
		dialer.KeepAlive = -1
	}
	if s.BindAddress != "" {
		addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip"+s.Network[len("tcp"):], s.BindAddress)
		if err != nil {
			return nil, fmt.Errorf("BindAddress: %w", err)
		}
		dialer.LocalAddr = net.TCPAddrFromAddrPort(netip.AddrPortFrom(addrs[0].Unmap(), 0))
	}
	conn, err := dialer.DialContext(ctx, s.Network, s.Address())
	if err != nil {
		return nil, err
	}
	return withQuickAcks(conn.(*net.TCPConn)), nil
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	l.received.Store(true)
	if err != nil {
		l.end(err)
	}
	return n, err
}

func (l *link) Close() error {
	l.fail(net.ErrClosed)
	return nil
}

// fail closes the link and the jumps before it, and returns when they are closed.
// Those go first, since closing a channel waits for a peer that may be gone.
func (l *link) fail(cause error) {
	l.end(cause)
	l.closeOnce.Do(func() {
		if l.via != nil {
			l.via.Close()
		}
		_ = l.Conn.Close() // The connection has failed already.
	})
}

// explain rewords the error of a closed link, and adds what its ProxyCommand printed.
func (l *link) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the other side closed the connection")
	}
	if proxy, ok := l.Conn.(*proxy); ok && proxy.lastStderr() != "" {
		return errors.New(err.Error() + "; its ProxyCommand says: " + proxy.lastStderr())
	}
	return err
}
