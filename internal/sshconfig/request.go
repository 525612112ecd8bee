// Package sshconfig finds out how the user's OpenSSH would reach a host. It asks
// ssh -G, and connects to nothing.
package sshconfig

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/fault"
)

// ErrInvalid is the kind of every error that a request or a config causes.
var ErrInvalid = errors.New("invalid ssh settings")

// Invalid returns an ErrInvalid with its own message.
func Invalid(format string, args ...any) error { return fault.Errorf(ErrInvalid, format, args...) }

// A Request is sshsess.Target, which describes the fields.
type Request struct {
	Host       string
	Port       int
	Jump       string
	Identities []string
	Options    []string
	ConfigFile string
	LocalEnv   []string
	LocalDir   string
}

// parse checks a request. It returns the host, and all else as options, of which
// the first counts.
func (r Request) parse() (host string, given options, err error) {
	user, host, port, err := splitDestination(r.Host, false)
	if err != nil {
		return "", nil, err
	}
	if r.Port != 0 {
		port = strconv.Itoa(r.Port)
	}
	for _, o := range []option{{"User", user}, {"Port", port}, {"ProxyJump", r.Jump}} {
		if o.value != "" {
			given = append(given, o)
		}
	}
	for _, text := range r.Options {
		key, value := splitOption(text)
		given = append(given, option{key, value})
	}
	for _, o := range given {
		if err := o.check(); err != nil {
			return "", nil, err
		}
	}
	return host, given, nil
}

// splitDestination reads [USER@]HOST or ssh://[USER@]HOST[:PORT][/]. A jump may have a
// port in either form. Otherwise a colon is part of the name, as in "Host db:prod".
func splitDestination(text string, isJump bool) (user, host, port string, err error) {
	host, isURL := strings.CutPrefix(text, "ssh://")
	if i := strings.LastIndex(host, "@"); i >= 0 {
		user, host = host[:i], host[i+1:]
		if decoded, err := url.PathUnescape(user); err == nil && isURL {
			user = decoded
		}
		if err := checkUser(user); err != nil {
			return "", "", "", err
		}
	}
	if isURL {
		if host = strings.TrimSuffix(host, "/"); strings.Contains(host, "/") {
			return "", "", "", notAHost(text)
		}
	}
	switch name, number, err := net.SplitHostPort(host); {
	case err == nil && (isURL || isJump):
		if err := checkPort(number); err != nil {
			return "", "", "", err
		}
		host, port = name, number
	case err == nil && host[0] == '[':
		return "", "", "", notAHost(text)
	case strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]"):
		host = host[1 : len(host)-1]
	}
	return user, host, port, checkHost(host)
}

// notAHost explains a destination that has more after its host.
func notAHost(text string) error {
	if checkPort(text[strings.LastIndex(text, ":")+1:]) == nil && !strings.HasPrefix(text, "ssh://") {
		return Invalid("%q has a port in it; write ssh://%[1]s, or give the port apart from the host", text)
	}
	return Invalid("%q is not [USER@]HOST, nor a name in the ssh config; give a port or a folder apart from the host", text)
}

// isAlias reports whether a name can mean something only to a config or a ProxyCommand.
func isAlias(host string) bool {
	_, err := netip.ParseAddr(host)
	return err != nil && strings.Contains(host, ":")
}

// Names reach ssh's command line and, as tokens of a ProxyCommand, a shell.

func checkHost(host string) error {
	if _, err := netip.ParseAddr(host); err == nil {
		return checkName("host", host, ":%")
	}
	return checkName("host", host, ":")
}

func checkUser(user string) error {
	if strings.HasSuffix(user, `\`) {
		return Invalid("the user %q ends in a backslash", user)
	}
	return checkName("user", user, `@\:#`) // DOMAIN\name, and the forms that bastions route by
}

func checkName(what, name, alsoAllowed string) error {
	if name == "" {
		return Invalid("the %s is missing; write [USER@]HOST, as in ssh:deploy@prod", what)
	}
	if name[0] == '-' {
		return Invalid("the %s %q looks like an option; give ssh options apart from it, as KEY=VALUE", what, name)
	}
	for _, r := range name {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("._-+=/"+alsoAllowed, r) {
			return Invalid("the %s %q holds %q, which cannot be part of a name", what, name, r)
		}
	}
	return nil
}

func checkPort(port string) error {
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return Invalid("the port %q is not a number from 1 to 65535", port)
	}
	return nil
}

func checkJumps(jumps string) error {
	for jump := range strings.SplitSeq(jumps, ",") {
		if _, _, _, err := splitDestination(jump, true); err != nil {
			return Invalid("the jump %q is not [USER@]HOST[:PORT]: %v", jump, err)
		}
	}
	return nil
}
