package sshsess

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess/internal/sshconn"
)

// If no start report comes this long after the start, or after the first output, the server
// is taken to run a forced command. If the shell was only slow, its marks still count.
const (
	reportTimeout            = 5 * time.Second
	reportTimeoutAfterOutput = time.Second
)

// The values of [spawn.Exit.Reason] for a Terminal.
const (
	reasonConnectFailed  = "connect-failed"
	reasonConnectionLost = "connection-lost"
)

// errNoScripts says that the server turned ptyctl's command down, and ran nothing.
var errNoScripts = errors.New("the server runs no scripts")

// newNonce is short, because some editors count it into a prompt's width.
func newNonce() string { return rand.Text()[:10] }

// run connects, starts the shell, and waits for its end.
func (t *Terminal) run() {
	defer close(t.output)
	defer close(t.ended)
	started, err := t.connect()
	if err != nil {
		t.failure, t.exit.Reason = err, reasonConnectFailed
		t.print("ptyctl: " + err.Error() + "\n")
		return
	}
	<-started.copied
	<-started.exited
	t.exit = t.exitOf(started.program)
}

func (t *Terminal) exitOf(p *program) spawn.Exit {
	if wake.IsClosed(p.reported) && p.report.problem != "" { // It came too late for Open.
		t.print(fmt.Sprintln("ptyctl:", p.report.err(t.target.Host, t.shell)))
		return spawn.Exit{Reason: reasonConnectFailed}
	}
	switch {
	case p.exit != nil:
		return *p.exit
	case t.hungUp.Load():
		return killedBy("SIGHUP")
	}
	t.print("\nptyctl: " + p.lostError().Error() + "\n")
	return spawn.Exit{Reason: reasonConnectionLost}
}

// connect leaves the connection open until the terminal's life ends, since Hangup
// needs it even after the shell has exited.
func (t *Terminal) connect() (*startedShell, error) {
	dialog, start := sshconn.Dialog{Note: t.printNote, Show: t.print, Ask: t.ask}, t.startShell
	if t.line != "" {
		dialog, start = sshconn.Dialog{Note: t.note}, t.startLine
	}
	conn, err := t.target.dial(t.life, dialog)
	if err != nil {
		return nil, err
	}
	if conn.ServerIs("Windows") && t.shell.charset() != nil {
		conn.Close()
		return nil, sshconfig.Invalid("%s runs Windows, whose terminals always speak UTF-8; use the encoding utf-8, not %s", t.target.Host, t.shell.Encoding)
	}
	context.AfterFunc(t.life, conn.Close)
	started, err := start(conn)
	if err != nil {
		conn.Close()
		if started != nil {
			<-started.copied
		}
		return nil, err
	}
	go t.forwardInput(started.program)
	t.setState(func() { t.program = started.program })
	return started, nil
}

func (t *Terminal) note(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notes = append(t.notes, text)
}

func (t *Terminal) printNote(text string) {
	t.note(text)
	t.print("ptyctl: " + text + "\n")
}

// startLine starts the command of [OpenCommand].
func (t *Terminal) startLine(conn *sshconn.Conn) (*startedShell, error) {
	command, err := t.shell.commandFor(conn, t.line, t.nonce)
	if err != nil {
		return nil, err
	}
	started, err := t.start(conn, command)
	if errors.Is(err, errRefused) {
		err = refusesCommands(t.target.Host)
	}
	if noScript, _ := t.shell.sendsNoScript(conn); err != nil || noScript {
		return started, err
	}
	if started.awaitStartReport(); wake.IsClosed(started.reported) {
		err = started.report.err(t.target.Host, t.shell)
	} else if wake.IsClosed(started.copied) {
		t.note(noReportNote(t.target.Host, t.shell))
	}
	return started, err
}

// startShell starts a shell with a hook if it can, and else a plain one.
func (t *Terminal) startShell(conn *sshconn.Conn) (*startedShell, error) {
	noScript, err := t.shell.sendsNoScript(conn)
	if err != nil {
		return nil, err
	}
	command, asked := conn.Settings.RemoteCommand, t.shell.Program != "" || t.shell.needsScript()
	if !noScript && (command == "" || asked) {
		started, err := t.startScript(conn, "")
		if !errors.Is(err, errNoScripts) {
			return started, err
		}
		if asked {
			return nil, sshconfig.Invalid("%s has a restricted shell, or one that is not Unix's, so ptyctl cannot set "+
				"a shell, a folder, variables or a clean start there; open it without them", t.target.Host)
		}
		t.printNote(t.target.Host + " does not run ptyctl's start-up command, so this session reports no exit codes")
	}
	if t.shell.Program != "" && t.shell.Program != NoShell {
		command = t.shell.Program
	}
	t.print(hook.Unhooked(t.nonce))
	started, err := t.start(conn, command)
	if errors.Is(err, errRefused) {
		err = sshconn.Errorf(ErrUnreachable, "%s took the login, but starts no shell", t.target.Host)
	}
	return started, err
}

