package sshsess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess/internal/sshconn"
)

// A Process is a command on another machine, as package oneshot drives it. It
// never asks for a secret.
type Process struct {
	pool   *Pool
	key    poolKey
	target Target
	shell  Shell
	line   string

	strayGrace *time.Duration // see EndStrays

	pooledChannel
	output       output
	disconnected atomic.Bool   // the connection had ended when stdout did
	sent         atomic.Bool   // Start has succeeded
	ending       atomic.Bool   // End has been called
	refused      bool          // set before copied is closed
	copied       chan struct{} // the channel has no more output

	over    context.Context // done when Wait is to wait no longer; the cause is errEnded, or why End failed
	setOver context.CancelCauseFunc

	mu    sync.Mutex
	notes []string
}

// errEnded says that a command's processes are known to be gone.
var errEnded = errors.New("the command was ended")

// Command returns a process that will hand a line to a shell on the target, over
// one of the owner's connections.
func (p *Pool) Command(owner string, target Target, shell Shell, line string) *Process {
	shell.Clean = false
	over, setOver := context.WithCancelCause(context.Background())
	return &Process{
		pool: p, key: target.key(owner), target: target, shell: shell, line: line,
		copied: make(chan struct{}), over: over, setOver: setOver,
	}
}

// EndStrays makes Wait end what the command leaves behind, as [Process.Kill] does, and not
// wait for it. Call it before Wait.
func (p *Process) EndStrays(grace time.Duration) { p.strayGrace = &grace }

// OutputHeld reports whether the command has exited while its output is still open, and how.
func (p *Process) OutputHeld() (_ spawn.Exit, held bool) {
	if !p.sent.Load() || !p.hasExited() || wake.IsClosed(p.copied) {
		return spawn.Exit{}, false
	}
	return *p.exit, true
}

// Notes returns what the user should know so far, such as that a new host key was
// recorded, or that output was cut off.
func (p *Process) Notes() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.notes)
}

func (p *Process) note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notes = append(p.notes, text)
}

// Start connects if need be, and sends the command. A nil stdin is empty. The
// context bounds only the start.
func (p *Process) Start(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (err error) {
	if err := p.shell.check(p.line); err != nil {
		return err
	}
	defer func() { err = withNotes(err, p.Notes()) }()
	p.pooledChannel, err = p.pool.open(ctx, p.key, p.target, nil, p.note)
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
	p.sent.Store(true)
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
		p.disconnected.Store(wake.IsClosed(p.conn.Done()))
	})
	filter := newStartReportFilter(p.output.to(stderr), nonce, p.setReport)
	_, _ = io.Copy(filter, p.channel.Stderr()) // With nobody to take it, it is dropped.
	_ = filter.Flush()
	_, _ = io.Copy(io.Discard, p.channel.Stderr())
	copies.Wait()
}

// Wait blocks until the command has ended and its output is written. As with ssh, that
// includes the output of its background processes, until they close it or are ended. An
// error means that there is no exit code: see [ErrConnectionLost] and [ErrInvalid].
func (p *Process) Wait() (_ spawn.Exit, err error) {
	defer func() { err = withNotes(err, p.Notes()) }()
	defer p.release()
	defer p.output.stop()
	defer func() { go p.channel.Close() }()
	if p.strayGrace != nil {
		p.endStrays(*p.strayGrace)
	}
	for _, event := range []<-chan struct{}{p.copied, p.exited} {
		select {
		case <-event:
		case <-p.over.Done():
		}
	}
	switch cause := context.Cause(p.over); {
	case errors.Is(cause, errEnded):
		if p.awaitRest(); !p.hasExited() {
			return spawn.Exit{}, sshconn.Errorf(ErrConnectionLost, "the command was ended, but its exit status and last output did not arrive from %s", p.target.Host)
		}
	case cause != nil:
		return spawn.Exit{}, cause
	}

	whole := wake.IsClosed(p.copied)
	switch {
	case whole && p.refused:
		return spawn.Exit{}, refusesCommands(p.target.Host)
	case p.exit == nil:
		return spawn.Exit{}, fmt.Errorf("%w; the command may have run, or still be running", p.lostError())
	case p.disconnected.Load() && wake.IsClosed(p.reported):
		return spawn.Exit{}, fmt.Errorf("%w; the command had ended, but its output may be incomplete", p.lostError())
	case p.disconnected.Load(): // Routers hang up after every command.
		p.note("the connection ended with the command, so its output may be incomplete")
	case !whole:
		p.note("the output was cut off: it had not ended when the command was")
	}
	if wake.IsClosed(p.reported) {
		return *p.exit, p.report.err(p.target.Host, p.shell)
	}
	if p.sentScript() && p.over.Err() == nil {
		p.note(noReportNote(p.target.Host, p.shell))
	}
	return *p.exit, nil
}

