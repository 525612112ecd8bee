package sshconn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

// A hostKeyChecker checks a host's key against the user's known_hosts files.
type hostKeyChecker struct {
	ctx      context.Context
	settings *sshconfig.Settings
	dialog   Dialog

	host string // as a certificate names it
	name string // as known_hosts does: with its port, unless that is 22

	keys, authorities, revoked []entry
	portless                   []entry // keys of the same host on port 22: a match counts, a mismatch does not
	unread                     []error // of the files that might have had more
}

func newHostKeyChecker(ctx context.Context, s *sshconfig.Settings, dialog Dialog) *hostKeyChecker {
	h := &hostKeyChecker{ctx: ctx, settings: s, dialog: dialog, host: strings.ToLower(cmp.Or(s.HostKeyAlias, s.HostName))}
	if h.name = h.host; s.HostKeyAlias == "" && s.Port != "22" {
		h.name = "[" + h.host + "]:" + s.Port
	}
	var entries []entry
	entries, h.unread = readKnownHosts(s.KnownHosts)
	for _, e := range entries {
		switch {
		case e.marker == markerRevoked:
			h.revoked = append(h.revoked, e)
		case e.marker == markerAuthority && (e.matches(h.name) || e.matches(h.host)):
			h.authorities = append(h.authorities, e)
		case e.marker == "" && e.matches(h.name):
			h.keys = append(h.keys, e)
		case e.marker == "" && e.matches(h.host):
			h.portless = append(h.portless, e)
		}
	}
	return h
}

