// Package sshtest starts real OpenSSH servers on loopback for tests, with a
// config and known hosts of their own for the client.
package sshtest

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// Options say what server to start.
type Options struct {
	// Config holds lines of sshd_config, which go before the defaults.
	Config []string

	// Shell is the account's login shell, and Password gives it [Password] and
	// [LoginMessage]. Either needs root on Linux, where the server has accounts of
	// its own in a mount namespace. Elsewhere the test is skipped, and without root
	// it is as with [testenv.Missing].
	Shell    string
	Password bool

	// PAM, with Password, is the module that keyboard-interactive logins must pass.
	// The default asks for the password.
	PAM string
}

// What a private account has.
const (
	Password     = "open sesame"
	LoginMessage = "Welcome to the test server"
)

// A Server is an sshd that lets one account in with Key.
type Server struct {
	Port int
	User string
	Home string // the account's
	Temp string // its TMPDIR

	Key            Key // authorized
	Ed25519, ECDSA Key // the host's
	AuthorizedKeys string

	listener *net.TCPListener
	mu       sync.Mutex
	open     map[*net.TCPConn]bool
	accepted int
	running  sync.WaitGroup
}

// Start starts a server, which ends with the test.
func Start(t testing.TB, opts Options) *Server {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the test server needs Unix")
	}
	sshd := cmp.Or(lookPath("sshd"), lookPath("/usr/sbin/sshd"))
	if sshd == "" {
		testenv.Missing(t, "sshd is not installed")
	}
	testenv.Need(t, "ssh")
	dir := t.TempDir()
	s := &Server{
		User: "tester", Home: shortTempDir(t), Temp: t.TempDir(),
		Key: NewKey(t, "ed25519", ""), Ed25519: NewKey(t, "ed25519", ""), ECDSA: NewKey(t, "ecdsa", ""),
		AuthorizedKeys: filepath.Join(dir, "authorized_keys"), listener: Listen(t), open: map[*net.TCPConn]bool{},
	}
	s.Port = Port(s.listener)
	s.Authorize(t, s.Key.Public)
	config := filepath.Join(dir, "sshd_config")
	Append(t, config, opts.Config...)
	Append(t, config,
		"HostKey "+s.ECDSA.File, "HostKey "+s.Ed25519.File, "AuthorizedKeysFile "+s.AuthorizedKeys,
		"SetEnv HOME="+s.Home+" TMPDIR="+s.Temp+" LANG=C.UTF-8",
		"StrictModes no", "PermitRootLogin yes", "PermitUserRC no", "PrintLastLog no",
		"PasswordAuthentication no", "KbdInteractiveAuthentication no")

	isolated := make(chan error)
	s.running.Go(func() {
		err := isolate(dir, s, opts)
		if isolated <- err; err == nil || opts.Shell == "" && !opts.Password {
			s.serve(sshd, "-i", "-f", config, "-E", config+".log")
		}
	})
	t.Cleanup(s.stop)
	if err := <-isolated; err != nil {
		s.useOwnAccount(t, opts, err)
	}
	return s
}

func (s *Server) useOwnAccount(t testing.TB, opts Options, why error) {
	t.Helper()
	account, err := user.Current()
	_, privilegeDir := os.Stat("/run/sshd")
	if err != nil || opts.Shell != "" || opts.Password || os.Getuid() == 0 && runtime.GOOS == "linux" && privilegeDir != nil {
		if errors.Is(why, errors.ErrUnsupported) {
			t.Skip("only on Linux can the server have accounts of its own")
		}
		testenv.Missing(t, fmt.Sprintf("the server needs root to have accounts of its own: %v", why))
	}
	if err := chgrpTerminal(); err != nil {
		testenv.Missing(t, fmt.Sprintf("the server needs root to give a terminal to the group tty: %v", err))
	}
	s.User = account.Username
}

// chgrpTerminal tries what sshd does to each new terminal. That takes root where
// /dev/pts is mounted without gid=5, as in some containers.
func chgrpTerminal() error {
	group, _ := user.LookupGroup("tty")
	if group == nil || runtime.GOOS != "linux" {
		return nil
	}
	master, tty, err := pty.Open()
	if err != nil {
		return err
	}
	gid, _ := strconv.Atoi(group.Gid)
	return errors.Join(tty.Chown(-1, gid), tty.Close(), master.Close())
}

// shortTempDir returns a folder whose path leaves room for a socket's. Since OpenSSH 10.1,
// that of a forwarded agent is in the account's home.
func shortTempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "ssh") //nolint:usetesting // Its path has the test's name in it.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func lookPath(program string) string {
	path, _ := exec.LookPath(program)
	return path
}

// serve gives each connection its own sshd, as inetd would, so that no test waits
// for a server to listen or races for a port.
func (s *Server) serve(program string, args ...string) {
	for {
		conn, err := s.listener.AcceptTCP()
		if err != nil {
			return
		}
		_ = conn.SetNoDelay(false) // Go's default is not sshd's.
		socket, _ := conn.File()
		cmd := exec.Command(program, args...)
		cmd.Stdin, cmd.Stdout = socket, socket
		s.mu.Lock()
		s.open[conn] = true
		s.accepted++
		s.mu.Unlock()
		_ = cmd.Start() // The client then sees the connection close.
		socket.Close()
		s.running.Go(func() {
			_ = cmd.Wait()
			conn.Close()
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.open, conn)
		})
	}
}

// Connections counts those that were ever accepted, and those still served.
func (s *Server) Connections() (accepted, open int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accepted, len(s.open)
}

// Drop breaks every open connection.
func (s *Server) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.open {
		_, _ = conn.CloseWrite(), conn.CloseRead() // sshd has a copy, which Close would leave open.
	}
}

func (s *Server) stop() {
	s.listener.Close()
	s.Drop()
	s.running.Wait()
}

// Authorize adds a line to the account's authorized_keys.
func (s *Server) Authorize(t testing.TB, line string) {
	t.Helper()
	Append(t, s.AuthorizedKeys, line)
}

// Name is what known_hosts calls the server.
func (s *Server) Name() string { return fmt.Sprintf("[127.0.0.1]:%d", s.Port) }

// A Client is the files of an ssh client, in a home folder of its own.
type Client struct {
	Home, Config, KnownHosts string
}

// NewClient returns a client that knows no host.
func NewClient(t testing.TB) Client {
	t.Helper()
	home := t.TempDir()
	c := Client{home, filepath.Join(home, ".ssh", "config"), filepath.Join(home, ".ssh", "known_hosts")}
	Append(t, c.Config, `UserKnownHostsFile "`+c.KnownHosts+`"`, "GlobalKnownHostsFile none")
	return c
}

// Add names a server in the config. The lines go before its address, user and key.
func (c Client) Add(t testing.TB, name string, s *Server, lines ...string) {
	t.Helper()
	if !strings.Contains(strings.Join(lines, "\n"), "IdentityFile") {
		lines = append(lines, "IdentityFile "+s.Key.File)
	}
	Append(t, c.Config, "Host "+name)
	Append(t, c.Config, lines...)
	Append(t, c.Config, "HostName 127.0.0.1", fmt.Sprint("Port ", s.Port), "User "+s.User)
}

// Append adds lines to a file, which it creates with its folder if need be.
func Append(t testing.TB, file string, lines ...string) {
	t.Helper()
	old, _ := os.ReadFile(file)
	for _, line := range lines {
		old = append(old, line+"\n"...)
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, old, 0o600)); err != nil {
		t.Fatal(err)
	}
}
