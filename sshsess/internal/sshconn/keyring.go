package sshconn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

// A keyring hands out the user's keys, one at a time. It opens nothing until the
// first is wanted.
type keyring struct {
	ctx      context.Context
	settings *sshconfig.Settings
	ask      func(secret, question string) (string, error)
	binding  binding
	// awaitUser gives the login more time until done is called.
	awaitUser func() (done func())

	loaded       bool
	left         []identity
	certificates []*ssh.Certificate
	offered      []string
	problems     []string
	closeAgent   context.CancelFunc
}

// An identity is a key, and where it is from.
type identity struct {
	ssh.Signer
	name string
	rank rank
}

// A rank orders the keys, since a server allows only a few tries.
type rank int

const (
	namedInAgent rank = iota
	namedExplicitly
	onlyInAgent
	onlyInFile
)

func (k *keyring) next() ssh.Signer {
	if !k.loaded {
		k.loaded, k.left = true, k.load()
	}
	for len(k.left) > 0 {
		key := k.left[0]
		k.left = k.left[1:]
		if locked, ok := key.Signer.(*lockedKey); ok && locked.public == nil {
			// An old file hides even its public key until it is unlocked.
			if locked.unlock() == nil {
				k.left = append(withCertificates([]identity{key}, k.certificates), k.left...)
			}
			continue
		}
		algorithms, err := userKeyAlgorithms(k.settings, key.PublicKey())
		if err != nil {
			k.unusable(key.name, err.Error())
			continue
		}
		k.offered = append(k.offered, key.name)
		// The library's signers for files, agents and certificates all take an algorithm.
		return limitedSigner{key.Signer.(ssh.AlgorithmSigner), algorithms}
	}
	return nil
}

// A limitedSigner signs only with some algorithms. The library's own cannot wrap
// a key of a type that only the agent knows.
type limitedSigner struct {
	ssh.AlgorithmSigner
	algorithms []string
}

func (s limitedSigner) Algorithms() []string { return s.algorithms }

func (k *keyring) unusable(name, why string) {
	k.problems = append(k.problems, name+" cannot be used: "+why)
}

func (k *keyring) load() []identity {
	s := k.settings
	held := k.agentKeys()
	var keys []identity
	for _, file := range s.Certificates {
		if !k.addCertificate(file) {
			k.problems = append(k.problems, file+" is not a certificate that can be read")
		}
	}
	for _, file := range slices.Concat(s.Preferred, s.Identities) {
		k.addCertificate(file)
		k.addCertificate(strings.TrimSuffix(file, ".pub") + "-cert.pub")
		keys = append(keys, k.fileKeys(file, held)...)
	}
	if !s.IdentitiesOnly {
		for _, signer := range held {
			keys = append(keys, identity{signer, "the agent's " + ssh.FingerprintSHA256(signer.PublicKey()), onlyInAgent})
		}
	}
	for _, certificate := range k.certificates {
		if !slices.ContainsFunc(keys, func(key identity) bool {
			return key.PublicKey() == nil || sameKey(plainKey(key.PublicKey()), certificate.Key)
		}) {
			k.unusable("the certificate for "+ssh.FingerprintSHA256(certificate.Key), "neither the agent nor an IdentityFile gives its key")
		}
	}
	slices.SortStableFunc(keys, func(a, b identity) int { return int(a.rank - b.rank) })
	return distinct(withCertificates(keys, k.certificates))
}

// addCertificate reports whether there is one in the file or, as ssh has it, in FILE.pub.
func (k *keyring) addCertificate(file string) bool {
	certificate, ok := cmp.Or(readPublic(file), readPublic(file+".pub")).(*ssh.Certificate)
	if ok {
		k.certificates = append(k.certificates, certificate)
	}
	return ok
}

func (k *keyring) agentKeys() []ssh.Signer {
	if k.settings.Agent == "" {
		return nil
	}
	ctx, closeAgent := context.WithCancel(k.ctx)
	k.closeAgent = closeAgent
	conn, err := openAgent(ctx, k.settings.Agent, k.binding)
	var signers []ssh.Signer
	if err == nil {
		signers, err = agent.NewClient(conn).Signers()
	}
	if err != nil {
		k.problems = append(k.problems, "no agent answers at "+k.settings.Agent)
	}
	for i, signer := range signers {
		signers[i] = agentKey{signer.(ssh.AlgorithmSigner), k}
	}
	return signers
}

// An agentKey is a key that the agent lists. It records a refusal to sign, which would
// otherwise look like the server's.
type agentKey struct {
	ssh.AlgorithmSigner
	keyring *keyring
}