// prefer orders host key algorithms so that a server with several keys shows one
// that can be checked.
func (h *hostKeyChecker) prefer(algorithms []string) []string {
	known := h.keys
	if known == nil {
		known = h.portless
	}
	rank := func(algorithm string) int {
		certificate := strings.Contains(algorithm, "-cert-")
		if strings.HasPrefix(algorithm, "rsa-sha2-") {
			algorithm = ssh.KeyAlgoRSA
		}
		switch {
		case certificate && h.authorities != nil:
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
func (h *hostKeyChecker) check(shown ssh.PublicKey) error {
	s, key := h.settings, plainKey(shown)
	if err := checkKeySize(s, key); err != nil {
		return Errorf(ErrHostKey, "the host key of %s, %s, is too short: %v", s.Alias, describe(key), err)
	}
	if err := h.checkRevoked(shown); err != nil {
		return err
	}
	if s.TrustLocalhost && s.Via == nil && s.ProxyCommand == "" && (s.HostName == "localhost" || net.ParseIP(s.HostName).IsLoopback()) {
		return nil
	}
	_, known := find(h.keys, key)
	if _, vouched := find(h.portless, key); known || vouched && h.keys == nil {
		return nil
	}
	if certificate, ok := shown.(*ssh.Certificate); ok {
		if authority, ok := find(h.authorities, certificate.SignatureKey); ok {
			return h.checkCertificate(certificate, authority)
		}
	}
	if h.keys != nil {
		old := h.keys[max(0, slices.IndexFunc(h.keys, func(e entry) bool { return e.key.Type() == key.Type() }))]
		return Errorf(ErrHostKey, "the host key of %s has changed: it shows %s, but %s has %s; somebody may be intercepting "+
			"the connection; if the change is expected, run: ssh-keygen -f '%s' -R '%s'",
			s.Alias, describe(key), old.location(), describe(old.key), old.file, h.name)
	}
	return h.acceptNew(key)
}

func (h *hostKeyChecker) checkCertificate(certificate *ssh.Certificate, authority entry) error {
	checker := ssh.CertChecker{IsHostAuthority: func(ssh.PublicKey, string) bool { return true }}
	// OpenSSH lets a host certificate name its hosts by pattern.
	name := h.host
	if i := slices.IndexFunc(certificate.ValidPrincipals, func(p string) bool { return sshconfig.Match(p, name) }); i >= 0 {
		name = certificate.ValidPrincipals[i]
	}
	err := checker.CheckHostKey(net.JoinHostPort(name, h.settings.Port), nil, certificate)
	if format := certificate.Signature.Format; !allowsSignature(h.settings.CASignatureAlgorithms, format) {
		err = fmt.Errorf("it is signed with %s, which CASignatureAlgorithms does not have", format)
	}
	if err != nil {
		return Errorf(ErrHostKey, "the certificate of %s, from the authority at %s, is not valid: %s",
			h.settings.Alias, authority.location(), strings.TrimPrefix(err.Error(), "ssh: "))
	}
	return nil
}

// acceptNew trusts a host that is new, if the settings allow it.
func (h *hostKeyChecker) acceptNew(key ssh.PublicKey) error {
	s := h.settings
	var unread string
	if err := errors.Join(h.unread...); err != nil {
		unread = "; some known hosts could not be checked: " + strings.ReplaceAll(err.Error(), "\n", ", ")
	}
	if s.Strict != "" {
		return Errorf(ErrHostKey, "%s is not a known host, and %s; if %s is its key, add it to your known hosts, "+
			"or set the ssh option StrictHostKeyChecking=accept-new%s", s.Alias, s.Strict, describe(key), unread)
	}
	name := h.name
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
	h.keys = []entry{{key: key, file: "this connection"}} // for later key exchanges
	h.dialog.Note(fmt.Sprintf("%s is a new host, with the key %s; %s", h.name, describe(key), outcome+unread))
	return nil
}

func (h *hostKeyChecker) checkRevoked(shown ssh.PublicKey) error {
	keys := []ssh.PublicKey{shown}
	if certificate, ok := shown.(*ssh.Certificate); ok {
		keys = append(keys, certificate.Key, certificate.SignatureKey)
	}
	revoked := h.revoked
	for _, file := range h.settings.RevokedHostKeys {
		more, err := h.readRevoked(file, shown)
		if err != nil {
			return err
		}
		revoked = slices.Concat(revoked, more)
	}
	for _, key := range keys {
		if e, ok := find(revoked, key); ok {
			return Errorf(ErrHostKey, "the host key of %s, %s, is revoked at %s; ask the host's owner for a new one",
				h.settings.Alias, describe(key), e.location())
		}
	}
	return nil
}

// readRevoked returns the keys in a file of RevokedHostKeys. If that is a binary
// revocation list, ssh-keygen looks the shown key up instead.
func (h *hostKeyChecker) readRevoked(file string, shown ssh.PublicKey) (revoked []entry, _ error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, Errorf(ErrHostKey, "RevokedHostKeys cannot be checked: %v", err)
	}
	if bytes.HasPrefix(data, []byte("SSHKRL\n")) {
		query := h.settings.Command(h.ctx, cmp.Or(h.settings.Find("ssh-keygen"), "ssh-keygen"), "-Q", "-f", file, "/dev/stdin")
		query.Stdin = bytes.NewReader(ssh.MarshalAuthorizedKey(shown))
		if output, err := query.CombinedOutput(); err != nil {
			return nil, Errorf(ErrHostKey, "the host key of %s, %s, does not pass the revocation list %s: %s",
				h.settings.Alias, describe(shown), file, cmp.Or(string(bytes.TrimSpace(output)), err.Error()))
		}
		return nil, nil
	}
	for i, line := range bytes.Split(data, []byte("\n")) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		key, _, _, _, err := ssh.ParseAuthorizedKey(line)
		if err != nil { // It may have been meant for this host's key.
			return nil, Errorf(ErrHostKey, "RevokedHostKeys cannot be checked: %s:%d is not a public key", file, i+1)
		}
		revoked = append(revoked, entry{key: key, file: file, line: i + 1})
	}
	return revoked, nil
}

func describe(key ssh.PublicKey) string { return key.Type() + " " + ssh.FingerprintSHA256(key) }