// endStrays waits for the command's exit, and ends its other processes. Unlike End, it
// sets no limit on the time that the caller takes to read what they wrote.
func (p *Process) endStrays(grace time.Duration) {
	select {
	case <-p.exited:
	case <-p.over.Done():
	}
	if !p.hasExited() || p.ending.Load() {
		return
	}
	select {
	case <-p.copied:
	case <-time.After(drainRound):
		p.note(fmt.Sprintf("the shell exited with status %d while its output was still open; the processes that it left were told to end", p.exit.Code))
	}
	if err := p.kill(grace); err != nil {
		p.setOver(notEnded(fmt.Sprintf("the shell exited with status %d, and what it started may still be running", p.exit.Code), err, nil))
		return
	}
	p.output.drain(p.over, p.copied, p.roundTrip)
	p.setOver(errEnded)
}

func (p *Process) sentScript() bool {
	noScript, _ := p.shell.sendsNoScript(p.conn)
	return !noScript
}

// awaitRest waits for the exit and the last output of a command that has been ended.
func (p *Process) awaitRest() {
	ctx, cancel := context.WithTimeout(context.Background(), helperTimeout)
	defer cancel()
	select {
	case <-p.exited:
		p.output.drain(ctx, p.copied, p.roundTrip)
	case <-ctx.Done():
	}
}

// End is [Process.Kill], but makes Wait return even if that fails.
func (p *Process) End(grace time.Duration) error {
	p.ending.Store(true)
	err := p.Kill(grace)
	if err != nil {
		p.setOver(err)
	}
	return err
}

// Kill sends SIGTERM to the command and all that it started, kills what is left after
// grace, and returns when they are gone. An error means that they may not be. Wait then
// goes on, and Kill can be called again, even after the connection has been lost. If that
// could help, the error has a method Retry() error, which does so.
func (p *Process) Kill(grace time.Duration) error {
	if errors.Is(context.Cause(p.over), errEnded) {
		return nil
	}
	if exit, held := p.OutputHeld(); held && p.over.Err() == nil {
		p.note(fmt.Sprintf("the command itself had exited with status %d, but its output was still open, as when it leaves "+
			"a process in the background; redirect that one's output to have it run on", exit.Code))
	}
	if err := p.kill(grace); err != nil {
		var retry func() error
		if _, ok := p.leaderReport(); ok {
			retry = func() error { return p.Kill(grace) }
		}
		return notEnded("the command could not be ended, and may still be running", err, retry)
	}
	p.setOver(errEnded)
	return nil
}

func (p *Process) kill(grace time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), reachTimeout, p.noAnswer())
	defer cancel()
	if p.sentScript() {
		select {
		case <-p.reported:
		case <-p.copied:
		case <-time.After(helperTimeout):
		}
	}
	leader, ok := p.leaderReport()
	if !ok {
		return p.killBySignalRequest(grace)
	}
	script := leader.endScript("SIGTERM", grace)
	if wake.IsClosed(p.conn.Done()) || p.over.Err() != nil {
		script = leader.sameProcess() + script
	}
	second, err := p.pool.open(ctx, p.key, p.target, p.conn, p.note)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer second.release()
	return second.runHelper(script, grace+helperTimeout)
}

// killBySignalRequest ends a command that sent no start report, as far as ssh's own
// signal requests can. While its output is open, some process of it is left.
func (p *Process) killBySignalRequest(grace time.Duration) error {
	const killTime = 500 * time.Millisecond
	for _, step := range []struct {
		signal string
		wait   time.Duration
	}{{"SIGTERM", grace}, {"SIGKILL", killTime}} {
		go p.signalRequest(step.signal)
		select {
		case <-p.closed:
			if p.exit == nil {
				return p.lostError()
			}
			return nil
		case <-time.After(step.wait):
		}
	}
	return fmt.Errorf("%s runs no script of ptyctl's, and has not acted on requests to end it", p.target.Host)
}
