package sshsess_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// A row is a setup on which ptyctl is compared with the real ssh. It also says which way
// both must go, so that it cannot pass because its setup is broken.
type row struct {
	name   string
	sshd   []string // lines of sshd_config
	config []string // lines of ssh_config, for the host
	setup  func(*scene)

	// Both run the command, with the same bytes and exit code. The default is everyByte.
	command, stdin string
	prints, hides  string // what its output has, and lacks
	terminal       bool   // ptyctl runs it in a session
	passphrase     string // implies terminal

	// Or both refuse, each with its own words.
	refused        error
	sshSays, weSay string
	sshConnects    bool // only ptyctl refuses, as the manual says
	weConnect      bool // only ssh refuses, likewise
}

// everyByte writes to both streams what text would not survive.
const everyByte = `printf 'ran\0\377\r\n\033[1m'; printf 'err\n\376' >&2; exit 7`

// A scene is a row's servers and files. Its config is written after the row's setup.
type scene struct {
	*rig
	name   string   // on the host's Host line
	config []string // for the host, before the defaults
	others []string // blocks for other hosts
	more   []*sshtest.Server
	saveAs func(config string) string // changes the config's text, as an editor might
}

func (s *scene) set(lines ...string) { s.config = append(s.config, lines...) }

// file writes a file in the client's home.
func (s *scene) file(name string, lines ...string) string {
	path := filepath.Join(s.client.Home, name)
	sshtest.Append(s, path, lines...)
	return path
}

func (s *scene) hostLine() string { return s.server.Name() + " " + s.server.Ed25519.Public }

// key returns a new key that the server takes.
func (s *scene) key(kind, passphrase string, flags ...string) sshtest.Key {
	key := sshtest.NewKey(s, kind, passphrase, flags...)
	s.server.Authorize(s, key.Public)
	return key
}

// anotherHost starts a known server that takes the same key as the first.
func (s *scene) anotherHost(name string, lines ...string) *sshtest.Server {
	server := sshtest.Start(s, sshd())
	s.more = append(s.more, server)
	server.Authorize(s, s.server.Key.Public)
	sshtest.Append(s, s.client.KnownHosts, server.Name()+" "+server.Ed25519.Public)
	s.file("names", name+" "+server.Ed25519.Public)
	s.others = slices.Concat(s.others, []string{"Host " + name, fmt.Sprint("Port ", server.Port)}, lines)
	return server
}

func (s *scene) writeConfig() {
	if !strings.Contains(strings.Join(s.config, "\n"), "IdentityFile") {
		s.set("IdentityFile " + s.server.Key.File)
	}
	text := strings.Join(slices.Concat(s.others, []string{"Host " + s.name}, s.config, []string{
		"Host *", "HostName 127.0.0.1", fmt.Sprint("Port ", s.server.Port), "User " + s.server.User, "IdentityFile none",
		`UserKnownHostsFile "` + s.client.KnownHosts + `"`, "GlobalKnownHostsFile none", strict,
		"KexAlgorithms curve25519-sha256", // ssh's first choice is slow.
	}), "\n")
	if s.saveAs != nil {
		text = s.saveAs(text)
	}
	equal(s, os.WriteFile(s.client.Config, []byte(text), 0o600), nil)
}

// route runs a client, and says how often it connected to each server. Every server can
// be reached directly, so nothing else would show that a jump was left out.
func (s *scene) route(client func()) string {
	servers := append([]*sshtest.Server{s.server}, s.more...)
	counts := make([]int, len(servers))
	for i, server := range servers {
		counts[i], _ = server.Connections()
	}
	client()
	for i, server := range servers {
		after, _ := server.Connections()
		counts[i] = after - counts[i]
	}
	return fmt.Sprint("connections: ", counts)
}

// ssh runs the real client, and returns its own messages as notes.
func (s *scene) ssh(c row) result {
	log := s.file("ssh.log")
	cmd := exec.CommandContext(s.Context(), testenv.Need(s, "ssh"), "-F", s.client.Config, "-E", log)
	if c.terminal {
		cmd.Args = append(cmd.Args, "-tt")
	}
	askpass := s.file("askpass", "#!/bin/sh", `echo "$PASSPHRASE"`)
	equal(s, os.Chmod(askpass, 0o700), nil)
	cmd.Args = append(cmd.Args, "--", s.target.Host, c.command)
	cmd.Env = append(slices.Clip(s.target.LocalEnv),
		"TERM=xterm-256color", "SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS="+askpass, "PASSPHRASE="+c.passphrase)
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.target.LocalDir, strings.NewReader(c.stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.Fatal(err)
	}
	got := result{stdout: stdout.String(), stderr: stderr.String(), notes: read(s, log) + stderr.String()}
	if got.exit.Code = cmd.ProcessState.ExitCode(); c.terminal {
		got.stdout, got.stderr = strings.ReplaceAll(got.stdout, "\r\n", "\n"), ""
	}
	return got
}

