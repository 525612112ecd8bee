package sshsess_test

import (
	"encoding/base64"
	"encoding/pem"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/sshsess"
)

// withKey returns a rig whose server takes a key that its config does not name.
func withKey(t *testing.T, key sshtest.Key, config ...string) *rig {
	t.Helper()
	r := newRig(t, sshd(), append(config, "IdentityFile none")...)
	r.server.Authorize(t, key.Public)
	return r
}

func TestEachKindOfKeyFileLogsIn(t *testing.T) {
	t.Parallel()
	for _, key := range []sshtest.Key{
		sshtest.NewKey(t, "ed25519", ""),
		sshtest.NewKey(t, "ecdsa", ""),
		sshtest.NewKey(t, "ecdsa", "", "-m", "PKCS8"),
		sshtest.NewKey(t, "rsa", "", "-b", "1024", "-m", "PEM"),
	} {
		r := withKey(t, key)
		r.refuses(sshsess.ErrAuth, "no key to offer", "IdentityFile=")
		r.target.Identities = []string{key.File}
		r.connects()
	}
}

func TestTheRightKeyIsTriedAfterWrongAndBrokenOnes(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	broken := r.client.Home + "/broken"
	sshtest.Append(t, broken, "PuTTY-User-Key-File-3: ssh-ed25519")
	r.target.Identities = []string{sshtest.NewKey(t, "ed25519", "").File, broken}
	r.connects()

	r.target.Host = "no-such-user@prod"
	r.refuses(sshsess.ErrAuth, "as no-such-user", "offered "+r.target.Identities[0], "PuTTY's format")
}

func TestTheCallersAgentLogsIn(t *testing.T) {
	t.Parallel()
	key := sshtest.NewKey(t, "rsa", "", "-b", "1024")
	r := withKey(t, key)
	r.setenv("SSH_AUTH_SOCK=" + r.client.Home + "/gone")
	r.refuses(sshsess.ErrAuth, "no agent answers")
	r.setenv("SSH_AUTH_SOCK=" + sshtest.Agent(t, key))
	r.connects()
	r.target.Options = []string{"IdentityAgent=none"}
	r.refuses(sshsess.ErrAuth)
}

func TestIdentitiesOnlyPicksOneOfThirtyAgentKeys(t *testing.T) {
	t.Parallel()
	keys := make([]sshtest.Key, 30)
	for i := range keys {
		keys[i] = sshtest.NewKey(t, "ed25519", "")
	}
	right := keys[len(keys)-1]
	r := withKey(t, right, "IdentityAgent "+sshtest.Agent(t, keys...))
	os.Remove(right.File)
	r.refuses(sshsess.ErrAuth, "Too many authentication failures", "IdentitiesOnly")

	r.target.Options = []string{"IdentitiesOnly=yes"}
	r.refuses(sshsess.ErrAuth, "no key to offer")
	r.target.Options = append(r.target.Options, "IdentityFile="+right.File+".pub")
	r.connects()
}

func TestCertificatesLogIn(t *testing.T) {
	t.Parallel()
	authority, key := sshtest.NewKey(t, "ed25519", ""), sshtest.NewKey(t, "rsa", "", "-b", "1024")
	r := withKey(t, sshtest.Key{Public: "cert-authority " + authority.Public})
	certificate := authority.Certify(t, key, "-n", r.server.User)
	agent := sshtest.Agent(t, key)

	r.target.Identities = []string{key.File}
	r.connects()

	elsewhere := r.client.Home + "/certificate"
	equal(t, os.Rename(certificate, elsewhere), nil)
	r.refuses(sshsess.ErrAuth)
	r.target.Options = []string{"CertificateFile=~/certificate"}
	r.connects()

	r.target.Identities, r.target.Options = nil, []string{"IdentityAgent=" + agent}
	r.connects()
}

func TestAPassphraseIsASecretTurn(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"RFC4716", "PEM"} {
		key := sshtest.NewKey(t, "ecdsa", "芝麻开门", "-m", format)
		os.Remove(key.File + ".pub")
		r := withKey(t, key)
		r.target.Identities = []string{key.File}
		r.refuses(sshsess.ErrAuth, "passphrase of "+key.File, "never asks")

		s := r.open(ptycore.Secret)
		contains(t, s.opened.Status.Prompt, "passphrase")
		contains(t, s.send("guess", ptycore.Secret).Output, "Wrong passphrase")
		s.send("芝麻开门", ptycore.Prompt)
	}
}

func TestNoPassphraseIsAskedForAKeyThatTheServerWouldNotTake(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.target.Identities = []string{sshtest.NewKey(t, "ed25519", "locked").File}
	r.open(ptycore.Prompt)
}

func withPassword(t *testing.T, config ...string) *rig {
	t.Helper()
	return newRig(t, sshtest.Options{Password: true, Config: config})
}

func passwordOnly(t *testing.T) *rig {
	t.Helper()
	return withPassword(t, "PubkeyAuthentication no", "PasswordAuthentication yes", "UsePAM yes")
}

func TestAPasswordIsASecretTurnAndIsNeverShown(t *testing.T) {
	t.Parallel()
	s := passwordOnly(t).open(ptycore.Secret)
	equal(t, strings.TrimSpace(s.opened.Status.Prompt), "tester@prod's password:")
	equal(t, s.opened.Status.Certain, true)
	contains(t, s.send("sesame seed", ptycore.Secret).Output, "try again")
	s.send(sshtest.Password, ptycore.Prompt)
	equal(t, code(s.send("(exit 3)", ptycore.Prompt)), 3)
	equal(t, strings.Contains(s.transcript(), "sesame"), false)
}

