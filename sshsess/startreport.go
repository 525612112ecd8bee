package sshsess

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/presets"
)

// A startReport is what ptyctl's wrapper prints before it runs the user's shell or
// command. A server that sends none has run something else, such as a forced
// command, so it is sent no helper scripts.
type startReport struct {
	pid     int    // of the process that leads the session
	started string // when that process started, in the ticks of Linux; elsewhere it is empty
	server  string // its address as it sees it, which tells apart machines behind one name
	problem string
}

// The problems that a startReport can name. After any, nothing runs.
const (
	noFolder  = "folder"
	noProgram = "program"
	needsHook = "hook-" // and its kind, which the command had no room for
)

// serverAddress is that part of SSH_CONNECTION, for sh.
const serverAddress = `"${SSH_CONNECTION#* * }"`

// printStartReport returns the sh command that prints a startReport.
func printStartReport(nonce, pid, problem string) string {
	started := `""`
	if problem == "" {
		started = `"$(cut -d " " -f 22 /proc/` + pid + `/stat 2>/dev/null)"`
	}
	return fmt.Sprintf(`printf "\036%s;%s;%s;%%s;%%s\036" %s %s >&2`, nonce, pid, problem, serverAddress, started)
}

// neededHook returns the kind of hook with which the shell is to be started again, if any.
func (r startReport) neededHook() presets.Hook {
	if kind, ok := strings.CutPrefix(r.problem, needsHook); ok {
		return presets.Hook(kind)
	}
	return ""
}

func (r startReport) err(host string, shell Shell) error {
	switch r.problem {
	case noFolder:
		return sshconfig.Invalid("the folder %s does not exist on %s, or cannot be entered; give a path on that machine", shell.Dir, host)
	case noProgram:
		return sshconfig.Invalid("the shell %s is not installed on %s; give its path, or leave it out for the login shell", shell.Program, host)
	}
	if kind := r.neededHook(); kind != "" {
		return sshconfig.Invalid("%s takes too short a command for every shell's hook; name the shell, as with --remote-shell %s", host, kind)
	}
	return nil
}

// noReportNote is for a command that ended with no start report.
func noReportNote(host string, shell Shell) string {
	note := host + " did not run the prefix that ptyctl puts before a command"
	if shell.needsScript() {
		note += ", so the folder and variables were not set"
	}
	return note + ". Unless the command has a syntax error, the server has a forced command or an unusual shell: " +
		"--remote-shell none sends a command as it is"
}

// A startReportFilter passes output on without the start report. That need not
// come first, since the login shell may have start-up files.
type startReportFilter struct {
	to      io.Writer
	opening []byte // nil once the report has been found
	held    []byte
	found   func(startReport)
}

func newStartReportFilter(to io.Writer, nonce string, found func(startReport)) *startReportFilter {
	return &startReportFilter{to: to, opening: []byte("\x1e" + nonce + ";"), found: found}
}

func (f *startReportFilter) Write(p []byte) (int, error) {
	if f.opening == nil {
		return f.to.Write(p)
	}
	const longest = 256
	f.held = append(f.held, p...)
	before, rest, opened := bytes.Cut(f.held, f.opening)
	if payload, after, closed := bytes.Cut(rest, []byte("\x1e")); closed {
		f.held, f.opening = slices.Concat(before, after), nil
		f.found(parseStartReport(string(payload)))
		return len(p), f.Flush()
	}
	pass := len(f.held)
	if i := bytes.LastIndexByte(f.held, '\x1e'); i >= 0 && (opened && len(rest) < longest || bytes.HasPrefix(f.opening, f.held[i:])) {
		pass = i
	}
	return len(p), f.pass(pass)
}

// Flush passes on what had looked like the start of a report.
func (f *startReportFilter) Flush() error { return f.pass(len(f.held)) }

func (f *startReportFilter) pass(n int) (err error) {
	if n > 0 {
		_, err = f.to.Write(f.held[:n])
	}
	f.held = bytes.Clone(f.held[n:])
	return err
}

func parseStartReport(payload string) (r startReport) {
	pid, rest, _ := strings.Cut(payload, ";")
	r.problem, rest, _ = strings.Cut(rest, ";")
	r.server, r.started, _ = strings.Cut(rest, ";")
	if n, _ := strconv.Atoi(pid); n > 1 { // For kill, a lower number would mean a whole group or every process.
		r.pid = n
	}
	return r
}
