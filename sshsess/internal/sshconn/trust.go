package sshconn

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

// A trust is what the user's files say about one host's keys.
type trust struct {
	ctx      context.Context
	settings *sshconfig.Settings
	dialog   Dialog

	host string // as a certificate names it
	name string // as known_hosts does: with its port, unless that is 22

	keys, authorities, revoked []entry
	portless                   []entry // keys of the same host on port 22, which may vouch but not object
}

func loadTrust(ctx context.Context, s *sshconfig.Settings, dialog Dialog) (*trust, error) {
	t := &trust{ctx: ctx, settings: s, dialog: dialog, host: strings.ToLower(cmp.Or(s.HostKeyAlias, s.HostName))}
	if t.name = t.host; s.HostKeyAlias == "" && s.Port != "22" {
		t.name = "[" + t.host + "]:" + s.Port
	}
	entries, err := readKnownHosts(s.KnownHosts)
	for _, e := range entries {
		switch {
		case e.marker == markRevoked:
			t.revoked = append(t.revoked, e)
		case e.marker == markAuthority && (e.names(t.name) || e.names(t.host)):
			t.authorities = append(t.authorities, e)
		case e.marker == "" && e.names(t.name):
			t.keys = append(t.keys, e)
		case e.marker == "" && e.names(t.host):
			t.portless = append(t.portless, e)
		}
	}
	return t, err
}

// prefer orders host key algorithms so that a server with several keys shows one
// that can be checked.
func (t *trust) prefer(algorithms []string) []string {
	known := t.keys
	if known == nil {
		known = t.portless
	}
	rank := func(algorithm string) int {
		certificate := strings.Contains(algorithm, "-cert-")
		if strings.HasPrefix(algorithm, "rsa-sha2-") {
			algorithm = ssh.KeyAlgoRSA
		}
		switch {
		case certificate && t.authorities != nil:
			return 0
		case certificate:
			return 3
		case slices.ContainsFunc(known, func(e entry) bool { return e.key.Type() == algorithm }):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(algorithms, func(a, b string) int { return rank(a) - rank(b) })
	return algorithms
}

func find(entries []entry, key ssh.PublicKey) (entry, bool) {
	if i := slices.IndexFunc(entries, func(e entry) bool { return sameKey(e.key, key) }); i >= 0 {
		return entries[i], true
	}
	return entry{}, false
}

// check decides about the key that the server shows.
func (t *trust) check(shown ssh.PublicKey) error {
	s, key := t.settings, plainKey(shown)
	if s.TrustLocalhost && s.Via == nil && s.ProxyCommand == "" && (s.HostName == "localhost" || net.ParseIP(s.HostName).IsLoopback()) {
		return nil
	}
	if err := t.checkRevoked(shown); err != nil {
		return err
	}
	_, known := find(t.keys, key)
	if _, vouched := find(t.portless, key); known || vouched && t.keys == nil {
		return nil
	}
	if certificate, ok := shown.(*ssh.Certificate); ok {
		if authority, ok := find(t.authorities, certificate.SignatureKey); ok {
			return t.checkCertificate(certificate, authority)
		}
	}
	if t.keys != nil {
		old := t.keys[max(0, slices.IndexFunc(t.keys, func(e entry) bool { return e.key.Type() == key.Type() }))]
		return Errorf(ErrHostKey, "the host key of %s has changed: it shows %s, but %s has %s; somebody may be intercepting "+
			"the connection; if the change is expected, run: ssh-keygen -f '%s' -R '%s'",
			s.Alias, describe(key), old.place(), describe(old.key), old.file, t.name)
	}
	return t.admit(key)
}

func (t *trust) checkCertificate(certificate *ssh.Certificate, authority entry) error {
	checker := ssh.CertChecker{IsHostAuthority: func(ssh.PublicKey, string) bool { return true }}
	// OpenSSH lets a host certificate name its hosts by pattern.
	name := t.host
	if i := slices.IndexFunc(certificate.ValidPrincipals, func(p string) bool { return sshconfig.Match(p, name) }); i >= 0 {
		name = certificate.ValidPrincipals[i]
	}
	if err := checker.CheckHostKey(net.JoinHostPort(name, t.settings.Port), nil, certificate); err != nil {
		return Errorf(ErrHostKey, "the certificate of %s, from the authority at %s, is not valid: %s",
			t.settings.Alias, authority.place(), strings.TrimPrefix(err.Error(), "ssh: "))
	}
	return nil
}

// admit trusts a host that is new, if the settings allow it.
func (t *trust) admit(key ssh.PublicKey) error {
	s := t.settings
	if s.Strict != "" {
		return Errorf(ErrHostKey, "%s is not a known host, and %s; if %s is its key, add it to your known hosts, "+
			"or set the ssh option StrictHostKeyChecking=accept-new", s.Alias, s.Strict, describe(key))
	}
	name := t.name
	if s.HashKnownHosts {
		name = knownhosts.HashHostname(name)
	}
	outcome := "it is not recorded, since there is no known hosts file"
	if s.RecordIn != "" {
		outcome = "recorded in " + s.RecordIn
		if err := appendLine(s.RecordIn, name+" "+string(ssh.MarshalAuthorizedKey(key))); err != nil {
			outcome = "it could not be recorded: " + err.Error()
		}
	}
	t.keys = []entry{{key: key, file: "this connection"}} // for later key exchanges
	t.dialog.Note(fmt.Sprintf("%s is a new host, with the key %s; %s", t.name, describe(key), outcome))
	return nil
}

func (t *trust) checkRevoked(shown ssh.PublicKey) error {
	keys := []ssh.PublicKey{shown}
	if certificate, ok := shown.(*ssh.Certificate); ok {
		keys = append(keys, certificate.Key, certificate.SignatureKey)
	}
	revoked, err := t.readRevoked(shown)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if e, ok := find(slices.Concat(t.revoked, revoked), key); ok {
			return Errorf(ErrHostKey, "the host key of %s, %s, is revoked at %s; ask the host's owner for a new one",
				t.settings.Alias, describe(key), e.place())
		}
	}
	return nil
}

// readRevoked returns the keys of RevokedHostKeys. If that is a binary revocation
// list, ssh-keygen looks the shown key up instead.
func (t *trust) readRevoked(shown ssh.PublicKey) (revoked []entry, _ error) {
	file := t.settings.RevokedHostKeys
	if file == "" {
		return nil, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, Errorf(ErrHostKey, "RevokedHostKeys cannot be checked: %v", err)
	}
	if bytes.HasPrefix(data, []byte("SSHKRL\n")) {
		query := t.settings.Command(t.ctx, cmp.Or(t.settings.Find("ssh-keygen"), "ssh-keygen"), "-Q", "-f", file, "/dev/stdin")
		query.Stdin = bytes.NewReader(ssh.MarshalAuthorizedKey(shown))
		if output, err := query.CombinedOutput(); err != nil {
			return nil, Errorf(ErrHostKey, "the host key of %s, %s, does not pass the revocation list %s: %s",
				t.settings.Alias, describe(shown), file, cmp.Or(string(bytes.TrimSpace(output)), err.Error()))
		}
		return nil, nil
	}
	for i, line := range bytes.Split(data, []byte("\n")) {
		if key, _, _, _, err := ssh.ParseAuthorizedKey(line); err == nil {
			revoked = append(revoked, entry{key: key, file: file, line: i + 1})
		}
	}
	return revoked, nil
}

func describe(key ssh.PublicKey) string { return key.Type() + " " + ssh.FingerprintSHA256(key) }
