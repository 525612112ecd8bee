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

	"github.com/ptyctl/ptyctl/sshsess/internal/sshconn"
)

const (
	defaultIdleTimeout = 2 * time.Minute

	// staleAfter is how long a kept connection may take to open a channel before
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
	kept   []*kept
	dials  map[poolKey]*dialing
	closed bool
}

type poolKey struct{ owner, target string }

// key leaves out what of the caller's environment has no say in a login.
func (t Target) key(owner string) poolKey {
	local := t.local()
	t.LocalEnv = []string{local.Getenv("SSH_AUTH_SOCK"), local.Getenv("HOME"), local.Getenv("USERPROFILE"), local.Getenv("PATH")}
	if t.ConfigFile == "" && len(t.Identities)+len(t.Options) == 0 {
		t.LocalDir = ""
	}
	return poolKey{owner, fmt.Sprintf("%#v", t)}
}

// A kept is a connection in the pool.
type kept struct {
	*sshconn.Conn
	key   poolKey
	users int
	stale bool // it gets no new users
	idle  *time.Timer
}

// A dialing is a connection on its way, which others wait for.
type dialing struct {
	done chan struct{}
	err  error // set if it would be theirs too
}

// A lease is a channel on a kept connection.
type lease struct {
	*program
	release func()
}

// open returns a new channel to a target. Trying another connection is safe here,
// because no command has been sent. first, if still kept, is tried first.
func (p *Pool) open(ctx context.Context, key poolKey, target Target, first *sshconn.Conn, note func(string)) (lease, error) {
	var tried []*kept
	for ctx.Err() == nil {
		conn, dial, mine, err := p.choose(key, first, tried)
		switch {
		case err != nil:
			return lease{}, err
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
					return lease{}, dial.err
				}
			case <-ctx.Done():
			}
		}
	}
	return lease{}, sshconn.GaveUp(ctx, target.Host)
}

// choose returns a connection to try, or else a dial: one to wait for, or the
// caller's own to make.
func (p *Pool) choose(key poolKey, first *sshconn.Conn, tried []*kept) (conn *kept, _ *dialing, mine bool, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil, false, errPoolClosed
	}
	for _, k := range p.kept {
		if k.key == key && !k.stale && !slices.Contains(tried, k) && (conn == nil || k.Conn == first) {
			conn = k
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
		p.dials = map[poolKey]*dialing{}
	}
	p.dials[key] = &dialing{done: make(chan struct{})}
	return nil, p.dials[key], true, nil
}

func (p *Pool) reuse(ctx context.Context, conn *kept) (_ lease, ok bool) {
	limited, cancel := context.WithTimeout(ctx, min(staleAfter, conn.Settings.ConnectTimeout))
	defer cancel()
	program, err := openProgram(limited, conn.Conn)
	if err != nil {
		_, full := errors.AsType[*ssh.OpenChannelError](err)
		p.release(conn, !full && ctx.Err() == nil)
		return lease{}, false
	}
	return p.lease(conn, program), true
}

func (p *Pool) lease(conn *kept, program *program) lease {
	return lease{program, sync.OnceFunc(func() { p.release(conn, false) })}
}

// dial takes the first channel before it shares the connection, so that a refusal
// is known to be final.
func (p *Pool) dial(ctx context.Context, key poolKey, target Target, dial *dialing, note func(string)) (lease, error) {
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
	k := &kept{Conn: conn, key: key, users: 1}
	if err == nil {
		p.kept = append(p.kept, k)
	} else if ctx.Err() == nil {
		dial.err = err
	}
	close(dial.done)
	p.mu.Unlock()

	if err != nil {
		if conn != nil {
			conn.Close()
		}
		return lease{}, err
	}
	return p.lease(k, program), nil
}

// release counts a user out, and after the last sets the time of the connection's end.
func (p *Pool) release(conn *kept, stale bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	conn.stale = conn.stale || stale || isClosed(conn.Done())
	if conn.users--; conn.users > 0 || !slices.Contains(p.kept, conn) {
		return
	}
	timeout := cmp.Or(p.idleTimeout, defaultIdleTimeout)
	if conn.stale {
		timeout = 0
	}
	if conn.idle != nil {
		conn.idle.Stop()
	}
	conn.idle = time.AfterFunc(timeout, func() { p.drop(func(k *kept) bool { return k == conn && k.users == 0 }) })
}

// drop closes the chosen connections.
func (p *Pool) drop(chosen func(*kept) bool) {
	var dropped []*kept
	p.mu.Lock()
	p.kept = slices.DeleteFunc(p.kept, func(k *kept) bool {
		if !chosen(k) {
			return false
		}
		if dropped = append(dropped, k); k.idle != nil {
			k.idle.Stop()
		}
		return true
	})
	p.mu.Unlock()
	for _, k := range dropped {
		k.Close()
	}
}

// CloseOwner closes an owner's connections. A command that still runs on one is lost.
func (p *Pool) CloseOwner(owner string) {
	p.drop(func(k *kept) bool { return k.key.owner == owner })
}

// Close closes every connection, and refuses new commands.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.drop(func(*kept) bool { return true })
}
