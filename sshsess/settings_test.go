package sshsess_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/sshsess"
)

func TestKeyOptionsHoldWithAndWithoutAnOpenSSHClient(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd("PubkeyAcceptedAlgorithms ssh-rsa"))
	key := sshtest.NewKey(t, "rsa", "", "-b", "1024")
	r.server.Authorize(t, key.Public)
	r.target.Host, r.target.Port, r.target.Identities = r.server.User+"@127.0.0.1", r.server.Port, []string{key.File}
	for range 2 {
		r.target.Options = []string{"GlobalKnownHostsFile=none"}
		r.refuses(sshsess.ErrAuth, "offered "+key.File)
		r.target.Options = append(r.target.Options, "PubkeyAcceptedAlgorithms=ssh-rsa")
		r.connects()
		r.target.Options = append(r.target.Options, "RequiredRSASize=2048")
		r.refuses(sshsess.ErrAuth, "1024 bits")
		r.setenv("PATH=" + t.TempDir())
	}
}

func TestTheConfigLimitsWhatIsAskedFor(t *testing.T) {
	t.Parallel()
	r := passwordOnly(t)
	r.target.Options = []string{"NumberOfPasswordPrompts=1"}
	r.open(ptycore.Secret).send("wrong", ptycore.Exited)
	r.target.Options = []string{"PasswordAuthentication=no"}
	_, err := r.tryOpen()
	isError(t, err, sshsess.ErrAuth, "it takes password")
}

func TestConnectionAttemptsAreASecondApart(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), "ConnectionAttempts 2", "ProxyJump jump")
	r.client.Add(t, "jump", sshtest.Start(t, sshd("AllowTcpForwarding no")))
	start := time.Now()
	r.refuses(sshsess.ErrUnreachable, "does not pass")
	equal(t, time.Since(start) >= time.Second, true)
}

func TestANewHostsNoteNamesAFileThatCouldNotBeChecked(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.target.Options = []string{"GlobalKnownHostsFile=" + r.server.Temp}
	contains(t, r.connects().notes, "new host", "could not be checked", r.server.Temp)
}

func TestAPKCS8KeyThatCannotBeReadIsNotBlamedOnThePassphrase(t *testing.T) {
	t.Parallel()
	key := sshtest.NewKey(t, "ecdsa", "", "-m", "PEM")
	old, err := exec.Command(testenv.Need(t, "openssl"), "pkcs8", "-topk8", "-in", key.File, "-v1", "PBE-SHA1-3DES", "-passout", "pass:right").Output()
	equal(t, err, nil)
	lines := strings.Split(string(old), "\n")
	for want, lines := range map[string][]string{"a cipher that ptyctl lacks": lines, "is damaged": append(lines[:2:2], lines[3:]...)} {
		r := withKey(t, key)
		r.target.Identities = []string{r.client.Home + "/key"}
		sshtest.Append(t, r.target.Identities[0], lines...)
		contains(t, r.open(ptycore.Secret).send("right", ptycore.Exited).Output, want)
	}
}

func TestSettingsThatAreNotHonouredHaveNoEffect(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd("X11Forwarding yes"))
	control, forward := r.client.Home+"/control", r.client.Home+"/forward"
	sshtest.Append(t, r.client.Config, "LocalForward "+forward+" "+r.client.Home+"/nothing", "ForwardX11 yes", "Compression yes",
		"ControlMaster yes", "ControlPath "+control, "GSSAPIAuthentication yes", "PKCS11Provider /missing", "ProxyUseFdpass yes",
		"CheckHostIP yes", "UpdateHostKeys yes", "AddKeysToAgent yes", "ForwardAgent yes")
	r.knows(r.server.Name() + " " + r.server.Ed25519.Public)
	known := read(t, r.client.KnownHosts)
	r.setenv("SSH_AUTH_SOCK=" + sshtest.Agent(t, sshtest.NewKey(t, "ecdsa", "")))
	got := r.run(`echo "display $DISPLAY"; ssh-add -L | cut -c 1-5; ls ` + r.client.Home)
	equal(t, got.stdout, "display \necdsa\n")
	contains(t, got.notes, "LocalForward")
	equal(t, read(t, r.client.KnownHosts), known)
}

func TestRemoteCommandYieldsToAShellFolderOrVariables(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), "RemoteCommand exit 9")
	equal(t, r.run("echo mine").stdout, "mine\n")
	for _, r.shell = range []sshsess.Shell{{Program: "sh"}, {Dir: "/usr"}, {Env: []string{"A=1"}}} {
		equal(t, r.open(ptycore.Prompt).Close(), nil)
	}
}
