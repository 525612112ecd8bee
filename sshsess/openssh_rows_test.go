package sshsess_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/sshsess"
)

const denied = "Permission denied"

// untilRekeyed writes more than a channel's window, so it cannot end before new keys are in use.
const rekeyOften, untilRekeyed = "RekeyLimit 1M", "head -c 3500000 /dev/zero >&2"

func TestAsSSHRunsCommands(t *testing.T) {
	t.Parallel()
	compareWithSSH(t, []row{
		{name: "every byte"},
		{name: "input", command: "cat; exit 255", stdin: strings.Repeat("in\x00\xff\r\n", 50_000), prints: "in\x00"},
		{name: "quoting", command: "printf '%s|' \"a  b\" 'c\\d' $((1+2)) \\! 门\necho \"$0\" # end", prints: `a  b|c\d|3|!|门|`},
		{
			name: "variables", sshd: []string{"AcceptEnv A_*"}, config: []string{"SendEnv A_* B_*", `SetEnv A_SET="x  y" A_BOTH=set`},
			setup:   func(s *scene) { s.setenv("A_SENT=1"); s.setenv("A_BOTH=sent"); s.setenv("B_SENT=2") },
			command: `echo "$A_SENT,$A_SET,$A_BOTH,$B_SENT,"`, prints: "1,x  y,set,,",
		},
		{name: "forced command", sshd: []string{"ForceCommand echo forced; exit 3"}, command: "echo mine", prints: "forced", hides: "mine"},
		{name: "TERM", terminal: true, command: "echo $TERM", prints: "xterm-256color"},
		{name: "SetEnv TERM", config: []string{"SetEnv A=1 TERM=vt220"}, terminal: true, command: "echo $TERM", prints: "vt220"},
	})
}

func TestAsSSHFindsHosts(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	host := func(name string) func(*scene) { return func(s *scene) { s.name, s.target.Host = name, name } }
	url := func(format string) func(*scene) {
		return func(s *scene) { s.target.Host = fmt.Sprintf(format, s.server.Port); s.set("Port 1") }
	}
	jump := func(format string) func(*scene) {
		return func(s *scene) {
			s.others = []string{"Host jump", "Port 1"} // The port in ProxyJump must count.
			s.set(fmt.Sprintf(format, s.anotherHost("jump", "IdentityFile "+s.server.Key.File).Port))
		}
	}
	compareWithSSH(t, []row{
		{name: "colon in a name", setup: host("db:prod")},
		{name: "number after a colon", setup: host("db:1")},
		{name: "URL", setup: url("ssh://prod:%d")},
		{name: "URL with a slash", setup: url("ssh://prod:%d/")},
		{name: "URL with no port", setup: func(s *scene) { s.target.Host = "ssh://prod/" }},
		{name: "URL with an escaped user", config: []string{"User no-such-user"}, setup: func(s *scene) {
			s.target.Host = fmt.Sprintf("ssh://%%%x%s@prod", s.server.User[0], s.server.User[1:])
		}},
		{name: "URL with a path", setup: url("ssh://prod:%d/srv"), refused: sshsess.ErrInvalid, sshSays: "usage", weSay: "folder"},
		{name: "jump", setup: jump("ProxyJump jump:%d")},
		{name: "jump as a URL", setup: jump("ProxyJump ssh://jump:%d/")},
		{name: "two jumps", config: []string{"ProxyJump one,%r@%n-two"}, setup: func(s *scene) {
			s.anotherHost("one", "IdentityFile "+s.server.Key.File)
			s.anotherHost("prod-two", "IdentityFile "+s.server.Key.File, "User no-such-user")
		}},
		{name: "jump turned off", config: []string{"ProxyJump none", "ProxyJump jump"}, setup: func(s *scene) { s.anotherHost("jump") }},
		{name: "ProxyCommand for a name with a colon", setup: func(s *scene) {
			s.anotherHost("jump", "IdentityFile "+s.server.Key.File)
			host("vm:one")(s)
			s.knows(read(s, s.client.KnownHosts), fmt.Sprintf("[vm:one]:%d %s", s.server.Port, s.server.Ed25519.Public))
			s.set("HostName %h", "ProxyCommand ssh -F "+s.client.Config+" -W 127.0.0.1:%p jump")
		}},
		{name: "BindAddress", config: []string{"BindAddress 127.0.0.2"}, command: "echo ${SSH_CLIENT%% *}", prints: "127.0.0.2", setup: func(s *scene) {
			if runtime.GOOS != "linux" {
				s.Skip("only Linux has a second loopback address")
			}
		}},
		{name: "AddressFamily", config: []string{"AddressFamily inet6"}, refused: sshsess.ErrUnreachable, sshSays: "resolve", weSay: "address"},
		{
			name: "no common cipher", sshd: []string{"Ciphers aes128-ctr"}, config: []string{"Ciphers aes256-ctr"},
			refused: sshsess.ErrUnreachable, sshSays: "no matching cipher", weSay: "cipher",
		},
		{
			name: "only a MAC that ptyctl lacks", sshd: []string{"Ciphers aes128-ctr", "MACs umac-128@openssh.com"},
			refused: sshsess.ErrUnreachable, sshConnects: true, weSay: "umac-128",
		},
		{
			name: "no common MAC", sshd: []string{"Ciphers aes128-ctr", "MACs hmac-sha1"}, config: []string{"MACs umac-128@openssh.com"},
			refused: sshsess.ErrUnreachable, sshSays: "no matching MAC", weSay: "MAC",
		},
		{
			name: "SHA-1 key exchange", sshd: []string{"KexAlgorithms diffie-hellman-group14-sha1"}, config: []string{"KexAlgorithms -sntrup*"},
			refused: sshsess.ErrUnreachable, sshSays: "no matching key exchange", weSay: "key exchange",
		},
	})
}

