package sshconfig

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// maxJumps stops a config whose ProxyJump leads back to itself.
const maxJumps = 8

// A resolver answers for one request, and the jump hosts that it leads to.
type resolver struct {
	Local
	ssh  string // the client's path; empty if there is none
	home string
	file string // for ssh -F; empty leaves it to ssh
}

// Resolve returns the settings for a request's host and the jumps on its way.
func Resolve(ctx context.Context, req Request) (*Settings, error) {
	host, given, err := req.parse()
	if err != nil {
		return nil, err
	}
	r := resolver{Local: Local{req.LocalEnv, req.LocalDir}}
	accountHome := r.account().HomeDir
	r.ssh, r.home = r.Find("ssh"), cmp.Or(r.Local.home(), accountHome)

	userFile := filepath.Join(r.home, ".ssh", "config")
	switch {
	case req.ConfigFile == "none":
		r.file = "none"
	case req.ConfigFile != "":
		if r.file = r.path(req.ConfigFile); !exists(r.file) {
			return nil, Invalid("the ssh config %s does not exist", r.file)
		}
	case exists(userFile) && (r.ssh == "" || !sameFile(r.home, accountHome)):
		r.file = userFile
	}
	var identities []string
	for _, identity := range req.Identities {
		if identity = r.path(identity); !exists(identity) {
			return nil, Invalid("the identity file %s does not exist", identity)
		}
		identities = append(identities, identity)
	}

	s, err := r.resolve(ctx, host, given, identities, 0)
	if err == nil && isAlias(host) && isAlias(s.HostName) && s.ProxyCommand == "" {
		return nil, notAHost(req.Host)
	}
	if err == nil && r.ssh == "" && r.file != "" && r.file != "none" {
		s.Notes = append(s.Notes, r.file+" was not read, because no OpenSSH client is installed")
	}
	return s, err
}

func (r resolver) resolve(ctx context.Context, host string, given options, identities []string, depth int) (*Settings, error) {
	if depth > maxJumps {
		return nil, Invalid("the way to %s takes more than %d jumps; check whether its ProxyJump leads back to itself", host, maxJumps)
	}
	effective := r.defaultOptions(host, given, identities)
	if r.ssh != "" {
		var err error
		if effective, err = r.askSSH(ctx, host, given, identities); err != nil {
			return nil, err
		}
	}
	s := r.settings(host, effective, given)
	s.Preferred = identities
	if s.ProxyCommand != "" && effective.on("proxyusefdpass") {
		return nil, Invalid("ptyctl cannot honour the ProxyUseFdpass of %s; open the program ssh itself in a session", host)
	}
	jumps := r.tokens(s, effective).Replace(effective.get("proxyjump"))
	if jumps == "" {
		return s, nil
	}

	// As with ssh, the last jump is reached through those before it, and what was
	// given explicitly is not for them, unless there is no other way to give it.
	if err := checkJumps(jumps); err != nil {
		return nil, err
	}
	earlier, last := cutLastJump(jumps)
	user, jump, port, _ := splitDestination(last, true)
	forJump := slices.DeleteFunc(options{{"User", user}, {"Port", port}, {"ProxyJump", earlier}},
		func(o option) bool { return o.value == "" })
	if r.ssh != "" {
		given, identities = nil, nil
	}
	for _, o := range given {
		if !isOneOf(o.key, "user hostname port hostkeyalias proxyjump proxycommand") {
			forJump = append(forJump, o)
		}
	}
	var err error
	s.Via, err = r.resolve(ctx, jump, forJump, identities, depth+1)
	return s, err
}

func cutLastJump(jumps string) (earlier, last string) {
	i := strings.LastIndex(jumps, ",")
	return jumps[:max(i, 0)], jumps[i+1:]
}

// askSSH has ssh print the options that it would use. What goes into the token %C depends
// on its version, so it prints that too, as the ControlPath that ptyctl has no use for.
func (r resolver) askSSH(ctx context.Context, host string, given options, identities []string) (effective options, _ error) {
	args := []string{"-G", "-T", "-o", "ControlPath=%C"}
	if r.file != "" {
		args = append(args, "-F", r.file)
	}
	for _, identity := range identities {
		args = append(args, "-i", identity)
	}
	for _, o := range given {
		args = append(args, "-o", o.key+"="+o.value)
	}
	var stderr bytes.Buffer
	cmd := r.Command(ctx, r.ssh, append(args, "--", host)...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("read the ssh config for %s: %w", host, context.Cause(ctx))
	case err != nil:
		message := strings.Join(strings.Fields(stderr.String()), " ")
		return nil, Invalid("ssh cannot read its settings for %s: %s", host, cmp.Or(message, err.Error()))
	}
	for line := range strings.Lines(string(output)) {
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		effective = append(effective, option{key, value})
	}
	return effective, nil
}

// defaultOptions returns what askSSH would, if there were an ssh and it had no config.
func (r resolver) defaultOptions(host string, given options, identities []string) (effective options) {
	for _, o := range given {
		switch {
		case isOneOf(o.key, "proxycommand remotecommand"):
			effective = append(effective, o)
		case isOneOf(o.key, "challengeresponseauthentication"):
			effective = append(effective, option{"kbdinteractiveauthentication", o.value})
		case isOneOf(o.key, "sendenv setenv"):
			for _, word := range words(o.value) {
				effective = append(effective, option{o.key, word})
			}
		default:
			effective = append(effective, option{o.key, strings.Join(words(o.value), " ")})
		}
	}
	if len(identities) == 0 && given.all("identityfile") == nil {
		for _, kind := range []string{"rsa", "ecdsa", "ed25519"} {
			effective = append(effective, option{"identityfile", "~/.ssh/id_" + kind})
		}
	}
	return append(effective, options{
		{"hostname", strings.ToLower(host)},
		{"port", "22"},
		{"user", r.account().Username},
		{"numberofpasswordprompts", "3"},
		{"serveralivecountmax", "3"},
		{"userknownhostsfile", "~/.ssh/known_hosts"},
		{"globalknownhostsfile", filepath.Join(systemDir, "ssh_known_hosts")},
	}...)
}