func (s *scene) ptyctl(c row) (got result, err error) {
	if c.terminal {
		var opened session
		if c.passphrase == "" {
			opened = s.open(ptycore.Prompt)
		} else {
			opened = s.open(ptycore.Secret)
			contains(s, opened.send("not "+c.passphrase, ptycore.Secret).Output, "Wrong passphrase")
			opened.send(c.passphrase, ptycore.Prompt)
		}
		reply := opened.send(c.command, ptycore.Prompt)
		got.stdout, got.exit.Code = reply.Output, code(reply)
		return got, nil
	}
	var stdout, stderr strings.Builder
	p := s.command(c.command)
	if err = p.Start(s.Context(), strings.NewReader(c.stdin), &stdout, &stderr); err == nil {
		got.exit, err = p.Wait()
	}
	got.stdout, got.stderr, got.notes = stdout.String(), stderr.String(), strings.Join(p.Notes(), "\n")
	return got, err
}

func (c row) compare(t *testing.T) { //nolint:thelper // It is the test's body.
	s := &scene{rig: newRig(t, sshd(c.sshd...)), name: "prod", config: slices.Clone(c.config)}
	s.target.LocalDir = s.client.Home
	s.knows(s.hostLine())
	s.file("names", "prod "+s.server.Ed25519.Public)
	if c.setup != nil {
		c.setup(s)
	}
	s.writeConfig()
	if c.passphrase != "" {
		c.terminal, c.command, c.prints = true, "echo ran; (exit 7)", "ran"
	}
	if c.command == "" {
		c.command, c.prints = everyByte, "ran\x00\xff"
	}

	known := read(t, s.client.KnownHosts)
	var want, got result
	wantRoute := s.route(func() { want = s.ssh(c) })
	wantKnown := read(t, s.client.KnownHosts)
	equal(t, os.WriteFile(s.client.KnownHosts, []byte(known), 0o600), nil)
	if refused := want.exit.Code == 255 && want.stdout == ""; refused != (c.refused != nil && !c.sshConnects || c.weConnect) {
		t.Fatalf("the row is wrong about ssh, which gives %+v", want)
	}
	var err error
	route := s.route(func() { got, err = s.ptyctl(c) })
	says := func(text, words string) {
		t.Helper()
		equal(t, words != "", true)
		contains(t, strings.ReplaceAll(text, filepath.Dir(s.client.Home), ""), words) // That has the row's name in it.
	}
	if c.weConnect {
		equal(t, err, nil)
		says(want.notes, c.sshSays)
		says(got.notes, c.weSay)
		contains(t, got.stdout, c.prints)
		return
	}
	if c.refused != nil {
		isError(t, err, c.refused)
		says(err.Error(), c.weSay)
		equal(t, read(t, s.client.KnownHosts), known)
		if !c.sshConnects {
			says(want.notes, c.sshSays)
			equal(t, route, wantRoute)
		}
		return
	}
	if err != nil {
		t.Fatalf("ssh connects, but ptyctl says: %v", err)
	}
	if c.prints == "" || !strings.Contains(want.stdout, c.prints) || c.hides != "" && strings.Contains(want.stdout, c.hides) {
		t.Fatalf("the row is wrong about ssh, which gives %+v", want)
	}
	equal(t, route, wantRoute)
	equal(t, got.stdout, want.stdout)
	equal(t, got.stderr, want.stderr)
	equal(t, got.exit.Code, want.exit.Code)
	equal(t, read(t, s.client.KnownHosts), wantKnown)
}

// openSSHIsAtLeast tells the version of the client on PATH. The server is taken to be the same.
func openSSHIsAtLeast(t testing.TB, major, minor int) bool {
	t.Helper()
	version, _ := exec.Command(testenv.Need(t, "ssh"), "-V").CombinedOutput()
	have := make([]int, 2)
	if _, err := fmt.Sscanf(string(version), "OpenSSH_%d.%d", &have[0], &have[1]); err != nil {
		t.Fatalf("%s: %v", version, err)
	}
	return slices.Compare(have, []int{major, minor}) >= 0
}

func (s *scene) needOpenSSH(major, minor int) {
	if !openSSHIsAtLeast(s, major, minor) {
		s.Skipf("this takes OpenSSH %d.%d", major, minor)
	}
}

func compareWithSSH(t *testing.T, rows []row) {
	t.Helper()
	for _, c := range rows {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.compare(t)
		})
	}
}