func TestAsSSHReadsConfigs(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	saved := func(oldNew ...string) func(*scene) {
		return func(s *scene) { s.saveAs = strings.NewReplacer(oldNew...).Replace }
	}
	// keyAt moves the key to a file in the client's home, and names it in the config.
	keyAt := func(s *scene, file, written string) {
		equal(s, os.Rename(s.server.Key.File, s.file(file)), nil)
		s.set("IdentityFile " + written)
	}
	// jumpsTo returns what ssh itself makes of a token, on the way through two jumps.
	jumpsTo := func(s *scene, token string) string {
		for _, name := range []string{"one", "two"} {
			s.anotherHost(name, "IdentityFile "+s.file(name, read(s, s.server.Key.File)))
		}
		s.set("ProxyJump one,"+s.server.User+"@two", "IdentityFile none")
		s.writeConfig()
		output, err := exec.Command(testenv.Need(s, "ssh"), "-GF", s.client.Config, "-o", "RemoteCommand=<"+token+">", "prod").Output()
		equal(s, err, nil)
		return strings.FieldsFunc(string(output), func(r rune) bool { return r == '<' || r == '>' })[1]
	}
	compareWithSSH(t, []row{
		{name: "CRLF", setup: saved("\n", "\r\n")},
		{name: "tabs and equals signs", setup: saved("\nPort ", "\n\tport\t=\t", "\nUser ", "\n  USER=", "Host prod", `Host="prod" # ours`)},
		{name: "byte order mark", setup: saved("Host prod", "\ufeffHost prod"), refused: sshsess.ErrInvalid, sshSays: "Bad configuration", weSay: "line 1"},
		{name: "Include and Match", config: []string{"IdentityFile none"}, setup: func(s *scene) {
			s.file("conf d/a.conf", `Match final host 127.0.0.1 exec "test %n = prod"`, "IdentityFile "+s.server.Key.File)
			s.others = []string{`Include "` + s.client.Home + `/conf d/*.conf"`}
		}},
		{name: "tokens", setup: func(s *scene) { keyAt(s, "prod 127.0.0.1 %p "+s.server.User, `"%n %h %%p %r"`) }},
		{name: "a variable's value is text", setup: func(s *scene) { s.setenv("KEY=100%done"); keyAt(s, "100%done", "${KEY}") }},
		{name: "hash of a connection with jumps", setup: func(s *scene) { keyAt(s, jumpsTo(s, "%C"), "%C") }},
		{name: "name of the jump", setup: func(s *scene) { s.needOpenSSH(9, 6); keyAt(s, jumpsTo(s, "%j"), "%j") }},
		{name: "none as a name", config: []string{"HostKeyAlias none"}, setup: func(s *scene) { s.knows("none " + s.server.Ed25519.Public) }},
	})
}