func (a agentKey) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	defer a.keyring.awaitUser()() // The agent may ask for a touch or a confirmation.
	signature, err := a.AlgorithmSigner.SignWithAlgorithm(random, data, algorithm)
	if err != nil {
		a.keyring.problems = append(a.keyring.problems, "the agent would not sign with "+ssh.FingerprintSHA256(a.PublicKey())+
			" (a key from ssh-add -h signs only for its users, and for ptyctl only in an agent that is not forwarded)")
	}
	return signature, err
}

// fileKeys returns what signs for an identity file: the agent if it has that key,
// and the file itself otherwise.
func (k *keyring) fileKeys(file string, held []ssh.Signer) (keys []identity) {
	data, err := os.ReadFile(file)
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	var signer ssh.Signer
	if encryptedPKCS8(data) != nil {
		err = &ssh.PassphraseMissingError{}
	} else if err == nil {
		signer, err = ssh.ParsePrivateKey(data)
	}
	public := readPublic(file + ".pub")
	if missing, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		if missing.PublicKey != nil {
			public = missing.PublicKey
		}
		signer = &lockedKey{keyring: k, file: file, data: data, public: public}
	} else if err == nil {
		public = signer.PublicKey()
	} else if own := readPublic(file); own != nil {
		public, err = own, errors.New("it is a public key, and the agent does not have it")
	}
	if signer != nil {
		if err = checkKeyMode(file); err != nil {
			signer = nil
		}
	}

	for _, inAgent := range held {
		if public != nil && sameKey(plainKey(inAgent.PublicKey()), plainKey(public)) {
			keys = append(keys, identity{inAgent, file, namedInAgent})
		}
	}
	switch {
	case keys != nil:
	case signer != nil && slices.Contains(k.settings.Preferred, file):
		keys = append(keys, identity{signer, file, namedExplicitly})
	case signer != nil:
		keys = append(keys, identity{signer, file, onlyInFile})
	case isCertificate(public): // Another file may have its key.
	case !errors.Is(err, fs.ErrNotExist):
		k.unusable(file, whyUnusable(data, public, err))
	}
	return keys
}

func whyUnusable(data []byte, public ssh.PublicKey, err error) string {
	switch {
	case bytes.HasPrefix(data, []byte("PuTTY")):
		return "it is in PuTTY's format; export it as an OpenSSH key"
	case public != nil && strings.HasPrefix(public.Type(), "sk-"):
		return "a security key works only through the agent; load it with ssh-add"
	}
	return strings.TrimPrefix(err.Error(), "ssh: ")
}

// withCertificates puts each certificate before the key that it is for.
func withCertificates(keys []identity, certificates []*ssh.Certificate) (all []identity) {
	for _, key := range keys {
		for _, certificate := range certificates {
			if key.PublicKey() == nil {
				break
			}
			if signer, err := ssh.NewCertSigner(certificate, key.Signer); err == nil { // It fails for another key's.
				all = append(all, identity{Signer: signer, name: "the certificate of " + key.name})
			}
		}
		all = append(all, key)
	}
	return all
}

func distinct(keys []identity) []identity {
	seen := map[string]bool{}
	return slices.DeleteFunc(keys, func(key identity) bool {
		id := key.name
		if public := key.PublicKey(); public != nil {
			id = string(public.Marshal())
		}
		again := seen[id]
		seen[id] = true
		return again
	})
}

// summary says which keys were offered, and which could not be.
func (k *keyring) summary() []string {
	const mostNamed = 3
	problems := slices.Compact(slices.Sorted(slices.Values(k.problems)))
	switch more := len(k.offered) - mostNamed; {
	case !k.loaded:
		return nil
	case len(k.offered) == 0:
		return append([]string{"there is no key to offer"}, problems...)
	case more > 0:
		return append([]string{fmt.Sprintf("offered %s and %d more", strings.Join(k.offered[:mostNamed], ", "), more)}, problems...)
	}
	return append([]string{"offered " + strings.Join(k.offered, ", ")}, problems...)
}

func (k *keyring) close() {
	if k.closeAgent != nil {
		k.closeAgent()
	}
}

// readPublic returns the key or certificate in a file, or nil.
func readPublic(file string) ssh.PublicKey {
	data, _ := os.ReadFile(file)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	return key
}

// plainKey returns the key that a certificate is for, or the key itself.
func plainKey(key ssh.PublicKey) ssh.PublicKey {
	parsed, _ := ssh.ParsePublicKey(key.Marshal()) // An agent's keys come unparsed.
	if certificate, ok := parsed.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}

func isCertificate(key ssh.PublicKey) bool {
	_, ok := key.(*ssh.Certificate)
	return ok
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }
