package sshconn

import (
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

// algorithms returns the algorithms that the settings allow. The library skips
// those that it lacks, so each list only needs one that it has.
func algorithms(s *sshconfig.Settings) (ssh.Algorithms, error) {
	offer, old := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	offer.MACs = applyList(s.MACs, offer.MACs) // Most ciphers need none.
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
		*kind.names = applyList(kind.list, *kind.names)
		if !slices.ContainsFunc(*kind.names, func(name string) bool { return slices.Contains(known, name) }) {
			return offer, Errorf(sshconfig.ErrInvalid, "ptyctl has none of the %s that are set for %s (%s); add one of %s",
				kind.option, s.Alias, kind.list, strings.Join(known, ", "))
		}
	}
	return offer, nil
}

// applyList reads a list of ssh_config, which may add to the defaults (+), take from
// them (-) or go before them (^).
func applyList(list string, defaults []string) []string {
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
