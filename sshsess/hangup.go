package sshsess

import (
	"context"
	"errors"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/wake"
)

// Hangup sends SIGHUP to every process of the remote session, kills those that
// outlast grace, and disconnects. A server that runs no scripts is left to hang up on
// them itself. An error means that they may still be running. If another try
// could help, the error has a method Retry() error, which makes a new connection.
func (t *Terminal) Hangup(grace time.Duration) error {
	defer func() { <-t.ended }()
	defer t.cancel()
	p := t.running()
	if p == nil {
		return nil
	}
	defer p.conn.Close()
	if err := t.endSession(p, grace); err != nil {
		return t.notEnded(p, grace, err)
	}
	t.hungUp.Store(true)
	select {
	case <-t.ended: // with the last of its output
	case <-time.After(drainRound):
	}
	return nil
}

func (t *Terminal) notEnded(p *program, grace time.Duration, cause error) error {
	text := "the session has ended here, but its processes may still be running on " + t.target.Host
	leader, ok := p.leaderReport()
	if !ok {
		return notEnded(text, cause, nil)
	}
	return notEnded(text, cause, func() error {
		if err := t.endLostSession(leader, grace); err != nil {
			return t.notEnded(p, grace, err)
		}
		return nil
	})
}

func (t *Terminal) endLostSession(leader startReport, grace time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), reachTimeout)
	defer cancel()
	helper, err := t.logInAgain(ctx)
	if err != nil {
		return err
	}
	defer helper.conn.Close()
	return helper.runHelper(leader.sameProcess()+leader.endScript("SIGHUP", grace), grace+helperTimeout)
}

func (t *Terminal) endSession(p *program, grace time.Duration) error {
	leader, ok := p.leaderReport()
	if !ok {
		return t.closeChannel(p)
	}
	if wake.IsClosed(p.conn.Done()) { // A session hangs up as soon as it is lost, which is no reason to log in again.
		return p.lostError()
	}
	script, timeout := leader.endScript("SIGHUP", grace), grace+helperTimeout
	err := t.runHelper(p, script, timeout)
	if _, full := errors.AsType[*ssh.OpenChannelError](err); full && t.closeChannel(p) == nil { // which makes room
		return t.runHelper(p, script, timeout)
	}
	return err
}

// closeChannel has the server hang up on the shell. OpenSSH confirms that once the shell has ended.
func (t *Terminal) closeChannel(p *program) error {
	if p.hasExited() && wake.IsClosed(p.closed) {
		return nil
	}
	ctx, cancel := context.WithTimeout(t.life, helperTimeout)
	defer cancel()
	if err := p.roundTrip(ctx); err != nil && !p.hasExited() {
		return err
	}
	t.hungUp.Store(true)
	go p.channel.Close()
	select {
	case <-p.closed:
		return nil
	case <-ctx.Done():
		t.hungUp.Store(false)
		return errors.New("its shell has not ended at the hangup")
	}
}
