package sshsess

import (
	"bytes"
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

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess/internal/sshconn"
)

// queuedChunks is how much output may wait for Read.
const queuedChunks = 32

// A Terminal is a shell on another machine, as package ptycore drives it. Until
// the shell runs, the Terminal itself handles the login: it asks for passwords in
// its output, and takes the answers from its input.
type Terminal struct {
	target Target
	shell  Shell
	line   string // empty for an interactive shell
	nonce  string

	life     context.Context // done when the connection is to end
	cancel   context.CancelFunc
	ready    chan struct{} // Open may return
	setReady func()        // closes ready
	ended    chan struct{} // exit is set
	exit     spawn.Exit
	failure  error       // of the start; set with exit
	hungUp   atomic.Bool // Hangup is known to have ended the shell

	output  chan []byte
	unread  []byte
	keys    chan []byte
	resized chan struct{}

	mu       sync.Mutex
	written  int64
	size     spawn.Size
	notes    []string
	question *question     // being asked
	program  *program      // once it runs
	changed  chan struct{} // closed when one of those two is set
	skipLF   bool          // an answer has just ended in CR
}

// Open connects to a target and starts a shell there. It returns when that runs,
// or as soon as the server wants a secret. A failure after that ends the terminal,
// with the reason "connect-failed". The context bounds only the call.
func Open(ctx context.Context, target Target, shell Shell, size spawn.Size) (*Terminal, error) {
	shell.Login = false
	return open(ctx, target, shell, "", size)
}

// OpenCommand is like [Open], but hands the shell a line, and the terminal ends
// with that. Like a [Process] it never asks for a secret, and keeps notes and the
// server's banner out of the output.
func OpenCommand(ctx context.Context, target Target, shell Shell, line string, size spawn.Size) (*Terminal, error) {
	shell.Clean = false
	return open(ctx, target, shell, cmp.Or(line, " "), size)
}

func open(ctx context.Context, target Target, shell Shell, line string, size spawn.Size) (*Terminal, error) {
	if err := shell.check(line); err != nil {
		return nil, err
	}
	t := &Terminal{
		target: target, shell: shell, line: line, size: size, nonce: newNonce(),
		ready: make(chan struct{}), ended: make(chan struct{}), changed: make(chan struct{}),
		output: make(chan []byte, queuedChunks), keys: make(chan []byte), resized: make(chan struct{}, 1),
	}
	t.life, t.cancel = context.WithCancel(context.Background())
	t.setReady = sync.OnceFunc(func() { close(t.ready) })
	go t.run()

	select {
	case <-t.ready:
	case <-t.ended:
	case <-ctx.Done():
	}
	if wake.IsClosed(t.ready) {
		return t, nil
	}
	t.cancel()
	_, _ = io.Copy(io.Discard, t) // It ends with the connection.
	if ctx.Err() != nil {
		return nil, withNotes(sshconn.ContextError(ctx, target.Host), t.Notes())
	}
	return nil, withNotes(t.failure, t.Notes())
}

// Notes returns what the user should know so far, such as that a new host key was
// recorded. After [Open], each note is in the output too.
func (t *Terminal) Notes() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.notes)
}

// Nonce returns the secret in the remote shell's marks, or "" for a command, which
// has none. It is for package ptycore.
func (t *Terminal) Nonce() string {
	if t.line != "" {
		return ""
	}
	return t.nonce
}

// Sight reports whether the terminal is connecting or asking for a secret, and how
// many bytes it had output by then. Once the shell runs, both are zero. It is for
// package ptycore.
func (t *Terminal) Sight() (_ turn.TTYState, output int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.program != nil:
		return turn.TTYState{}, 0
	case t.question != nil:
		return turn.TTYState{Discipline: turn.Hidden, Wait: turn.Reading}, t.written
	}
	return turn.TTYState{Discipline: turn.Hidden, Wait: turn.Busy}, t.written
}

