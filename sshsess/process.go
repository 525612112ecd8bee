package sshsess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// A Process is a command on another machine, as package oneshot drives it. It
// never asks for a secret.
type Process struct {
	pool   *Pool
	key    poolKey
	target Target
	shell  Shell
	line   string

	notes []string
	pooledChannel
	output       output
	disconnected atomic.Bool   // the connection had ended when stdout did
	refused      bool          // set before copied is closed
	copied       chan struct{} // the channel has no more output
	givenUp      chan struct{} // End has done what it can
	giveUp       func()
}

// Command returns a process that will hand a line to a shell on the target, over
// one of the owner's connections.
func (p *Pool) Command(owner string, target Target, shell Shell, line string) *Process {
	shell.Clean = false
	givenUp := make(chan struct{})
	return &Process{
		pool: p, key: target.key(owner), target: target, shell: shell, line: line,
		copied: make(chan struct{}), givenUp: givenUp, giveUp: sync.OnceFunc(func() { close(givenUp) }),
	}
}

// Notes returns what the user should know of a Start that has returned, such as
// that a new host key was recorded.
func (p *Process) Notes() []string { return p.notes }

// Start connects if need be, and sends the command. A nil stdin is empty. The
// context bounds only the start.
func (p *Process) Start(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (err error) {
	if err := p.shell.check(p.line); err != nil {
		return err
	}
	defer func() { err = withNotes(err, p.notes) }()
	p.pooledChannel, err = p.pool.open(ctx, p.key, p.target, nil, func(note string) { p.notes = append(p.notes, note) })
	if err != nil {
		return err
	}
	nonce := newNonce()
	command, err := p.shell.commandFor(p.conn, p.line, nonce)
	if err != nil {
		p.channel.Close()
		p.release()
		return err
	}
	go p.run(command, nonce, stdin, stdout, stderr)
	return nil
}

func (p *Process) run(command, nonce string, stdin io.Reader, stdout, stderr io.Writer) {
	defer close(p.copied)
	p.sendAgentAndEnv(p.target.local())
	// After any other error the command may have run, and its output may be here.
	if p.refused = errors.Is(p.start(command), errRefused); p.refused {
		p.channel.Close()
		return
	}
	if stdin == nil {
		stdin = strings.NewReader("")
	}
	go func() {
		_, _ = io.Copy(p.channel, stdin) // A command need not read all its input.
		_ = p.channel.CloseWrite()
	}()

	var copies sync.WaitGroup
	copies.Go(func() {
		if _, err := io.Copy(p.output.to(stdout), p.channel); err != nil {
			// OpenSSH then closes the command's end too, as a pipe would.
			_, _ = p.channel.SendRequest("eow@openssh.com", false, nil)
			_, _ = io.Copy(io.Discard, p.channel)
		}
		p.disconnected.Store(isClosed(p.conn.Done()))
	})
	filter := newStartReportFilter(p.output.to(stderr), nonce, p.setReport)
	_, _ = io.Copy(filter, p.channel.Stderr()) // With nobody to take it, it is dropped.
	_ = filter.Flush()
	_, _ = io.Copy(io.Discard, p.channel.Stderr())
	copies.Wait()
}

// Wait blocks until the command has ended and its output is written. An error
// means that there is no exit code: see [ErrConnectionLost] and [ErrInvalid].
func (p *Process) Wait() (_ spawn.Exit, err error) {
	defer func() { err = withNotes(err, p.notes) }()
	defer p.release()
	defer p.output.stop()
	if !p.await(p.exited) {
		return killedBy("SIGKILL"), nil
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		p.output.drain(p.copied, func() { _ = p.request("keepalive@openssh.com", nil) })
		p.channel.Close()
		<-p.copied
	}()
	whole := p.await(drained)

	switch {
	case whole && p.refused:
		return spawn.Exit{}, refusesCommands(p.target.Host)
	case p.exit == nil:
		return spawn.Exit{}, fmt.Errorf("%w; the command may have run, or still be running", p.lostError())
	case p.disconnected.Load() && isClosed(p.reported): // Routers hang up after every command.
		return spawn.Exit{}, fmt.Errorf("%w; the command had ended, but its output may be incomplete", p.lostError())
	case isClosed(p.reported):
		return *p.exit, p.report.err(p.target.Host, p.shell)
	}
	return *p.exit, nil
}

// await reports false if End gave up first.
func (p *Process) await(event <-chan struct{}) bool {
	select {
	case <-event:
	case <-p.givenUp:
	}
	return isClosed(event)
}

// End sends SIGTERM to the command and all that it started, kills what is left
// after grace, and returns when they are gone. An error means that they may not be.
func (p *Process) End(grace time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), grace+helperTimeout)
	defer cancel()
	err := p.end(ctx, grace)
	go p.channel.Close()
	if err != nil {
		p.giveUp()
		return fmt.Errorf("the command may still be running: %w", err)
	}
	time.AfterFunc(helperTimeout, p.giveUp) // Its exit and the last of its output are on their way.
	return nil
}

func (p *Process) end(ctx context.Context, grace time.Duration) error {
	if noScript, _ := p.shell.sendsNoScript(p.conn); !noScript {
		select {
		case <-p.reported:
		case <-p.copied:
		case <-ctx.Done():
		}
	}
	leader, ok := p.leaderReport()
	switch {
	case isClosed(p.conn.Done()):
		if isClosed(p.exited) && p.exit != nil {
			return nil
		}
		return p.lostError()
	case !ok:
		return p.endBySignalRequest(grace)
	}
	second, err := p.pool.open(ctx, p.key, p.target, p.conn, func(string) {})
	if err != nil {
		return err
	}
	defer second.release()
	return second.runHelper(ctx, leader.endScript("SIGTERM", grace))
}

// endBySignalRequest ends a command that sent no start report, as far as ssh's own
// signal requests can.
func (p *Process) endBySignalRequest(grace time.Duration) error {
	const killTime = 500 * time.Millisecond
	for _, step := range []struct {
		signal string
		wait   time.Duration
	}{{"SIGTERM", grace}, {"SIGKILL", killTime}} {
		go p.signalRequest(step.signal)
		select {
		case <-p.exited:
			return nil
		case <-time.After(step.wait):
		}
	}
	return fmt.Errorf("%s ignores requests to end it", p.target.Host)
}
