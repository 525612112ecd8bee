package sshsess

import (
	"context"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/charset"
	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/sshsess/internal/sshconn"
)

// A Target is a host, and what to add to the user's settings for it. Only Host
// is needed.
type Target struct {
	Host       string   // [USER@]HOST, where HOST may be a name from the config
	Port       int      // as ssh -p
	Jump       string   // as ssh -J
	Identities []string // as ssh -i
	Options    []string // KEY=VALUE, as ssh -o; one that would not be honoured is an error
	ConfigFile string   // as ssh -F

	// LocalEnv and LocalDir are where ssh would have been run. They give the agent,
	// the home folder, programs and relative paths. Zero means this process's.
	LocalEnv []string
	LocalDir string
}

func (t Target) dial(ctx context.Context, dialog sshconn.Dialog) (*sshconn.Conn, error) {
	settings, err := sshconfig.Resolve(ctx, sshconfig.Request(t))
	if err != nil {
		return nil, err
	}
	return sshconn.Dial(ctx, settings, dialog)
}

func (t Target) local() sshconfig.Local { return sshconfig.Local{Env: t.LocalEnv, Dir: t.LocalDir} }

// NoShell is the Program that adds nothing to what the server is sent, as with ssh
// itself. It is for routers, git servers and forced commands. A session then
// reports no exit codes, and a command cannot be ended on the far side.
const NoShell = "none"

// A Shell says how the far side starts. The zero Shell is the user's login shell,
// in the home folder.
type Shell struct {
	Program string   // a name, a path or [NoShell]
	Dir     string   // a remote path, which may start with ~ or be relative to it
	Env     []string // KEY=VALUE, over the remote environment

	// OptionalEnv is like Env, but is left out where the server lets none be set.
	OptionalEnv []string

	// Encoding names the far side's, such as "gbk". The command line, Dir and Env are
	// converted to it, except for Windows, which takes them in UTF-8. Input and output are
	// not: give ptycore or oneshot the same name.
	Encoding string

	Clean bool // an interactive shell skips the user's start-up files
	Login bool // a command reads them, as an interactive shell otherwise does
}

// check refuses what no server could take of s and the line that it is to run.
func (s Shell) check(line string) error {
	if slices.ContainsFunc(append(s.env(), s.Program, s.Dir, line), hasNUL) {
		return sshconfig.Invalid("a command, shell, folder or variable cannot contain a NUL character")
	}
	for _, entry := range s.env() {
		if name, _, ok := strings.Cut(entry, "="); !ok || !isIdentifier(name) {
			return sshconfig.Invalid("%q cannot be set on the far side; write NAME=VALUE, with letters, digits and _ in the name", name)
		}
	}
	if s.Program == NoShell && s.needsScript() {
		return sshconfig.Invalid("with the remote shell %s there is nothing to take a folder, variables, or a clean or login start", NoShell)
	}
	cs, err := charset.Lookup(s.Encoding)
	if err == nil {
		_, err = cs.Encode(strings.Join(append(s.env(), s.Dir, line), " "))
	}
	if err != nil {
		return sshconfig.Invalid("%v", err)
	}
	return checkLength(line, maxCommand)
}

// charset is nil for UTF-8.
func (s Shell) charset() *charset.Charset {
	cs, _ := charset.Lookup(s.Encoding) // check has refused a bad name
	return cs
}

// encode returns text in the far side's encoding, or else as it is. check has refused a
// line, folder or variable for which that would happen.
func (s Shell) encode(text string) string {
	if encoded, err := s.charset().Encode(text); err == nil {
		return encoded
	}
	return text
}

func (s Shell) env() []string { return slices.Concat(s.OptionalEnv, s.Env) }

// needsScript reports whether s asks for more than a program.
func (s Shell) needsScript() bool { return s.Dir != "" || len(s.Env) > 0 || s.Clean || s.Login }

// sendsNoScript reports whether the server is to be sent no script.
func (s Shell) sendsNoScript(conn *sshconn.Conn) (bool, error) {
	if !conn.ServerIs("Windows") {
		return s.Program == NoShell, nil
	}
	if s.needsScript() {
		return true, sshconfig.Invalid("%s runs Windows, where ptyctl cannot set a folder, variables, or a clean or login start; "+
			"do that in the command", conn.Settings.Alias)
	}
	return true, nil
}

func hasNUL(text string) bool { return strings.ContainsRune(text, 0) }

func isIdentifier(name string) bool {
	const letters, digits = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+digits) == ""
}