func TestAsSSHChecksHostKeys(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	rsa, authority := sshtest.NewKey(t, "rsa", "", "-b", "1024"), sshtest.NewKey(t, "rsa", "", "-b", "1024")
	rsaHost, knowsRSA := []string{"HostKey " + rsa.File}, func(s *scene) { s.knows(s.server.Name() + " " + rsa.Public) }
	certified := func(algorithm string) []string {
		key := sshtest.NewKey(t, "ed25519", "")
		return []string{"HostKey " + key.File, "HostCertificate " + authority.Certify(t, key, "-h", "-n", "127.0.0.1", "-t", algorithm)}
	}
	trusts := func(s *scene) { s.knows("@cert-authority * " + authority.Public) }
	changed := func(s *scene) { s.knows(s.server.Name() + " " + s.server.Key.Public) }
	// knownIn lists files, with HOME for the client's home, and puts the key in one.
	knownIn := func(list, file string) func(*scene) {
		return func(s *scene) {
			s.set(strings.ReplaceAll(list, "HOME", s.client.Home))
			s.file(file, s.hostLine())
			s.knows()
		}
	}
	revoked := func(line string) func(*scene) {
		return func(s *scene) {
			s.set("RevokedHostKeys " + s.file("revoked", "# keys", "", strings.ReplaceAll(line, "KEY", s.server.Ed25519.Public)))
		}
	}
	const acceptNew, failed = "StrictHostKeyChecking accept-new", "verification failed"
	hostKey := sshsess.ErrHostKey
	compareWithSSH(t, []row{
		{name: "new", config: []string{acceptNew}, setup: func(s *scene) { s.knows(); s.set("HostKeyAlgorithms ssh-ed25519") }},
		{name: "new and strict", setup: func(s *scene) { s.knows() }, refused: hostKey, sshSays: failed, weSay: "not a known host"},
		{
			name: "new and nobody to ask", config: []string{"StrictHostKeyChecking ask", "BatchMode yes"}, setup: func(s *scene) { s.knows() },
			weConnect: true, sshSays: failed, weSay: "is a new host",
		},
		{name: "new with no file", config: []string{acceptNew, "UserKnownHostsFile none"}, refused: hostKey, sshSays: failed, weSay: "UserKnownHostsFile is none"},
		{name: "new with the null device", config: []string{acceptNew, "UserKnownHostsFile /dev/null"}},
		{name: "changed", config: []string{acceptNew}, setup: changed, refused: hostKey, sshSays: "HAS CHANGED", weSay: "has changed"},
		{name: "changed and lax", config: []string{"StrictHostKeyChecking no"}, setup: changed, refused: hostKey, sshConnects: true, weSay: "has changed"},
		{name: "localhost", config: []string{"NoHostAuthenticationForLocalhost yes"}, setup: changed},
		{
			name: "KnownHostsCommand", config: []string{acceptNew, "KnownHostsCommand /usr/bin/env true"}, setup: func(s *scene) { s.knows() },
			refused: hostKey, sshConnects: true, weSay: "KnownHostsCommand",
		},

		{name: "second file relative", setup: knownIn("UserKnownHostsFile HOME/a b", "b")},
		{name: "first of them full", setup: knownIn("UserKnownHostsFile HOME/a b", "a")},
		{name: "one file with a space", setup: knownIn(`UserKnownHostsFile "HOME/a b"`, "a b")},
		{name: "relative with a space", setup: knownIn(`UserKnownHostsFile "a b" c`, "a b")},
		{name: "variable with a space", setup: func(s *scene) {
			s.setenv("DIR=" + s.client.Home + "/a b")
			knownIn("UserKnownHostsFile ${DIR}/c d", "a b/c")(s)
		}},
		{name: "escaped space", setup: knownIn(`UserKnownHostsFile a\ b c`, "a b")},
		{name: "quotes inside a path", setup: knownIn(`UserKnownHostsFile HOME/"a b"/c d`, "d")},
		{name: "percent sign", setup: knownIn("UserKnownHostsFile HOME/100%%done", "100%done")},
		{name: "global file has no tokens", setup: knownIn("GlobalKnownHostsFile HOME/%h", "%h")},
		{name: "global file relative", setup: knownIn("GlobalKnownHostsFile HOME/a b", "b")},
		{
			name: "half of a file with a space", setup: knownIn(`UserKnownHostsFile "HOME/a b"`, "b"),
			refused: hostKey, sshSays: failed, weSay: "not a known host",
		},
		// Even root can read neither a folder nor a path through a file.
		{name: "unreadable files", setup: knownIn("UserKnownHostsFile HOME HOME/a/b HOME/a", "a")},
		{name: "new with an unreadable file", config: []string{acceptNew}, setup: knownIn("UserKnownHostsFile HOME/a/b", "a")},
		{name: "strict with an unreadable file", setup: knownIn("UserKnownHostsFile HOME/a/b", "a"), refused: hostKey, sshSays: failed, weSay: "could not be checked"},

		{name: "another key revoked", setup: revoked(rsa.Public)},
		{name: "revoked", setup: revoked("KEY"), refused: hostKey, sshSays: "revoked by", weSay: "is revoked"},
		{name: "revoked on localhost", config: []string{"NoHostAuthenticationForLocalhost yes"}, setup: revoked("KEY"), refused: hostKey, sshSays: "revoked by", weSay: "is revoked"},
		{name: "revocations with a space", setup: func(s *scene) { s.set(`RevokedHostKeys "` + s.file("a b", rsa.Public) + `"`) }},
		{name: "revoked in a second file", setup: func(s *scene) {
			s.needOpenSSH(10, 3)
			s.set("RevokedHostKeys " + s.file("a", rsa.Public) + " " + s.file("b", s.server.Ed25519.Public))
		}, refused: hostKey, sshSays: "revoked by", weSay: "is revoked"},
		{name: "damaged revocations", setup: revoked("ssh-ed25519 AAAA"), refused: hostKey, sshSays: "revoked keys file", weSay: "revoked:3"},

		{name: "RSA", sshd: rsaHost, setup: knowsRSA},
		{name: "RSA too short", sshd: rsaHost, config: []string{"RequiredRSASize 1025"}, setup: knowsRSA, refused: hostKey, sshSays: "Invalid key length", weSay: "RequiredRSASize"},
		{
			name: "RSA with SHA-1", sshd: append(rsaHost, "HostKeyAlgorithms ssh-rsa"), setup: knowsRSA,
			refused: sshsess.ErrUnreachable, sshSays: "no matching host key", weSay: "host key",
		},
		{name: "SHA-1 allowed", sshd: append(rsaHost, "HostKeyAlgorithms ssh-rsa"), config: []string{"HostKeyAlgorithms +ssh-rsa"}, setup: knowsRSA},
		{name: "authority", sshd: certified("rsa-sha2-512"), setup: trusts},
		{name: "authority with SHA-1", sshd: certified("ssh-rsa"), setup: trusts, refused: hostKey, sshSays: failed, weSay: "CASignatureAlgorithms"},
		{name: "its SHA-1 allowed", sshd: certified("ssh-rsa"), config: []string{"CASignatureAlgorithms +ssh-rsa"}, setup: trusts},
	})
}

