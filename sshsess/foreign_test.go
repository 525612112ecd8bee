package sshsess_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/sshsess"
)

// These tests need no program, and so run on Windows too. A mock stands in for
// the servers that cannot be started here.

// withMock returns a rig for a server with this name, which takes the password
// "pass" or a key. It answers a command with the command, and a shell with a prompt.
func withMock(t *testing.T, software string) (*rig, ed25519.PrivateKey) {
	t.Helper()
	_, key, _ := ed25519.GenerateKey(nil)
	signer, _ := ssh.NewSignerFromKey(key)
	verdict := func(ok bool) (*ssh.Permissions, error) {
		if !ok {
			return nil, errors.New("no")
		}
		return nil, nil
	}
	config := &ssh.ServerConfig{
		ServerVersion:    "SSH-2.0-" + software,
		PasswordCallback: func(_ ssh.ConnMetadata, got []byte) (*ssh.Permissions, error) { return verdict(string(got) == "pass") },
		PublicKeyCallback: func(_ ssh.ConnMetadata, got ssh.PublicKey) (*ssh.Permissions, error) {
			return verdict(slices.Equal(got.Marshal(), signer.PublicKey().Marshal()))
		},
	}
	config.AddHostKey(signer)
	listener := sshtest.Listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serveMock(conn, config)
		}
	}()

	r := newClient(t)
	r.setenv("PATH=")
	r.target.Host, r.target.Port = "me@127.0.0.1", sshtest.Port(listener)
	r.target.Options = []string{"IdentityAgent=none", "GlobalKnownHostsFile=none"}
	return r, key
}

// untilSignalled is a command that the mock ends only when it is asked to.
const untilSignalled = "wait"

func serveMock(conn net.Conn, config *ssh.ServerConfig) {
	_, offers, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offer := range offers {
		channel, requests, _ := offer.Accept()
		for request := range requests {
			_ = request.Reply(true, nil)
			switch request.Type {
			case "exec":
				if strings.Contains(config.ServerVersion, "dropbear") && len(request.Payload[4:]) > 9000 {
					conn.Close()
				}
				if _, _ = channel.Write(request.Payload[4:]); string(request.Payload[4:]) == untilSignalled {
					continue
				}
				_, _ = channel.SendRequest("exit-status", false, []byte{0, 0, 0, 7})
				channel.Close()
			case "signal":
				_, _ = channel.SendRequest("exit-signal", false, request.Payload)
				channel.Close()
			case "shell":
				_, _ = io.WriteString(channel, `C:\Users\me>`)
			}
		}
	}
}

func (r *rig) useKeyFile(key ed25519.PrivateKey) {
	block, _ := ssh.MarshalPrivateKey(key, "")
	text := strings.ReplaceAll(string(pem.EncodeToMemory(block)), "\n", "\r\n") // as Notepad saves it
	sshtest.Append(r, r.client.Home+"/.ssh/id_ed25519", "\ufeff"+text)
}

