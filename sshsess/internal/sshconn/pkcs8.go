package sshconn

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"hash"

	"golang.org/x/crypto/ssh"
)

// The library reads no encrypted PKCS#8, which ssh-keygen -m PKCS8 and openssl write.
// This file reads its usual scheme: PBES2 with PBKDF2, from RFC 8018.

const (
	oidPBES2  = "1.2.840.113549.1.5.13"
	oidPBKDF2 = "1.2.840.113549.1.5.12"
)

var pbkdf2Hashes = map[string]func() hash.Hash{
	"":                    sha1.New, // the default
	"1.2.840.113549.2.7":  sha1.New,
	"1.2.840.113549.2.8":  sha256.New224,
	"1.2.840.113549.2.9":  sha256.New,
	"1.2.840.113549.2.10": sha512.New384,
	"1.2.840.113549.2.11": sha512.New,
}

var cbcCiphers = map[string]struct {
	newBlock func(key []byte) (cipher.Block, error)
	keySize  int
}{
	"2.16.840.1.101.3.4.1.2":  {aes.NewCipher, 16},
	"2.16.840.1.101.3.4.1.22": {aes.NewCipher, 24},
	"2.16.840.1.101.3.4.1.42": {aes.NewCipher, 32},
	"1.2.840.113549.3.7":      {des.NewTripleDESCipher, 24},
}

var (
	errUnknownCipher = errors.New("unknown cipher")
	errDamagedKey    = errors.New("damaged key")
)

// encryptedPKCS8 returns the contents of a key file of that format, or nil.
func encryptedPKCS8(file []byte) []byte {
	if block, _ := pem.Decode(file); block != nil && block.Type == "ENCRYPTED PRIVATE KEY" {
		return block.Bytes
	}
	return nil
}

func decryptPKCS8(der []byte, passphrase string) (ssh.Signer, error) {
	var (
		file struct {
			Scheme pkix.AlgorithmIdentifier
			Data   []byte
		}
		scheme struct{ KDF, Cipher pkix.AlgorithmIdentifier }
		kdf    struct {
			Salt       []byte
			Iterations int
			KeySize    int                      `asn1:"optional"`
			Hash       pkix.AlgorithmIdentifier `asn1:"optional"`
		}
		iv []byte
	)
	if !parseDER(der, &file) {
		return nil, errDamagedKey
	}
	if file.Scheme.Algorithm.String() != oidPBES2 || !parseDER(file.Scheme.Parameters.FullBytes, &scheme) ||
		scheme.KDF.Algorithm.String() != oidPBKDF2 || !parseDER(scheme.KDF.Parameters.FullBytes, &kdf) {
		return nil, errUnknownCipher
	}
	newHash, cbc := pbkdf2Hashes[kdf.Hash.Algorithm.String()], cbcCiphers[scheme.Cipher.Algorithm.String()]
	if newHash == nil || cbc.newBlock == nil {
		return nil, errUnknownCipher
	}
	secret, err := pbkdf2.Key(newHash, passphrase, kdf.Salt, kdf.Iterations, cbc.keySize)
	if err != nil {
		return nil, errUnknownCipher
	}
	block, err := cbc.newBlock(secret)
	if err != nil || !parseDER(scheme.Cipher.Parameters.FullBytes, &iv) || len(iv) != block.BlockSize() || len(file.Data)%len(iv) != 0 {
		return nil, errDamagedKey
	}
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(file.Data, file.Data)
	var unpadded asn1.RawValue
	if !parseDER(file.Data, &unpadded) {
		return nil, x509.IncorrectPasswordError
	}
	key, err := x509.ParsePKCS8PrivateKey(unpadded.FullBytes)
	if err != nil {
		return nil, err
	}
	return ssh.NewSignerFromKey(key)
}

func parseDER[T any](der []byte, into *T) bool {
	_, err := asn1.Unmarshal(der, into)
	return err == nil
}
