package sshsess

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

// A greeting is what ptyctl's command says before it runs the user's. A server
// that sends none has run something else, so it is sent nothing more.
type greeting struct {
	pid     int    // of the process that leads the session
	server  string // its address as it sees it, which tells apart machines behind one name
	trouble string
}

// The troubles, after which nothing runs.
const (
	noFolder  = "folder"
	noProgram = "program"
)

// serverAddress is that part of SSH_CONNECTION, for sh.
const serverAddress = `"${SSH_CONNECTION#* * }"`

// greet returns the sh command that prints a greeting.
func greet(nonce, pid, trouble string) string {
	return fmt.Sprintf(`printf "\036%s;%s;%s;%%s\036" %s >&2`, nonce, pid, trouble, serverAddress)
}

func (g greeting) err(host string, shell Shell) error {
	switch g.trouble {
	case noFolder:
		return sshconfig.Invalid("the folder %s does not exist on %s, or cannot be entered; give a path on that machine", shell.Dir, host)
	case noProgram:
		return sshconfig.Invalid("the shell %s is not installed on %s; give its path, or leave it out for the login shell", shell.Program, host)
	}
	return nil
}

// A greetingFilter passes output on without the greeting. That need not come
// first, since the login shell may have start-up files.
type greetingFilter struct {
	to      io.Writer
	opening []byte // nil once the greeting has passed
	held    []byte
	found   func(greeting)
}

func newGreetingFilter(to io.Writer, nonce string, found func(greeting)) *greetingFilter {
	return &greetingFilter{to: to, opening: []byte("\x1e" + nonce + ";"), found: found}
}

func (f *greetingFilter) Write(p []byte) (int, error) {
	if f.opening == nil {
		return f.to.Write(p)
	}
	const longest = 256
	f.held = append(f.held, p...)
	before, rest, opened := bytes.Cut(f.held, f.opening)
	if payload, after, closed := bytes.Cut(rest, []byte("\x1e")); closed {
		f.held, f.opening = slices.Concat(before, after), nil
		f.found(parseGreeting(string(payload)))
		return len(p), f.Flush()
	}
	pass := len(f.held)
	if i := bytes.LastIndexByte(f.held, '\x1e'); i >= 0 && (opened && len(rest) < longest || bytes.HasPrefix(f.opening, f.held[i:])) {
		pass = i
	}
	return len(p), f.pass(pass)
}

// Flush passes on what had looked like the start of a greeting.
func (f *greetingFilter) Flush() error { return f.pass(len(f.held)) }

func (f *greetingFilter) pass(n int) (err error) {
	if n > 0 {
		_, err = f.to.Write(f.held[:n])
	}
	f.held = bytes.Clone(f.held[n:])
	return err
}

func parseGreeting(payload string) (g greeting) {
	pid, rest, _ := strings.Cut(payload, ";")
	g.trouble, g.server, _ = strings.Cut(rest, ";")
	if n, _ := strconv.Atoi(pid); n > 1 { // To kill, less than that means everybody.
		g.pid = n
	}
	return g
}
