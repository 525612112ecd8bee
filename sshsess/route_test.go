package sshsess_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/sshsess"
)

func accepted(s *sshtest.Server) int {
	n, _ := s.Connections()
	return n
}

func TestTwoJumpsEachUseTheirOwnSettings(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	inner := sshtest.Start(t, sshd(fmt.Sprint("PermitOpen 127.0.0.1:", r.server.Port)))
	outer := sshtest.Start(t, sshd(fmt.Sprint("PermitOpen 127.0.0.1:", inner.Port)))
	r.client.Add(t, "outer", outer)
	r.client.Add(t, "inner", inner)
	r.client.Add(t, "chained", inner, "ProxyJump outer")

	r.target.Jump = "outer,inner"
	contains(t, r.connects().notes, outer.Name(), inner.Name(), r.server.Name())
	r.target.Jump = "chained"
	equal(t, r.open(ptycore.Prompt).Close(), nil)
	equal(t, [3]int{accepted(outer), accepted(inner), accepted(r.server)}, [3]int{2, 2, 2})

	r.target.Jump = "inner,outer"
	r.refuses(sshsess.ErrUnreachable, "on the way to prod", "inner does not pass the connection on")
	r.target.Jump = "no-such-user@outer"
	r.refuses(sshsess.ErrAuth, "on the way to prod", "outer refused")
	eventually(t, "the jumps are closed", func() bool { _, open := outer.Connections(); return open == 0 })
}

func TestAProxyCommandCarriesTheConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	jump := sshtest.Start(t, sshd())
	r.client.Add(t, "jump", jump, "StrictHostKeyChecking accept-new")
	r.setenv("CONFIG=" + r.client.Config)
	r.target.Options = []string{`ProxyCommand=ssh -F "$CONFIG" -W %h:%p jump`}
	r.connects()
	equal(t, accepted(jump), 1)
}

func TestAFailingProxyCommandIsQuotedAndNotBypassed(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), `ProxyCommand sh -c 'echo "no route to %n" >&2'`)
	r.refuses(sshsess.ErrUnreachable, "no route to prod")
	equal(t, accepted(r.server), 0)
}

func TestAConfigWithIncludeMatchAndTokensIsHonoured(t *testing.T) {
	t.Parallel()
	r := newClient(t)
	server := sshtest.Start(t, sshd("AcceptEnv COLOUR SHAPE"))
	dir := filepath.Join(r.client.Home, ".ssh", "conf d")
	sshtest.Append(t, r.client.Config, "Host *", `  Include "`+dir+`/*"`, "  Port 1")
	sshtest.Append(t, dir+"/10", "Host prod", "HostName 127.0.0.1", fmt.Sprint("Port ", server.Port), "SendEnv COL*")
	sshtest.Append(t, dir+"/20",
		`Match originalhost prod exec "true"`, "User "+server.User, `SetEnv SHAPE="a ring"`,
		"Match final all", `IdentityFile "%d/${KEYS} of %h"`)
	equal(t, os.Rename(server.Key.File, r.client.Home+"/key of 127.0.0.1"), nil)
	r.setenv("KEYS=key")
	r.setenv("COLOUR=red")
	equal(t, r.run(`echo "$COLOUR $SHAPE"`).stdout, "red a ring\n")

	r.target.ConfigFile = "" // It is the one in the caller's home.
	r.connects()
}

func TestExplicitSettingsWorkWithNoOpenSSHClient(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	jump := sshtest.Start(t, sshd())
	jump.Authorize(t, r.server.Key.Public)
	r.setenv("PATH=" + t.TempDir())
	r.target = sshsess.Target{
		Host: r.server.User + "@127.0.0.1", Port: r.server.Port, Jump: fmt.Sprint(jump.User, "@127.0.0.1:", jump.Port),
		Identities: []string{r.server.Key.File}, LocalEnv: r.target.LocalEnv,
		Options: []string{"GlobalKnownHostsFile none", "Ciphers=^aes256-ctr"},
	}
	contains(t, r.connects().notes, r.client.Config+" was not read", "recorded in "+r.client.KnownHosts)
	equal(t, accepted(jump), 1)
}

func TestAClosedPortIsUnreachable(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	listener := sshtest.Listen(t)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			conn.Close()
		}
	}()
	r.target.Port = sshtest.Port(listener)
	r.refuses(sshsess.ErrUnreachable, "cannot reach prod", fmt.Sprint("port ", r.target.Port))
}