// Read returns the output, and io.EOF after the last of it.
func (t *Terminal) Read(p []byte) (int, error) {
	for len(t.unread) == 0 {
		var open bool
		if t.unread, open = <-t.output; !open {
			return 0, io.EOF
		}
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// emit queues output.
func (t *Terminal) emit(p []byte) (int, error) {
	t.mu.Lock()
	t.written += int64(len(p))
	t.mu.Unlock()
	if len(t.output) == cap(t.output) {
		t.setReady() // Nobody reads until Open has returned.
	}
	t.output <- bytes.Clone(p)
	return len(p), nil
}

// print adds ptyctl's own text to the output, in the encoding that the rest has.
func (t *Terminal) print(text string) {
	_, _ = t.emit([]byte(t.shell.encode(strings.ReplaceAll(text, "\n", "\r\n"))))
}

// WriteContext types p. It blocks while the terminal connects, or the far side
// takes no more.
func (t *Terminal) WriteContext(ctx context.Context, p []byte) (n int, _ error) {
	const chunkSize = 16 << 10
	for n < len(p) {
		t.mu.Lock()
		taken := t.editAnswer(p[n:])
		running, changed := t.program != nil, t.changed
		t.mu.Unlock()
		if n += taken; taken > 0 {
			continue
		}
		var keys chan []byte
		if running {
			keys = t.keys
		}
		chunk := bytes.Clone(p[n:min(n+chunkSize, len(p))])
		select {
		case keys <- chunk:
			n += len(chunk)
		case <-changed:
		case <-t.ended:
			return n, io.ErrClosedPipe
		case <-ctx.Done():
			return n, ctx.Err()
		}
	}
	return n, nil
}

// Resize tells the far side the new size, without waiting for the network.
func (t *Terminal) Resize(size spawn.Size) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.size = size
	wake.Notify(t.resized)
	return nil
}

// Signal sends a signal, named like "SIGINT", to the foreground. INT, QUIT and TSTP
// are typed as their control characters. An error means that it may not have arrived.
func (t *Terminal) Signal(name string) error {
	if signalNumber(name) == 0 {
		return fmt.Errorf("%w over ssh", errors.ErrUnsupported)
	}
	p := t.running()
	if p == nil { // Nothing runs yet, so a signal can only abort the login.
		if slices.Contains([]string{"SIGHUP", "SIGINT", "SIGQUIT", "SIGKILL", "SIGTERM"}, name) {
			t.cancel()
		}
		return nil
	}
	var err error
	if key, ok := map[string]string{"SIGINT": "\x03", "SIGQUIT": "\x1c", "SIGTSTP": "\x1a"}[name]; ok {
		err = t.deliverKey(p, key)
	} else if leader, ok := p.leaderReport(); ok {
		err = t.runHelper(p, leader.signalScript(name), helperTimeout)
	} else {
		return fmt.Errorf("%w: %s runs no script of ptyctl's, so only INT, QUIT and TSTP reach it", errors.ErrUnsupported, t.target.Host)
	}
	if err != nil && !p.hasExited() {
		return fmt.Errorf("%s is not known to have arrived: %w", name, err)
	}
	return nil
}

// deliverKey types a key, and returns when the server has it.
func (t *Terminal) deliverKey(p *program, key string) error {
	ctx, cancel := context.WithTimeout(t.life, helperTimeout)
	defer cancel()
	for _, keys := range [][]byte{[]byte(key), nil} { // The second is taken once the first is written.
		select {
		case t.keys <- keys:
		case <-p.closed:
			return p.lostError()
		case <-ctx.Done():
			return fmt.Errorf("%s takes no input", t.target.Host)
		}
	}
	return p.roundTrip(ctx)
}

// runHelper runs a helper script beside the shell. If the shell's connection gives no
// channel, as with MaxSessions 1, it logs in again, without asking for any secret.
func (t *Terminal) runHelper(p *program, script string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(t.life, reachTimeout)
	defer cancel()
	soon, cancelSoon := context.WithTimeoutCause(ctx, staleAfter, p.noAnswer())
	defer cancelSoon()
	second, firstErr := openProgram(soon, p.conn)
	if firstErr == nil {
		return second.runHelper(script, timeout)
	}
	second, err := t.logInAgain(ctx)
	if err != nil {
		return fmt.Errorf("no second channel (%w), and no second connection (%s)", firstErr, err.Error())
	}
	defer second.conn.Close()
	return second.runHelper(script, timeout)
}

// logInAgain returns a channel on a new connection, which the caller must close.
func (t *Terminal) logInAgain(ctx context.Context) (*program, error) {
	conn, err := t.target.dial(ctx, sshconn.Dialog{Note: t.note})
	if err != nil {
		return nil, err
	}
	p, err := openFirstProgram(ctx, conn)
	if err != nil {
		conn.Close()
	}
	return p, err
}

func (t *Terminal) running() *program {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.program
}

// Wait blocks until the shell has ended or is lost, and says which.
func (t *Terminal) Wait() spawn.Exit {
	<-t.ended
	return t.exit
}