func (t *Terminal) startScript(conn *sshconn.Conn, kind presets.Hook) (*startedShell, error) {
	limit := commandLimit(conn)
	command := t.shell.sessionCommand(t.nonce, kind, limit)
	if err := checkLength(command, limit); err != nil {
		return nil, err
	}
	started, err := t.start(conn, command)
	if errors.Is(err, errRefused) {
		return nil, errNoScripts
	} else if err != nil {
		return nil, err
	}
	started.awaitStartReport()
	switch {
	case wake.IsClosed(started.reported) && started.report.neededHook() != "" && kind == "":
		<-started.copied
		<-started.closed // When a child ends, Dropbear closes any channel that has no command yet.
		return t.startScript(conn, started.report.neededHook())
	case wake.IsClosed(started.reported):
		return started, started.report.err(t.target.Host, t.shell)
	case wake.IsClosed(started.copied) && mentionsExec(started.head):
		// Anything else that ends so soon may be a forced command, which must not run twice.
		<-started.closed
		return nil, errNoScripts
	case wake.IsClosed(started.copied):
		t.printNote(noReportNote(t.target.Host, t.shell))
	case t.shell.needsScript(): // In the output, this would hide the prompt.
		t.note(t.target.Host + " has not run ptyctl's start-up command, so the folder, variables or clean start may not be set; " +
			"it has a forced command, or a start-up file that is slow or asks something")
	}
	t.print(hook.Unhooked(t.nonce))
	return started, nil
}

// mentionsExec reports whether output names the first word of ptyctl's command,
// as rbash, cmd.exe and routers do in any language.
func mentionsExec(output []byte) bool {
	return slices.Contains(strings.FieldsFunc(string(output), func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }), "exec")
}

// A startedShell is a program whose output flows into the terminal.
type startedShell struct {
	*program
	copied    chan struct{} // closed when all its output has been copied
	head      []byte        // the start of the output; read it only after copied is closed
	gotOutput chan struct{} // closed at the first output
}

func (s *startedShell) awaitStartReport() {
	timeout := time.NewTimer(reportTimeout)
	defer timeout.Stop()
	for gotOutput := s.gotOutput; ; gotOutput = nil {
		select {
		case <-gotOutput:
			timeout.Reset(reportTimeoutAfterOutput)
			continue
		case <-s.reported:
		case <-s.copied:
		case <-timeout.C:
		}
		return
	}
}

// start runs a command on a new remote terminal.
func (t *Terminal) start(conn *sshconn.Conn, command string) (*startedShell, error) {
	p, err := openFirstProgram(t.life, conn)
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(conn.Settings.ConnectTimeout, conn.Close).Stop()
	p.sendAgentAndEnv(t.target.local())
	if err = p.request("pty-req", t.ptyRequest(conn.Settings.Term())); errors.Is(err, errRefused) {
		return nil, sshconn.Errorf(ErrUnreachable, "%s gives this login no terminal; run one-shot commands on it instead", t.target.Host)
	}
	// After any other error the server may have run the command, and closed at once.
	if err == nil && errors.Is(p.start(command), errRefused) {
		p.channel.Close()
		return nil, errRefused
	} else if err != nil {
		return nil, sshconn.Errorf(ErrUnreachable, "%s took the login, but gives no terminal: %v", t.target.Host, err)
	}

	s := &startedShell{program: p, copied: make(chan struct{}), gotOutput: make(chan struct{})}
	go func() {
		defer close(s.copied)
		stderr := make(chan struct{})
		go func() {
			defer close(stderr)
			_, _ = io.Copy(writerFunc(t.emit), p.channel.Stderr()) // Neither side of these copies fails.
		}()
		filter := newStartReportFilter(writerFunc(func(chunk []byte) (int, error) {
			const headSize = 1 << 10
			if s.head == nil {
				close(s.gotOutput)
			}
			s.head = append(s.head, chunk[:min(len(chunk), headSize-len(s.head))]...)
			return t.emit(chunk)
		}), t.nonce, p.setReport)
		_, _ = io.Copy(filter, p.channel)
		_ = filter.Flush()
		<-stderr
	}()
	return s, nil
}

func (t *Terminal) ptyRequest(term string) []byte {
	const utf8Input = "\x2a\x00\x00\x00\x01" // IUTF8, so that backspace takes a whole character
	size := t.currentSize()
	return ssh.Marshal(struct {
		Term                      string
		Cols, Rows, Width, Height uint32
		Modes                     string
	}{Term: cmp.Or(term, "xterm-256color"), Cols: uint32(size.Cols), Rows: uint32(size.Rows), Modes: utf8Input + "\x00"})
}

func (t *Terminal) currentSize() spawn.Size {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.size
}

// forwardInput sends keys and sizes in the order in which they were given. Errors
// are left to the output's side, which sees the same end.
func (t *Terminal) forwardInput(p *program) {
	resize := func() {
		size := t.currentSize()
		_, _ = p.channel.SendRequest("window-change", false,
			ssh.Marshal(struct{ Cols, Rows, Width, Height uint32 }{Cols: uint32(size.Cols), Rows: uint32(size.Rows)}))
	}
	for {
		select {
		case <-t.resized:
			resize()
		case keys := <-t.keys:
			if len(t.resized) > 0 {
				<-t.resized
				resize()
			}
			_, _ = p.channel.Write(keys)
		case <-p.closed:
			return
		}
	}
}