func TestTheConnectDeadlineCoversTheHandshake(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]string{"direct": "ProxyJump=none", "jump": "ProxyJump=prod", "proxy": "ProxyCommand=sleep 300"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, sshd())
			r.client.Add(t, "mute", r.server, fmt.Sprint("Port ", sshtest.Port(sshtest.Listen(t))))
			r.target.Host, r.target.Options = "mute", []string{"ConnectTimeout=1", option}
			_, err := r.tryOpen()
			isError(t, err, sshsess.ErrUnreachable, "no answer within 1s")
		})
	}
}

func TestCancellingEndsAHandshake(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), "ConnectTimeout 300")
	listener := sshtest.Listen(t)
	r.target.Port = sshtest.Port(listener)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		if conn, err := listener.Accept(); err == nil {
			t.Cleanup(func() { conn.Close() })
		}
	}()
	err := r.command("true").Start(ctx, nil, nil, nil)
	isError(t, err, context.Canceled)
	equal(t, errors.Is(err, sshsess.ErrUnreachable), false)
}

// throughRelay routes a rig through a relay, with a keepalive that soon gives up.
func throughRelay(t *testing.T, r *rig) *sshtest.Relay {
	t.Helper()
	relay := sshtest.NewRelay(t, r.server)
	r.client.Add(t, "relayed", r.server, fmt.Sprint("Port ", relay.Port))
	r.target.Host, r.target.Options = "relayed", []string{"ServerAliveInterval=1", "ServerAliveCountMax=2"}
	return relay
}

func TestASilentLinkEndsASessionAsConnectionLost(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	relay := throughRelay(t, r)
	r.target.Host, r.target.Jump = "prod", "relayed"
	s := r.open(ptycore.Prompt)
	s.send("echo before$((6 * 7))", ptycore.Prompt)
	relay.Silence()
	reply := s.wait(ptycore.WaitOptions{Exit: true}, ptycore.Exited)
	equal(t, reply.Status.Reason, "connection-lost")
	equal(t, code(reply), -1)
	contains(t, s.transcript(), "before42", "no answer for 2s")
	<-s.Done()
	equal(t, accepted(r.server), 2) // the jump and the host, and no more
}

func TestAQuietCommandOutlivesItsKeepalive(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd("ClientAliveInterval 1", "ClientAliveCountMax 2"))
	throughRelay(t, r)
	equal(t, r.run("sleep 3.2; echo awake").stdout, "awake\n")
}

func TestALostCommandHasNoExitCodeAndIsNotRunAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	relay := throughRelay(t, r)
	for i, lose := range []func(){relay.Silence, r.server.Drop} {
		count := filepath.Join(t.TempDir(), "count")
		p, pid := r.started("echo ran >>" + count + "; echo $$; exec sleep 30")
		lose()
		_, err := p.Wait()
		isError(t, err, sshsess.ErrConnectionLost, "may have run")
		equal(t, accepted(r.server), i+1)
		equal(t, read(t, count), "ran\n")
		kill(t, pid)
	}
	equal(t, r.run("exit 255").exit.Code, 255)
}

func kill(t *testing.T, pid string) {
	t.Helper()
	id, _ := strconv.Atoi(pid)
	if process, err := os.FindProcess(id); id > 1 && err == nil {
		_ = process.Kill()
	}
}

func TestAlgorithmsThatCannotBeHadAreNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd("Ciphers aes128-cbc"))
	r.refuses(sshsess.ErrUnreachable, "shares no", "it takes aes128-cbc")
	r.target.Options = []string{"Ciphers=aes256-cbc"}
	r.refuses(sshsess.ErrInvalid, "none of the Ciphers", "aes256-cbc")
	r.target.Options = []string{"Ciphers=+aes128-cbc", "KexAlgorithms=curve25519-sha256@libssh.org"}
	r.connects()
}

func TestAProxyCommandLeadsASessionWithNoTerminal(t *testing.T) {
	t.Parallel()
	perl := testenv.Need(t, "perl")
	r := newRig(t, sshd(), "ProxyCommand "+perl+` -e 'warn getpgrp == $$ && !-t 0 && !open(T, "/dev/tty") ? "alone\n" : "attached\n"'`)
	r.refuses(sshsess.ErrUnreachable, "alone")
}

func TestAJumpCanAskForAPassword(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(), "ProxyJump jump")
	r.client.Add(t, "jump", passwordOnly(t).server)
	s := r.open(ptycore.Secret)
	contains(t, s.opened.Status.Prompt, "tester@jump")
	s.send(sshtest.Password, ptycore.Prompt)
	equal(t, s.send("echo $HOME", ptycore.Prompt).Output, r.server.Home+"\n")
}