func TestAPasswordCanBeTypedAndCorrectedKeyByKey(t *testing.T) {
	t.Parallel()
	s := passwordOnly(t).open(ptycore.Secret)
	for _, key := range []byte("oops\x15open 门\x7fsesamx\be\r\n") {
		if err := s.Type(t.Context(), []byte{key}); err != nil {
			t.Fatal(err)
		}
	}
	s.wait(ptycore.WaitOptions{}, ptycore.Prompt)
}

func TestAKeyAndThenAKeyboardInteractiveCodeLogIn(t *testing.T) {
	t.Parallel()
	r := withPassword(t, "UsePAM yes", "KbdInteractiveAuthentication yes", "AuthenticationMethods publickey,keyboard-interactive")
	r.refuses(sshsess.ErrAuth, "keyboard-interactive", "never asks")
	s := r.open(ptycore.Secret)
	contains(t, s.opened.Status.Prompt, "(tester@prod) Password:")
	s.send("wrong", ptycore.Secret)
	s.send(sshtest.Password, ptycore.Prompt)
}

func TestAFailureAfterAQuestionEndsTheSessionAsConnectFailed(t *testing.T) {
	t.Parallel()
	for want, act := range map[string]func(*rig, session){
		"not accepted": func(_ *rig, s session) {
			s.send("one", ptycore.Secret)
			s.send("two", ptycore.Secret)
			s.send("three", ptycore.Exited)
		},
		"interrupted":       func(_ *rig, s session) { _ = s.Type(t.Context(), []byte("op\x03")) },
		"connection closed": func(r *rig, _ session) { r.server.Drop() },
	} {
		r := passwordOnly(t)
		s := r.open(ptycore.Secret)
		act(r, s)
		reply := s.wait(ptycore.WaitOptions{Exit: true}, ptycore.Exited)
		equal(t, reply.Status.Reason, "connect-failed")
		equal(t, code(reply), -1)
		contains(t, s.transcript(), want)
	}
}

func TestClosingASessionAtItsQuestionDisconnects(t *testing.T) {
	t.Parallel()
	r := passwordOnly(t)
	equal(t, r.open(ptycore.Secret).Close(), nil)
	eventually(t, "the server is alone", func() bool { _, open := r.server.Connections(); return open == 0 })
}

func TestNoPasswordIsAskedForByACommandOrInBatchMode(t *testing.T) {
	t.Parallel()
	r := passwordOnly(t)
	r.refuses(sshsess.ErrAuth, "needs a password", "never asks")
	r.target.Options = []string{"BatchMode=yes"}
	_, err := r.tryOpen()
	isError(t, err, sshsess.ErrAuth, "BatchMode")
}

func TestTheAgentIsForwardedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	key := sshtest.NewKey(t, "ed25519", "")
	r.setenv("SSH_AUTH_SOCK=" + sshtest.Agent(t, key))
	equal(t, r.run("ssh-add -L").exit.Code, 2)
	r.target.Options = []string{"ForwardAgent=yes"}
	contains(t, r.run("ssh-add -L").stdout, key.Public)
}

func TestACommandPassesASecondStepThatAsksNothing(t *testing.T) {
	t.Parallel()
	opts := sshd("UsePAM yes", "KbdInteractiveAuthentication yes", "AuthenticationMethods publickey,keyboard-interactive")
	opts.Password, opts.PAM = true, "pam_permit.so"
	newRig(t, opts).connects()
}

func TestAKeyFileWithAnUnknownCipherIsNotBlamedOnThePassphrase(t *testing.T) {
	t.Parallel()
	key := sshtest.NewKey(t, "ed25519", "right", "-Z", "aes128-ctr")
	r := withKey(t, key)
	r.target.Identities = []string{key.File}
	contains(t, r.open(ptycore.Secret).send("right", ptycore.Exited).Output, "a cipher that ptyctl lacks")
}

// The file is written here, since ssh-keygen would need the device.
func TestASecurityKeysFileIsPassedOverWithAdvice(t *testing.T) {
	t.Parallel()
	public := ssh.Marshal(struct{ Type, Key, Application string }{ssh.KeyAlgoSKED25519, strings.Repeat("k", 32), "ssh:"})
	body := ssh.Marshal(struct {
		Cipher, KDF, Options string
		Keys                 uint32
		Public, Private      []byte
	}{Cipher: "none", KDF: "none", Keys: 1, Public: public, Private: append(make([]byte, 8), public...)})
	r := newRig(t, sshd(), "IdentityFile none")
	file := r.client.Home + "/id_sk"
	sshtest.Append(t, file, string(pem.EncodeToMemory(&pem.Block{Type: "OPENSSH PRIVATE KEY", Bytes: append([]byte("openssh-key-v1\x00"), body...)})))
	sshtest.Append(t, file+".pub", ssh.KeyAlgoSKED25519+" "+base64.StdEncoding.EncodeToString(public))
	r.target.Identities = []string{file}
	r.refuses(sshsess.ErrAuth, "security key", "ssh-add")
}

func TestAnUnrestrictedKeyLogsInFromAForwardedAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), "ForwardAgent yes")
	next := sshtest.Start(t, sshd())
	r.client.Add(t, "next", next, "IdentityFile none")
	r.setenv("SSH_AUTH_SOCK=" + sshtest.Agent(t, next.Key))
	p, socket := r.started("echo $SSH_AUTH_SOCK; exec sleep 300")
	defer func() { _ = p.End(0); _, _ = p.Wait() }()
	r.setenv("SSH_AUTH_SOCK=" + socket)
	r.target.Host = "next"
	equal(t, r.run("echo $HOME").stdout, next.Home+"\n")
}
