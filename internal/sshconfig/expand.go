package sshconfig

import (
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// programData is how OpenSSH for Windows prints that folder.
const programData = "__PROGRAMDATA__"

// expand fills in the settings that ssh -G may print with their tokens.
func (r resolver) expand(s *Settings, o, given options) {
	tokens := r.tokens(s, o.get("proxyjump"))
	s.ProxyCommand = tokens.Replace(o.get("proxycommand"))

	path := func(text string) string {
		if text == "" || isOneOf(text, "none /dev/null nul") {
			return ""
		}
		return r.path(tokens.Replace(r.variables(text)))
	}
	paths := func(texts []string) (list []string) {
		for _, text := range texts {
			if text = path(text); text != "" {
				list = append(list, text)
			}
		}
		return list
	}
	s.Identities, s.Certificates = paths(o.all("identityfile")), paths(o.all("certificatefile"))
	own := r.fileList("userknownhostsfile", o, given)
	s.KnownHosts = r.withCallersFiles(paths(own))
	if path(own[0]) != "" {
		s.RecordIn = s.KnownHosts[0]
	}
	s.KnownHosts = append(s.KnownHosts, paths(r.fileList("globalknownhostsfile", o, given))...)
	s.RevokedHostKeys = path(o.get("revokedhostkeys"))

	socket := func(text string) string {
		if name, ok := strings.CutPrefix(text, "$"); ok && !strings.HasPrefix(name, "{") {
			return r.Getenv(name)
		}
		return path(text)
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
func (r resolver) tokens(s *Settings, jump string) *strings.Replacer {
	account := r.account()
	machine, _ := os.Hostname()
	short, _, _ := strings.Cut(machine, ".")
	hash := sha1.Sum([]byte(machine + s.HostName + s.Port + s.User + jump))
	return strings.NewReplacer(
		"%%", "%", "%C", hex.EncodeToString(hash[:]), "%d", r.home, "%h", s.HostName, "%i", account.Uid,
		"%j", jump, "%k", cmp.Or(s.HostKeyAlias, s.Alias), "%L", short, "%l", machine, "%n", s.Alias,
		"%p", s.Port, "%r", s.User, "%u", account.Username,
	)
}

// variables replaces each ${NAME}. A bare $NAME is text.
func (l Local) variables(text string) string {
	before, rest, _ := strings.Cut(text, "${")
	name, after, found := strings.Cut(rest, "}")
	if !found {
		return text
	}
	return before + l.Getenv(name) + l.variables(after)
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
