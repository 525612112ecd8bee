package sshconfig

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/ptyctl/ptyctl/internal/lazy"
)

// programData is how OpenSSH for Windows prints that folder.
const programData = "__PROGRAMDATA__"

// expandable matches what ssh replaces in a path: a home, a token or a ${NAME}.
var expandable = lazy.Regexp(`^~[^/\\%$]*|%.|\$\{[^}]*\}`)

// expand fills in the settings that ssh -G may print with their tokens.
func (r resolver) expand(s *Settings, o, given options) {
	tokens := r.tokens(s, o)
	s.ProxyCommand = tokens.Replace(o.get("proxycommand"))

	asIs := func(text string) string { return text }
	expanded := func(text string) string {
		return expandable().ReplaceAllStringFunc(text, func(found string) string {
			if name, ok := strings.CutPrefix(found, "${"); ok {
				return r.Getenv(strings.TrimSuffix(name, "}"))
			}
			return tokens.Replace(found)
		})
	}
	path := func(text string, expand func(string) string) string {
		if text == "" || isOneOf(text, "none /dev/null nul") {
			return ""
		}
		return r.path(expand(text))
	}
	paths := func(texts []string, expand func(string) string) (list []string) {
		for _, text := range texts {
			if text = path(text, expand); text != "" {
				list = append(list, text)
			}
		}
		return list
	}
	s.Identities, s.Certificates = paths(o.all("identityfile"), expanded), paths(o.all("certificatefile"), expanded)
	s.RevokedHostKeys = paths(r.fileList("revokedhostkeys", o, given), expanded)

	own, expandOwn := r.fileList("userknownhostsfile", o, given), expanded
	if r.ssh != "" {
		expandOwn = asIs // Any ssh that takes tokens here prints their values.
	}
	s.KnownHosts = r.withCallersFiles(paths(own, expandOwn))
	if path(own[0], expandOwn) != "" {
		s.RecordIn = s.KnownHosts[0]
	}
	s.KnownHosts = append(s.KnownHosts, paths(r.fileList("globalknownhostsfile", o, given), asIs)...)

	socket := func(text string) string {
		if name, ok := strings.CutPrefix(text, "$"); ok && !strings.HasPrefix(name, "{") {
			return r.Getenv(name)
		}
		return path(text, expanded)
	}
	s.Agent = cmp.Or(r.Getenv("SSH_AUTH_SOCK"), defaultAgent)
	if agents := o.all("identityagent"); agents != nil && agents[0] != "SSH_AUTH_SOCK" {
		s.Agent = socket(agents[0])
	}
	switch {
	case o.on("forwardagent"):
		s.ForwardAgent = s.Agent
	case !o.off("forwardagent"):
		s.ForwardAgent = socket(o.get("forwardagent"))
	}
}

// withCallersFiles puts a file of the caller's .ssh before the file of the same name in
// the account's. ssh -G has already read ~ as the account's home, whatever HOME says.
func (r resolver) withCallersFiles(files []string) (all []string) {
	home := r.account().HomeDir
	for _, file := range files {
		if filepath.Dir(file) == filepath.Join(home, ".ssh") && r.home != home && !sameFile(r.home, home) {
			all = append(all, filepath.Join(r.home, ".ssh", filepath.Base(file)))
		}
		all = append(all, file)
	}
	return all
}

// tokens replaces those that ssh_config(5) lists.
func (r resolver) tokens(s *Settings, o options) *strings.Replacer {
	account := r.account()
	machine, _ := os.Hostname()
	short, _, _ := strings.Cut(machine, ".")
	_, last := cutLastJump(o.get("proxyjump"))
	_, jump, _, _ := splitDestination(last, true) // resolve refuses a bad one.
	hash := o.get("controlpath")                  // See askSSH.
	if r.ssh == "" {
		hash = fmt.Sprintf("%x", sha1.Sum([]byte(machine+s.HostName+s.Port+s.User+jump)))
	}
	return strings.NewReplacer(
		"%%", "%", "%C", hash, "%d", r.home, "%h", s.HostName, "%i", account.Uid,
		"%j", jump, "%k", cmp.Or(s.HostKeyAlias, s.Alias), "%L", short, "%l", machine, "%n", s.Alias,
		"%p", s.Port, "%r", s.User, "%u", account.Username,
	)
}

// path makes a path absolute.
func (r resolver) path(path string) string {
	switch slashed := filepath.ToSlash(path); {
	case slashed == "~" || strings.HasPrefix(slashed, "~/"):
		return filepath.Join(r.home, path[1:])
	case strings.HasPrefix(path, "~"):
		name, rest, _ := strings.Cut(slashed[1:], "/")
		if account, err := user.Lookup(name); err == nil {
			return filepath.Join(account.HomeDir, rest)
		}
	case strings.HasPrefix(path, programData):
		return filepath.Join(r.Getenv("ProgramData"), path[len(programData):])
	case windows && strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//"):
		return r.cygwinPath(path)
	}
	return r.abs(path)
}

// cygwinPath reads a path as the ssh of Git for Windows, MSYS2 or Cygwin means it.
func (r resolver) cygwinPath(path string) string {
	if rest := strings.TrimPrefix(path, "/cygdrive"); len(rest) > 2 && rest[2] == '/' {
		return filepath.Clean(rest[1:2] + ":" + rest[2:])
	}
	bin := filepath.Dir(r.ssh)
	if filepath.Base(bin) != "bin" {
		return path
	}
	return filepath.Join(strings.TrimSuffix(filepath.Dir(bin), `\usr`), path)
}