func TestAsSSHUsesKeys(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	rsa, authority := sshtest.NewKey(t, "rsa", "", "-b", "1024"), sshtest.NewKey(t, "ed25519", "")
	rsaFile := func(s *scene) { s.server.Authorize(s, rsa.Public); s.set("IdentityFile " + rsa.File) }
	rsaAgent := func(s *scene) {
		s.server.Authorize(s, rsa.Public)
		s.set("IdentityFile none", "IdentityAgent "+sshtest.Agent(s, rsa))
	}
	mode := func(mode os.FileMode) func(*scene) {
		return func(s *scene) { equal(s, os.Chmod(s.server.Key.File, mode), nil) }
	}
	// certified has the server take only a certificate, which is not beside its key.
	certified := func(s *scene, passphrase string, flags ...string) (_ sshtest.Key, certificate string) {
		key := sshtest.NewKey(s, "ecdsa", passphrase, flags...)
		s.server.Authorize(s, "cert-authority "+authority.Public)
		certificate = filepath.Join(s.client.Home, "signed.pub")
		equal(s, os.Rename(authority.Certify(s, key, "-n", s.server.User), certificate), nil)
		return key, certificate
	}
	certificateAndKey := func(s *scene) {
		key, certificate := certified(s, "")
		s.set("IdentityFile "+certificate, "IdentityFile "+key.File)
	}
	openssl := func(flags ...string) func(*scene) {
		return func(s *scene) {
			key := s.key("ecdsa", "", "-m", "PEM")
			file := s.file("pkcs8")
			args := append([]string{"pkcs8", "-topk8", "-in", key.File, "-out", file, "-passout", "pass:sesame"}, flags...)
			if output, err := exec.Command(testenv.Need(s, "openssl"), args...).CombinedOutput(); err != nil {
				s.Fatalf("%v: %s", err, output)
			}
			s.set("IdentityFile " + file)
		}
	}
	sha1Only, auth := []string{"PubkeyAcceptedAlgorithms ssh-rsa"}, sshsess.ErrAuth
	lastResort := row{name: "SHA-1 as a last resort", sshd: sha1Only, config: []string{"PubkeyAcceptedAlgorithms +ssh-rsa"}, setup: rsaFile}
	if !openSSHIsAtLeast(t, 9, 6) { // The server names SHA-2 all the same, so both choose that.
		lastResort.refused, lastResort.sshSays, lastResort.weSay = auth, denied, "refused the login"
	}
	compareWithSSH(t, []row{
		{name: "mode 0400", setup: mode(0o400)},
		{name: "mode 0644", setup: mode(0o644), refused: auth, sshSays: "too open", weSay: "0644"},
		{name: "mode 0610", setup: mode(0o610), refused: auth, sshSays: "too open", weSay: "chmod 600"},
		{name: "mode 0644 and locked", setup: func(s *scene) {
			key := s.key("ed25519", "sesame")
			equal(s, os.Chmod(key.File, 0o644), nil)
			s.set("IdentityFile " + key.File)
		}, refused: auth, sshSays: "too open", weSay: "0644"},
		{name: "mode 0644 and in the agent", config: []string{"IdentitiesOnly yes"}, setup: func(s *scene) {
			s.set("IdentityAgent " + sshtest.Agent(s, s.server.Key))
			mode(0o644)(s)
		}},

		{name: "RSA", setup: rsaFile},
		{name: "RSA too short", config: []string{"RequiredRSASize 2048"}, setup: rsaFile, refused: auth, sshSays: denied, weSay: "RequiredRSASize"},
		{name: "RSA too short in the agent", config: []string{"RequiredRSASize 2048"}, setup: rsaAgent, refused: auth, sshSays: denied, weSay: "RequiredRSASize"},
		{name: "type left out", config: []string{"PubkeyAcceptedAlgorithms -ssh-ed*"}, refused: auth, sshSays: denied, weSay: "PubkeyAcceptedAlgorithms"},
		{name: "one hash", sshd: []string{"PubkeyAcceptedAlgorithms rsa-sha2-256"}, config: []string{"PubkeyAcceptedAlgorithms rsa-sha2-256"}, setup: rsaAgent},
		{
			name: "another hash", sshd: []string{"PubkeyAcceptedAlgorithms rsa-sha2-256"}, config: []string{"PubkeyAcceptedAlgorithms rsa-sha2-512"}, setup: rsaFile,
			refused: auth, sshSays: denied, weSay: "refused the login",
		},
		{name: "SHA-1", sshd: sha1Only, setup: rsaFile, refused: auth, sshSays: denied, weSay: "refused the login"},
		lastResort,
		{name: "SHA-1 allowed", sshd: sha1Only, config: sha1Only, setup: rsaFile},
		{name: "no keys", config: []string{"PubkeyAuthentication no"}, refused: auth, sshSays: denied, weSay: "refused the login"},
		{name: "keys not preferred", config: []string{"PreferredAuthentications password"}, refused: auth, sshSays: denied, weSay: "refused the login"},

		{name: "certificate as an identity", setup: certificateAndKey},
		{name: "certificate for the agent's key", setup: func(s *scene) {
			key, certificate := certified(s, "")
			s.set("IdentityFile "+certificate, "IdentityAgent "+sshtest.Agent(s, key))
		}},
		{name: "certificate without .pub", setup: func(s *scene) {
			key, certificate := certified(s, "")
			s.set("CertificateFile "+strings.TrimSuffix(certificate, ".pub"), "IdentityFile "+key.File)
		}},
		{name: "certificate with no key", setup: func(s *scene) {
			_, certificate := certified(s, "")
			s.set("IdentityFile " + certificate)
		}, refused: auth, sshSays: denied, weSay: "gives its key"},
		{
			name: "certificates left out", config: []string{"PubkeyAcceptedAlgorithms -*cert*"}, setup: certificateAndKey,
			refused: auth, sshSays: denied, weSay: "PubkeyAcceptedAlgorithms",
		},
		{name: "certificate of a hidden key", passphrase: "sesame", setup: func(s *scene) {
			key, certificate := certified(s, "sesame", "-m", "PEM")
			equal(s, os.Rename(certificate, key.File+"-cert.pub"), nil)
			equal(s, os.Remove(key.File+".pub"), nil)
			s.set("IdentityFile " + key.File)
		}},

		{name: "PKCS8", passphrase: "芝麻开门", setup: func(s *scene) {
			s.set("IdentityFile " + s.key("rsa", "芝麻开门", "-b", "1024", "-m", "PKCS8").File)
		}},
		{name: "PKCS8 with AES-256", passphrase: "sesame", setup: openssl("-v2", "aes-256-cbc", "-v2prf", "hmacWithSHA512")},
		{name: "PKCS8 with 3DES", passphrase: "sesame", setup: openssl("-v2", "des3", "-v2prf", "hmacWithSHA1")},
	})
}

