package sshsess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/sshsess/internal/sshconn"
)

const (
	defaultIdleTimeout = 2 * time.Minute

	// staleAfter is how long a pooled connection may take to open a channel before
	// another is tried, as after a laptop has slept.
	staleAfter = 3 * time.Second
)

var errPoolClosed = errors.New("the pool of ssh connections is closed")

// A Pool keeps a connection for each owner and target, for commands to share, until
// it has been unused for 2 minutes. It opens more only while the server's MaxSessions
// is reached. The zero Pool is ready for use, by any number of goroutines. Close it
// when its commands have ended.
type Pool struct {
	idleTimeout time.Duration // zero means defaultIdleTimeout

	mu     sync.Mutex
	conns  []*pooledConn
	dials  map[poolKey]*pendingDial
	closed bool
}

type poolKey struct{ owner, target string }

// key ignores the parts of the caller's environment that cannot affect a login.
func (t Target) key(owner string) poolKey {
	local := t.local()
	t.LocalEnv = []string{local.Getenv("SSH_AUTH_SOCK"), local.Getenv("HOME"), local.Getenv("USERPROFILE"), local.Getenv("PATH")}
	if t.ConfigFile == "" && len(t.Identities)+len(t.Options) == 0 {
		t.LocalDir = ""
	}
	return poolKey{owner, fmt.Sprintf("%#v", t)}
}

// A pooledConn is a connection in the pool.
type pooledConn struct {
	*sshconn.Conn
	key   poolKey
	users int
	stale bool // it gets no new users
	idle  *time.Timer
}

// A pendingDial is a connection being made, which other callers wait for.
type pendingDial struct {
	done chan struct{}
	err  error // not set if only the dialler's own context ended
}

// A pooledChannel is a channel on a pooled connection.
type pooledChannel struct {
	*program
	release func()
}

// open returns a new channel to a target. Trying another connection is safe here,
// because no command has been sent. first, if still in the pool, is tried first.
func (p *Pool) open(ctx context.Context, key poolKey, target Target, first *sshconn.Conn, note func(string)) (pooledChannel, error) {
	var tried []*pooledConn
	for ctx.Err() == nil {
		conn, dial, mine, err := p.choose(key, first, tried)
		switch {
		case err != nil:
			return pooledChannel{}, err
		case conn != nil:
			if l, ok := p.reuse(ctx, conn); ok {
				return l, nil
			}
			tried = append(tried, conn)
		case mine:
			return p.dial(ctx, key, target, dial, note)
		default:
			select {
			case <-dial.done:
				if dial.err != nil {
					return pooledChannel{}, dial.err
				}
			case <-ctx.Done():
			}
		}
	}
	return pooledChannel{}, sshconn.ContextError(ctx, target.Host)
}

// choose returns a connection to try, or else a dial: one to wait for, or the
// caller's own to make.
func (p *Pool) choose(key poolKey, first *sshconn.Conn, tried []*pooledConn) (conn *pooledConn, _ *pendingDial, mine bool, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil, false, errPoolClosed
	}
	for _, c := range p.conns {
		if c.key == key && !c.stale && !slices.Contains(tried, c) && (conn == nil || c.Conn == first) {
			conn = c
		}
	}
	if conn != nil {
		conn.users++
		return conn, nil, false, nil
	}
	if dial := p.dials[key]; dial != nil {
		return nil, dial, false, nil
	}
	if p.dials == nil {
		p.dials = map[poolKey]*pendingDial{}
	}
	p.dials[key] = &pendingDial{done: make(chan struct{})}
	return nil, p.dials[key], true, nil
}

func (p *Pool) reuse(ctx context.Context, conn *pooledConn) (_ pooledChannel, ok bool) {
	limited, cancel := context.WithTimeout(ctx, min(staleAfter, conn.Settings.ConnectTimeout))
	defer cancel()
	program, err := openProgram(limited, conn.Conn)
	if err != nil {
		_, full := errors.AsType[*ssh.OpenChannelError](err)
		p.release(conn, !full && ctx.Err() == nil)
		return pooledChannel{}, false
	}
	return p.newPooledChannel(conn, program), true
}

func (p *Pool) newPooledChannel(conn *pooledConn, program *program) pooledChannel {
	return pooledChannel{program, sync.OnceFunc(func() { p.release(conn, false) })}
}

// dial takes the first channel before it shares the connection, so that a refusal
// is known to be final.
func (p *Pool) dial(ctx context.Context, key poolKey, target Target, dial *pendingDial, note func(string)) (pooledChannel, error) {
	var program *program
	conn, err := target.dial(ctx, sshconn.Dialog{Note: note})
	if err == nil {
		program, err = openFirstProgram(ctx, conn)
	}

	p.mu.Lock()
	delete(p.dials, key)
	if err == nil && p.closed {
		err = errPoolClosed
	}
	c := &pooledConn{Conn: conn, key: key, users: 1}
	if err == nil {
		p.conns = append(p.conns, c)
	} else if ctx.Err() == nil {
		dial.err = err
	}
	close(dial.done)
	p.mu.Unlock()

	if err != nil {
		if conn != nil {
			conn.Close()
		}
		return pooledChannel{}, err
	}
	return p.newPooledChannel(c, program), nil
}

// release ends one use of a connection. After the last, it starts the idle timer.
func (p *Pool) release(conn *pooledConn, stale bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	conn.stale = conn.stale || stale || wake.IsClosed(conn.Done())
	if conn.users--; conn.users > 0 || !slices.Contains(p.conns, conn) {
		return
	}
	timeout := cmp.Or(p.idleTimeout, defaultIdleTimeout)
	if conn.stale {
		timeout = 0
	}
	if conn.idle != nil {
		conn.idle.Stop()
	}
	conn.idle = time.AfterFunc(timeout, func() { p.drop(func(c *pooledConn) bool { return c == conn && c.users == 0 }) })
}

// drop closes the chosen connections.
func (p *Pool) drop(chosen func(*pooledConn) bool) {
	var dropped []*pooledConn
	p.mu.Lock()
	p.conns = slices.DeleteFunc(p.conns, func(c *pooledConn) bool {
		if !chosen(c) {
			return false
		}
		if dropped = append(dropped, c); c.idle != nil {
			c.idle.Stop()
		}
		return true
	})
	p.mu.Unlock()
	for _, c := range dropped {
		c.Close()
	}
}

// CloseOwner closes an owner's connections. A command that still runs on one is lost.
func (p *Pool) CloseOwner(owner string) {
	p.drop(func(c *pooledConn) bool { return c.key.owner == owner })
}

// Close closes every connection, and refuses new commands.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.drop(func(*pooledConn) bool { return true })
}
