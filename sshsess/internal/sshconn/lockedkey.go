package sshconn

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/crypto/ssh"
)

// A lockedKey is a key file with a passphrase, which it asks for only once the
// server has said that it would take the key.
type lockedKey struct {
	keyring *keyring
	file    string
	data    []byte
	public  ssh.PublicKey // nil if only the passphrase reveals it

	signer ssh.AlgorithmSigner
	err    error
}

func (k *lockedKey) PublicKey() ssh.PublicKey { return k.public }

func (k *lockedKey) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return k.SignWithAlgorithm(random, data, "")
}

func (k *lockedKey) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	if err := k.unlock(); err != nil {
		return nil, err
	}
	return k.signer.SignWithAlgorithm(random, data, algorithm)
}

func (k *lockedKey) unlock() error {
	if k.signer == nil && k.err == nil {
		k.err = k.askPassphrase()
	}
	return k.err
}

func (k *lockedKey) decrypt(passphrase string) (ssh.Signer, error) {
	if der := encryptedPKCS8(k.data); der != nil {
		return decryptPKCS8(der, passphrase)
	}
	return ssh.ParsePrivateKeyWithPassphrase(k.data, []byte(passphrase))
}

// askPassphrase gives up at an empty answer, as ssh does.
func (k *lockedKey) askPassphrase() error {
	question := "Enter passphrase for key '" + k.file + "': "
	problem := k.file + " was not unlocked"
	for range max(1, k.keyring.settings.Prompts) {
		passphrase, err := k.keyring.ask("the passphrase of "+k.file, question)
		if err != nil {
			return err
		}
		if passphrase == "" {
			break
		}
		signer, err := k.decrypt(passphrase)
		if signer, ok := signer.(ssh.AlgorithmSigner); ok {
			k.signer, k.public = signer, signer.PublicKey()
			return nil
		}
		if errors.Is(err, errDamagedKey) {
			problem = k.file + " is damaged"
			break
		}
		if err != nil && strings.Contains(err.Error(), errUnknownCipher.Error()) { // The library has no type for this.
			problem = k.file + " has a cipher that ptyctl lacks; load it with ssh-add"
			break
		}
		question = "Wrong passphrase.\nEnter passphrase for key '" + k.file + "': "
	}
	k.keyring.problems = append(k.keyring.problems, problem)
	return errors.New(problem)
}
