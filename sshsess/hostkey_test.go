package sshsess_test

import (
	"os"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/sshsess"
)

const strict = "StrictHostKeyChecking yes"

// knows replaces the known hosts.
func (r *rig) knows(lines ...string) {
	os.Remove(r.client.KnownHosts)
	sshtest.Append(r, r.client.KnownHosts, lines...)
}

func TestANewHostIsRecordedAndReportedOnce(t *testing.T) {
	t.Parallel()
	for _, hash := range []string{"no", "yes"} {
		r := newRig(t, sshd(), "HashKnownHosts "+hash)
		equal(t, os.WriteFile(r.client.KnownHosts, []byte("# no newline"), 0o600), nil)
		contains(t, r.connects().notes, "new host", "SHA256:", r.client.KnownHosts)
		equal(t, r.connects().notes, "")
		equal(t, strings.Contains(read(t, r.client.KnownHosts), "127.0.0.1"), hash == "no")
		sshtest.Keygen(t, "-F", r.server.Name(), "-f", r.client.KnownHosts)
	}
}

func TestASessionShowsThatItsHostIsNew(t *testing.T) {
	t.Parallel()
	contains(t, newRig(t, sshd()).open(ptycore.Prompt).opened.Output, "new host")
}

func TestAStrictConfigRefusesANewHost(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), strict)
	r.refuses(sshsess.ErrHostKey, "not a known host", "StrictHostKeyChecking")
	_, err := os.Stat(r.client.KnownHosts)
	equal(t, os.IsNotExist(err), true)
}

func TestAChangedKeyIsRefusedWithItsFileAndLine(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), "StrictHostKeyChecking no")
	for _, old := range []sshtest.Key{sshtest.NewKey(t, "ed25519", ""), sshtest.NewKey(t, "rsa", "", "-b", "1024")} {
		r.knows("# a comment", "other "+r.server.Ed25519.Public, r.server.Name()+" "+old.Public)
		before := read(t, r.client.KnownHosts)
		r.refuses(sshsess.ErrHostKey, "has changed", r.client.KnownHosts+":3", "ssh-keygen")
		equal(t, read(t, r.client.KnownHosts), before)
	}
	_, err := r.tryOpen()
	isError(t, err, sshsess.ErrHostKey)
}

func TestKnownHostsAreReadAsOpenSSHReadsThem(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), strict)
	name, ed25519 := r.server.Name(), " "+r.server.Ed25519.Public
	for _, lines := range [][]string{
		{name + ed25519}, // only one of the server's key types
		{name + " " + r.server.ECDSA.Public},
		{"not a line", name + " ssh-ed25519 AAAA", "@odd", "|1|x" + ed25519, name + ed25519},
		{"\ufeffother," + name + ed25519 + " a comment of many words\r"},
		{"*,!other" + ed25519},
		{"127.0.0.1" + ed25519},
		{name + " " + sshtest.NewKey(t, "ed25519", "").Public, name + ed25519},
	} {
		r.knows(lines...)
		r.connects()
	}
	sshtest.Keygen(t, "-H", "-f", r.client.KnownHosts)
	r.connects()

	for _, line := range []string{"not a line", "[127.0.0.1]:1" + ed25519, "*,!*127.0.0.1*" + ed25519, "@cert-authority *" + ed25519} {
		r.knows(line)
		r.refuses(sshsess.ErrHostKey, "not a known host")
	}
}

func TestHostKeyAliasNamesTheEntry(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), strict, "HostKeyAlias cluster")
	r.knows("cluster "+r.server.ECDSA.Public, r.server.Name()+" "+sshtest.NewKey(t, "ecdsa", "").Public)
	r.connects()
}

func TestARevokedKeyIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	key := r.server.Ed25519
	r.knows(r.server.Name()+" "+key.Public, "@revoked * "+key.Public)
	r.refuses(sshsess.ErrHostKey, "revoked", r.client.KnownHosts+":2")

	r.knows(r.server.Name() + " " + key.Public)
	r.target.Options = []string{"RevokedHostKeys=" + key.File + ".pub"}
	r.refuses(sshsess.ErrHostKey, "revoked", key.File+".pub:1")

	list := r.client.Home + "/list"
	r.target.Options = []string{"RevokedHostKeys=" + list}
	sshtest.Keygen(t, "-k", "-f", list, r.server.ECDSA.File+".pub")
	r.connects()
	sshtest.Keygen(t, "-k", "-u", "-f", list, key.File+".pub")
	r.refuses(sshsess.ErrHostKey, "revocation list")
}

func TestAnAuthorityVouchesForAHost(t *testing.T) {
	t.Parallel()
	authority, key := sshtest.NewKey(t, "ed25519", ""), sshtest.NewKey(t, "ed25519", "")
	certificate := authority.Certify(t, key, "-h", "-n", "127.0.0.1")
	r := newRig(t, sshd("HostKey "+key.File, "HostCertificate "+certificate), strict)
	trusted := "@cert-authority 127.0.0.* " + authority.Public
	r.knows(trusted)
	r.connects()

	r.knows(r.server.Name()+" "+key.Public, "@cert-authority * "+r.server.Key.Public)
	r.connects()

	r.knows(trusted, "@revoked * "+authority.Public)
	r.refuses(sshsess.ErrHostKey, "revoked")

	r.knows(trusted)
	authority.Certify(t, key, "-h", "-n", "elsewhere")
	r.refuses(sshsess.ErrHostKey, "certificate", r.client.KnownHosts+":1")
	authority.Certify(t, key, "-h", "-n", "127.0.0.1", "-V", "20200101:20200102")
	r.refuses(sshsess.ErrHostKey, "expired")
}

func TestANewHostIsReportedEvenIfTheCommandCannotRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.shell.Dir = "/missing"
	r.refuses(sshsess.ErrInvalid, "/missing", "new host")
}

func TestARevokedKeyIsRefusedByALaxConfigToo(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), "StrictHostKeyChecking no", "HostKeyAlgorithms ssh-ed25519")
	r.knows("@revoked * " + r.server.Ed25519.Public)
	r.refuses(sshsess.ErrHostKey, "revoked", r.client.KnownHosts+":1")
}