// A slowAgent has a user who takes a while to allow each signature.
type slowAgent struct{ agent.Agent }

func (a slowAgent) Sign(key ssh.PublicKey, data []byte) (*ssh.Signature, error) {
	time.Sleep(3100 * time.Millisecond)
	return a.Agent.Sign(key, data)
}

func TestAsSSHBindsTheAgent(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	// restrict puts the only key that the servers take into an agent, for some
	// destinations, beside a key that is for any.
	restrict := func(s *scene, destinations ...string) {
		free := sshtest.NewKey(s, "ecdsa", "")
		socket := sshtest.Agent(s, free)
		sshtest.AddRestricted(s, socket, s.server.Key, s.file("names"), destinations...)
		s.setenv("SSH_AUTH_SOCK=" + socket)
	}
	inAgent := func(destinations ...string) func(*scene) {
		return func(s *scene) {
			s.anotherHost("other")
			s.set("IdentityFile none")
			restrict(s, destinations...)
		}
	}
	withFile := func(destination string) func(*scene) {
		return func(s *scene) { s.anotherHost("other"); restrict(s, destination) }
	}
	jumps := func(destinations ...string) func(*scene) {
		return func(s *scene) {
			s.anotherHost("jump")
			s.set("IdentityFile none", "ProxyJump jump")
			restrict(s, destinations...)
		}
	}
	forwards := func(setup func(*scene)) func(*scene) {
		return func(s *scene) { setup(s); s.set("ForwardAgent yes", "SetEnv CONFIG="+s.client.Config) }
	}
	// The free key is listed in any case, which shows that the agent was forwarded at all.
	const hidden, usable = "ecdsa-sha2-nistp256\nonward 255", "ssh-ed25519\nonward 0"
	const onward = `ssh-add -L | cut -d' ' -f1; ssh -q -F "$CONFIG" other true; echo "onward $?"`
	acceptEnv, auth := []string{"AcceptEnv CONFIG"}, sshsess.ErrAuth
	authority, hostKey := sshtest.NewKey(t, "ed25519", ""), sshtest.NewKey(t, "rsa", "", "-b", "1024")
	rows := []row{
		{name: "for this host", setup: inAgent("prod")},
		{name: "for this host with its file", setup: withFile("prod")},
		{name: "for another host", setup: inAgent("other"), refused: auth, sshSays: denied, weSay: "refused the login"},
		{name: "for another host with its file", setup: withFile("other")},
		{name: "for another user", setup: inAgent("no-such-user@prod"), refused: auth, sshSays: "agent refused", weSay: "would not sign"},
		{name: "for a jump too", setup: jumps("prod", "jump")},
		{name: "not for the jump", setup: jumps("prod"), refused: auth, sshSays: denied, weSay: "jump refused"},
		{
			name: "for a certified host", sshd: []string{"HostKey " + hostKey.File, "HostCertificate " + authority.Certify(t, hostKey, "-h", "-n", "prod")},
			config: []string{"HostKeyAlias prod", "IdentityFile none"}, setup: func(s *scene) {
				s.knows("@cert-authority * " + authority.Public)
				equal(s, os.Remove(s.file("names")), nil)
				s.file("names", "@cert-authority * "+authority.Public)
				restrict(s, "prod")
			},
		},
		{name: "forwarded and only for this host", sshd: acceptEnv, setup: forwards(inAgent("prod")), command: onward, prints: hidden, hides: "ed25519"},
		{name: "forwarded and for another", sshd: acceptEnv, setup: forwards(withFile("other")), command: onward, prints: hidden, hides: "ed25519"},
		{name: "forwarded and for the next hop", sshd: acceptEnv, setup: forwards(inAgent("prod", "prod>other")), command: onward, prints: usable},
		{name: "forwarded through a jump", sshd: acceptEnv, command: onward, prints: usable, setup: func(s *scene) {
			s.anotherHost("other")
			forwards(jumps("prod", "jump", "prod>other"))(s)
		}},
		{name: "forwarded through a jump and for the jump's next hop", sshd: acceptEnv, command: onward, prints: hidden, hides: "ed25519", setup: func(s *scene) {
			s.anotherHost("other")
			forwards(jumps("prod", "jump", "jump>other"))(s)
		}},
		{name: "IdentityAgent is not the jump's", config: []string{"IdentityAgent none", "ProxyJump jump"}, setup: func(s *scene) {
			if openSSHIsAtLeast(s, 10, 5) {
				s.Skip("this ssh passes it on, though its manual does not say so")
			}
			s.anotherHost("jump")
			s.setenv("SSH_AUTH_SOCK=" + sshtest.Agent(s, s.server.Key))
		}},
		{
			name: "forwarded after new keys", sshd: append(acceptEnv, rekeyOften), setup: forwards(inAgent("prod", "prod>other")),
			command: untilRekeyed + "; " + onward, prints: usable,
		},
		{name: "confirmed after ConnectTimeout", config: []string{"IdentityFile none", "ConnectTimeout 3"}, setup: func(s *scene) {
			s.set("IdentityAgent " + sshtest.MockAgent(s, s.server.Key, func(a agent.ExtendedAgent, _ net.Conn) agent.Agent { return slowAgent{a} }))
		}},
		{name: "another agent forwarded", command: "ssh-add -L", prints: "ssh-rsa", hides: "ed25519", setup: func(s *scene) {
			s.setenv("SSH_AUTH_SOCK=" + sshtest.Agent(s, s.server.Key))
			s.set("ForwardAgent " + sshtest.Agent(s, hostKey))
		}},
		// This takes host-bound authentication, which x/crypto/ssh lacks.
		{name: "from an agent that is itself forwarded", setup: func(s *scene) {
			forwards(inAgent("prod", "prod>other"))(s)
			s.writeConfig()
			p, socket := s.started("echo $SSH_AUTH_SOCK; exec sleep 300")
			s.Cleanup(func() { _ = p.End(0); _, _ = p.Wait() })
			s.setenv("SSH_AUTH_SOCK=" + socket)
			s.target.Host = "other"
		}, refused: auth, sshConnects: true, weSay: "not forwarded"},
	}
	// Each kind of key exchange carries the host's signature in its own message.
	for _, kex := range []string{"ecdh-sha2-nistp256", "diffie-hellman-group14-sha256", "diffie-hellman-group-exchange-sha256"} {
		rows = append(rows, row{
			name: kex, sshd: []string{"KexAlgorithms " + kex},
			config: []string{"KexAlgorithms " + kex, "Ciphers aes128-ctr", "MACs hmac-sha2-256"}, setup: inAgent("prod"),
		})
	}
	rows = append(rows, row{name: "ML-KEM", setup: func(s *scene) {
		s.needOpenSSH(9, 9)
		s.set("KexAlgorithms mlkem768x25519-sha256")
		inAgent("prod")(s)
	}})
	compareWithSSH(t, rows)
}