func TestAWindowsServerIsSentNoScript(t *testing.T) {
	t.Parallel()
	r, key := withMock(t, "OpenSSH_for_Windows_9.5")
	equal(t, r.open(ptycore.Secret).send("pass", ptycore.Prompt).Status.Certain, false)

	r.useKeyFile(key)
	got := r.run(`dir "C:\Program Files"`)
	equal(t, got.stdout, `dir "C:\Program Files"`)
	equal(t, got.exit.Code, 7)
	r.shell.Dir = `C:\`
	r.refuses(sshsess.ErrInvalid, "runs Windows")
}

func TestAWindowsServerTakesUTF8WhateverTheEncoding(t *testing.T) {
	t.Parallel()
	r, key := withMock(t, "OpenSSH_for_Windows_9.5")
	r.useKeyFile(key)
	r.shell.Encoding = "gbk"
	equal(t, r.run("dir 目录").stdout, "dir 目录")
	_, err := r.tryOpen()
	isError(t, err, sshsess.ErrInvalid, "always speak UTF-8")
}

func TestAServerThatTurnsTheScriptDownGivesAPlainSession(t *testing.T) {
	t.Parallel()
	r, key := withMock(t, "Router")
	r.useKeyFile(key)
	contains(t, r.open(ptycore.Prompt).opened.Output, "reports no exit codes")
}

func TestDropbearIsSentNoLongerACommandThanItTakes(t *testing.T) {
	t.Parallel()
	r, key := withMock(t, "dropbear_2022.83")
	r.useKeyFile(key)
	r.open(ptycore.Prompt)
	r.shell.OptionalEnv = []string{"FILLER=" + strings.Repeat("x", 6000)}
	r.open(ptycore.Prompt)
	r.shell.OptionalEnv = nil
	_, err := r.try(strings.Repeat("x", 9000))
	isError(t, err, sshsess.ErrInvalid, "9000")
	r.shell.Program = sshsess.NoShell // which adds nothing to the length
	equal(t, len(r.run(strings.Repeat("x", 9000)).stdout), 9000)
	_, err = r.try(strings.Repeat("x", 9001))
	isError(t, err, sshsess.ErrInvalid, "9000")
}

// proxyTo, in the environment, makes the test binary a ProxyCommand.
const proxyTo = "SSHSESS_TEST_PROXY"

func beProxy(address string) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		conn.Close()
	}()
	_, _ = io.Copy(os.Stdout, conn)
	os.Exit(0)
}

func TestAProxyCommandIsStartedAsThePlatformsSSHStartsIt(t *testing.T) {
	t.Parallel()
	r, key := withMock(t, "Router")
	r.useKeyFile(key)
	self, _ := os.Executable()
	r.setenv(fmt.Sprint(proxyTo, "=127.0.0.1:", r.target.Port))
	r.target.Port = sshtest.Port(sshtest.Listen(t)) // which never speaks
	r.target.Options = append(r.target.Options, `ProxyCommand="`+self+`" %h %p`)
	equal(t, r.run("true").exit.Code, 7)
}

func TestACommandSentAsItIsIsEndedByASignalRequest(t *testing.T) {
	t.Parallel()
	r, key := withMock(t, "OpenSSH_for_Windows_9.5")
	r.useKeyFile(key)
	p, _ := r.started(untilSignalled)
	equal(t, p.End(time.Minute), nil)
	exit, err := p.Wait()
	equal(t, fmt.Sprint(exit.Signal, err), "SIGTERM<nil>")
}

func TestAPlainSessionRefusesAFolderVariablesAndACleanStart(t *testing.T) {
	t.Parallel()
	for software, program := range map[string]string{"OpenSSH_for_Windows_9.5": "", "Router": "", "OpenSSH_9.2": sshsess.NoShell} {
		r, key := withMock(t, software)
		r.useKeyFile(key)
		for _, r.shell = range []sshsess.Shell{{Dir: "/usr"}, {Env: []string{"A=1"}}, {Clean: true}} {
			r.shell.Program = program
			_, err := r.tryOpen()
			isError(t, err, sshsess.ErrInvalid, "a folder, variables")
		}
	}
}

func TestTheConnectDeadlineCoversTheLogin(t *testing.T) {
	t.Parallel()
	r, key := withMock(t, "Router")
	signer, _ := ssh.NewSignerFromKey(key)
	config := &ssh.ServerConfig{NoClientAuth: true, NoClientAuthCallback: func(ssh.ConnMetadata) (*ssh.Permissions, error) {
		<-t.Context().Done()
		return nil, errors.New("too late")
	}}
	config.AddHostKey(signer)
	listener := sshtest.Listen(t)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			serveMock(conn, config)
		}
	}()
	r.target.Port, r.target.Options = sshtest.Port(listener), append(r.target.Options, "ConnectTimeout=1")
	r.refuses(sshsess.ErrUnreachable, "no answer within 1s")
}
