package sshconn

import (
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

// algorithms returns what the settings allow of those that the library has. It
// skips the others by itself, so each list is only checked for one that it has.
func algorithms(s *sshconfig.Settings) (ssh.Algorithms, error) {
	offer, old := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	offer.MACs = choose(s.MACs, offer.MACs) // Most ciphers need none.
	for _, kind := range []struct {
		option, list string
		names        *[]string
		more         []string
	}{
		{"Ciphers", s.Ciphers, &offer.Ciphers, old.Ciphers},
		{"KexAlgorithms", s.KeyExchanges, &offer.KeyExchanges, append(old.KeyExchanges, "curve25519-sha256@libssh.org")},
		{"HostKeyAlgorithms", s.HostKeyAlgorithms, &offer.HostKeys, old.HostKeys},
	} {
		known := slices.Concat(*kind.names, kind.more)
		*kind.names = choose(kind.list, *kind.names)
		if !slices.ContainsFunc(*kind.names, func(name string) bool { return slices.Contains(known, name) }) {
			return offer, Errorf(sshconfig.ErrInvalid, "ptyctl has none of the %s that are set for %s (%s); add one of %s",
				kind.option, s.Alias, kind.list, strings.Join(known, ", "))
		}
	}
	return offer, nil
}

// choose reads a list of ssh_config, which may add to the defaults (+), take from
// them (-) or go before them (^).
func choose(list string, defaults []string) []string {
	names := strings.Split(strings.TrimLeft(list, "+-^"), ",")
	switch {
	case list == "":
		return defaults
	case list[0] == '+':
		return append(defaults, names...)
	case list[0] == '^':
		return append(names, defaults...)
	case list[0] == '-':
		return slices.DeleteFunc(defaults, func(name string) bool { return sshconfig.MatchList(names, name) })
	}
	return names
}

func noCommonAlgorithm(s *sshconfig.Settings, mismatch *ssh.AlgorithmNegotiationError) error {
	return Errorf(ErrUnreachable, "%s shares no %s with ptyctl: it takes %s; allow one with an ssh option, "+
		"or open the program ssh itself in a session", s.Alias, mismatch.What, strings.Join(mismatch.RequestedAlgorithms, ", "))
}
