package sshconn

import (
	"crypto/rsa"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

// checkKeySize applies RequiredRSASize to a user's or a host's key.
func checkKeySize(s *sshconfig.Settings, key ssh.PublicKey) error {
	parsed, _ := ssh.ParsePublicKey(plainKey(key).Marshal()) // An agent's keys come unparsed.
	if known, ok := parsed.(ssh.CryptoPublicKey); ok {
		if key, ok := known.CryptoPublicKey().(*rsa.PublicKey); ok && key.N.BitLen() < s.RequiredRSASize {
			return fmt.Errorf("it has %d bits, and RequiredRSASize is %d", key.N.BitLen(), s.RequiredRSASize)
		}
	}
	return nil
}

// allowsSignature reports whether a list of ssh_config has an algorithm. As in OpenSSH,
// the default is all but those that use SHA-1.
func allowsSignature(list, algorithm string) bool {
	var defaults []string
	if !strings.HasPrefix(algorithm, "ssh-rsa") && !strings.HasPrefix(algorithm, "ssh-dss") {
		defaults = []string{algorithm}
	}
	return sshconfig.MatchList(applyList(list, defaults), algorithm)
}

// userKeyAlgorithms returns the ways in which the settings let a key or certificate sign,
// best first, or an error if there is none.
func userKeyAlgorithms(s *sshconfig.Settings, key ssh.PublicKey) ([]string, error) {
	if err := checkKeySize(s, key); err != nil {
		return nil, err
	}
	plain := plainKey(key).Type()
	algorithms := []string{plain}
	if plain == ssh.KeyAlgoRSA {
		algorithms = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	}
	algorithms = slices.DeleteFunc(algorithms, func(name string) bool {
		if key.Type() != plain {
			name = strings.TrimSuffix(name, "@openssh.com") + "-cert-v01@openssh.com"
		}
		return !allowsSignature(s.PubkeyAlgorithms, name)
	})
	if len(algorithms) == 0 {
		return nil, fmt.Errorf("PubkeyAcceptedAlgorithms has nothing for a key of the type %s", key.Type())
	}
	return algorithms, nil
}
