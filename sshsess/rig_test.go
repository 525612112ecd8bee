package sshsess_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess"
)

func TestMain(m *testing.M) {
	if address := os.Getenv(proxyTo); address != "" {
		beProxy(address)
	}
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/Microsoft/go-winio.ioCompletionProcessor"))
}

// A rig is a server, and a client whose config calls it "prod".
type rig struct {
	testing.TB
	server *sshtest.Server
	client sshtest.Client
	target sshsess.Target
	shell  sshsess.Shell
	pool   *sshsess.Pool
}

func newRig(t testing.TB, opts sshtest.Options, config ...string) *rig {
	t.Helper()
	r := newClient(t)
	r.server = sshtest.Start(t, opts)
	r.client.Add(t, "prod", r.server, config...)
	return r
}

// newClient returns a rig with no server yet.
func newClient(t testing.TB) *rig {
	t.Helper()
	r := &rig{TB: t, client: sshtest.NewClient(t), pool: new(sshsess.Pool)}
	r.target = sshsess.Target{Host: "prod", ConfigFile: r.client.Config, LocalEnv: testenv.Env(r.client.Home)}
	t.Cleanup(r.pool.Close)
	return r
}

func sshd(config ...string) sshtest.Options { return sshtest.Options{Config: config} }

func (r *rig) setenv(entry string) { r.target.LocalEnv = append(r.target.LocalEnv, entry) }

func (r *rig) command(line string) *sshsess.Process {
	return r.pool.Command("owner", r.target, r.shell, line)
}

type result struct {
	stdout, stderr string
	exit           spawn.Exit
	notes          string
}

func (r *rig) try(line string) (result, error) {
	var stdout, stderr strings.Builder
	p := r.command(line)
	if err := p.Start(r.Context(), nil, &stdout, &stderr); err != nil {
		return result{}, err
	}
	exit, err := p.Wait()
	return result{stdout.String(), stderr.String(), exit, strings.Join(p.Notes(), "\n")}, err
}

func (r *rig) run(line string) result {
	r.Helper()
	got, err := r.try(line)
	if err != nil {
		r.Fatalf("%s: %v", line, err)
	}
	return got
}

// connects checks that a command runs, on a new connection.
func (r *rig) connects() result {
	r.Helper()
	r.pool.CloseOwner("owner")
	got := r.run("echo ok")
	equal(r, got.stdout, "ok\n")
	return got
}

// refuses checks that a new connection fails.
func (r *rig) refuses(kind error, words ...string) {
	r.Helper()
	r.pool.CloseOwner("owner")
	_, err := r.try("true")
	isError(r, err, kind, words...)
}

// started starts a command, and returns when it has printed a line.
func (r *rig) started(line string) (_ *sshsess.Process, first string) {
	r.Helper()
	lines := make(chanWriter, 16)
	p := r.command(line)
	if err := p.Start(r.Context(), nil, lines, io.Discard); err != nil {
		r.Fatal(err)
	}
	return p, strings.TrimSpace(<-lines)
}

type chanWriter chan string

func (w chanWriter) Write(p []byte) (int, error) {
	w <- string(p)
	return len(p), nil
}

// A session is a remote shell in a registry of its own.
type session struct {
	testing.TB
	*ptycore.Session
	opened   ptycore.Reply
	registry *ptycore.Registry
}

func (r *rig) tryOpen() (session, error) {
	registry := &ptycore.Registry{Grace: 200 * time.Millisecond}
	r.Cleanup(func() { registry.Close() })
	s, reply, err := registry.Open(r.Context(), "owner", ptycore.Options{
		Hook: presets.HookPlain,
		Start: func(ctx context.Context, size spawn.Size) (ptycore.Terminal, error) {
			return sshsess.Open(ctx, r.target, r.shell, size)
		},
	})
	return session{r.TB, s, reply, registry}, err
}

func (r *rig) open(want ptycore.Kind) session {
	r.Helper()
	s, err := r.tryOpen()
	if err != nil {
		r.Fatal(err)
	}
	s.check(s.opened, nil, want)
	return s
}

func (s session) send(text string, want ptycore.Kind) ptycore.Reply {
	s.Helper()
	reply, err := s.Send(s.Context(), text, ptycore.SendOptions{})
	return s.check(reply, err, want)
}

func (s session) wait(opts ptycore.WaitOptions, want ptycore.Kind) ptycore.Reply {
	s.Helper()
	reply, err := s.Wait(s.Context(), opts)
	return s.check(reply, err, want)
}

func (s session) check(reply ptycore.Reply, err error, want ptycore.Kind) ptycore.Reply {
	s.Helper()
	if err != nil || reply.Status.Kind != want {
		s.Fatalf("got %+v, %v; want %s after %q", reply, err, want, s.transcript())
	}
	return reply
}

func (s session) transcript() string {
	reply, _ := s.Tail(ptycore.TailOptions{Since: new(int64(0))})
	return reply.Output
}

func code(reply ptycore.Reply) int {
	if code, ok := reply.Status.Code(); ok {
		return code
	}
	return -1
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func contains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q lacks %q", text, word)
		}
	}
}

func isError(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v", err, kind)
	}
	contains(t, err.Error(), words...)
}

func read(t testing.TB, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// alive reports whether a process runs. The far side is this machine.
func alive(t testing.TB, pid string) bool {
	t.Helper()
	state, _ := exec.Command(testenv.Need(t, "ps"), "-o", "stat=", "-p", pid).Output()
	return len(state) > 0 && state[0] != 'Z'
}

// eventually waits for what only another process knows.
func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
