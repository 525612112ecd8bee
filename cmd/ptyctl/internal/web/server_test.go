package web

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// A site is a server with a host and a home of its own.
type site struct {
	*Server
	t     *testing.T
	home  string
	host  harness.Host
	calls atomic.Int64 // that the page has made
	busy  atomic.Int64 // those that have not returned
	stop  context.CancelFunc

	suspended sync.RWMutex              // while it is locked, the server neither reads nor writes
	events    atomic.Pointer[io.Writer] // the page's latest stream of them
	altered   sync.Map                  // of alteration, by operation
}

// An alteration changes an operation's result on its way to the page.
type alteration func(harness.Result) (harness.Result, error)

type suspendableListener struct {
	net.Listener
	suspended *sync.RWMutex
}

func (l suspendableListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return suspendableConn{conn, l.suspended}, err
}

type suspendableConn struct {
	net.Conn
	suspended *sync.RWMutex
}

func (c suspendableConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.suspended.RLock()
	defer c.suspended.RUnlock()
	return n, err
}

func (c suspendableConn) Write(p []byte) (int, error) {
	c.suspended.RLock()
	defer c.suspended.RUnlock()
	return c.Conn.Write(p)
}

//nolint:unparam,nolintlint // Only the browser tests, on Linux, pass variables.
func newSite(t *testing.T, env ...string) *site {
	t.Helper()
	s := &site{t: t, home: t.TempDir()}
	env = append(append(testenv.Env(s.home), "SHELL=/bin/bash"), env...)
	// Without this folder, ssh would use the account's own.
	sshtest.Append(t, filepath.Join(s.home, ".ssh", "config"), `UserKnownHostsFile "`+filepath.Join(s.home, ".ssh", "known_hosts")+`"`, "GlobalKnownHostsFile none")
	var err error
	if s.Server, err = Listen(0, s, harness.Caller{Env: env, Dir: s.home}); err != nil {
		t.Fatal(err)
	}
	s.listener = suspendableListener{s.listener, &s.suspended}
	ctx, stop := context.WithCancel(t.Context())
	s.stop = stop
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()
	t.Cleanup(func() {
		if err := cmp.Or(<-served, s.host.Close()); err != nil {
			t.Error(err)
		}
	})
	return s
}

func (s *site) Call(ctx context.Context, req harness.Request) (harness.Result, error) {
	s.calls.Add(1)
	s.busy.Add(1)
	defer s.busy.Add(-1)
	if req.Operation == string(api.Events) {
		s.events.Store(&req.Output)
	}
	result, err := s.host.Call(ctx, req)
	stored, _ := s.altered.Load(req.Operation)
	if alter, _ := stored.(alteration); alter != nil {
		return alter(result)
	}
	return result, err
}

type response struct {
	status int
	header http.Header
	body   string
}

// request takes headers as names and values by turns.
func (s *site) request(method, url, body string, headers ...string) response {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response{resp.StatusCode, resp.Header, string(data)}
}

func TestOnlyThePageItselfIsAdmitted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	origin := "http://127.0.0.1:" + s.port
	for _, tt := range []struct {
		name, base string
		headers    []string
		status     int
	}{
		{"the page", s.URL(), []string{"Origin", origin}, 200},
		{"by the name localhost", s.URL(), []string{"Host", "localhost:" + s.port, "Origin", "http://localhost:" + s.port}, 200},
		{"no token", origin + "/", nil, 403},
		{"half the token", origin + "/" + s.token[:13] + "/", nil, 403},
		{"another run's token", origin + "/" + newSite(t).token + "/", nil, 403},
		{"the token in a cookie", origin + "/", []string{"Cookie", "token=" + s.token}, 403},
		{"a foreign Origin", s.URL(), []string{"Origin", "http://other.test"}, 403},
		{"the Origin of another port", s.URL(), []string{"Origin", "http://127.0.0.1:1"}, 403},
		{"an opaque Origin", s.URL(), []string{"Origin", "null"}, 403},
		{"a foreign Host", s.URL(), []string{"Host", "other.test:" + s.port}, 403},
		{"a foreign Host and its Origin", s.URL(), []string{"Host", "other.test:" + s.port, "Origin", "http://other.test:" + s.port}, 403},
		{"the Host of another port", s.URL(), []string{"Host", "127.0.0.1:1"}, 403},
	} {
		before := s.calls.Load()
		for name, method := range map[string]string{"": "GET", "main.js": "GET", "call/list_all": "POST", "call/watch": "POST"} {
			got := s.request(method, tt.base+name, "{}", tt.headers...)
			if got.status != tt.status || strings.Contains(got.body, s.token) {
				t.Errorf("%s: %s /%s gave %d, want %d:\n%.200s", tt.name, method, name, got.status, tt.status, got.body)
			}
		}
		if called := s.calls.Load() > before; called != (tt.status == 200) {
			t.Errorf("%s: reached an operation: %v", tt.name, called)
		}
	}
}

func TestThePageIsOnLoopbackAndKeepsItsTokenToItself(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	if address := s.listener.Addr().String(); !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("it listens on %s", address)
	}
	got := s.request("GET", strings.TrimSuffix(s.URL(), "/"), "")
	if !strings.Contains(got.body, "<title>ptyctl") {
		t.Fatalf("the address without its last slash gave %v", got)
	}
	for name, want := range map[string]string{"Set-Cookie": "", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store"} {
		if value := got.header.Get(name); value != want {
			t.Errorf("%s is %q, want %q", name, value, want)
		}
	}
	if csp := got.header.Get("Content-Security-Policy"); !strings.HasPrefix(csp, "default-src 'none'") || strings.Contains(csp, "unsafe") {
		t.Errorf("the policy is %q", csp)
	}
	if calls := s.calls.Load(); calls != 0 {
		t.Errorf("the server made %d calls with no page open", calls)
	}
}

func TestOnlyThePagesOperationsCanBeReached(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, operation := range []string{"send", "wait", "tail", "pty_tail", "close_all", "open_window", "exec", ""} {
		if got := s.request("POST", s.URL()+"call/"+operation, "{}"); got.status != http.StatusNotFound {
			t.Errorf("%q gave %v", operation, got)
		}
	}
	if got := s.request("GET", s.URL()+"call/list_all", ""); got.status != http.StatusNotFound || s.calls.Load() != 0 {
		t.Errorf("a GET gave %v, and %d calls were made", got, s.calls.Load())
	}
}

func TestBadInputGetsItsReason(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	padded := func(size int) string {
		const input = `{"id": "gone", "strokes": []}`
		return input + strings.Repeat(" ", size-len(input))
	}
	for _, tt := range []struct{ operation, input, want string }{
		{"list_all", "{", "takes JSON"},
		{"strokes", padded(maxInput + 1), "at most 8 MiB"},
		{"strokes", padded(maxInput), "gone"},
		{"transcript", `{"id": "gone", "lines": 50000}`, "gone"},
		{"transcript_search", `{"id": "gone", "text": "("}`, "gone"},
		{"transcript_search", `{"id": "gone", "text": ""}`, "some text"},
		{"history", `{"id": "../gone", "anyOwner": true}`, "gone"},
		{"open", `{"preset": "no-such-preset"}`, "as it is, run: ptyctl open --"},
		{"transcript", `{"id": "gone", "lines": 0}`, "from 1 to 50000"},
		{"transcript", `{"id": "gone", "lines": 50001}`, "from 1 to 50000"},
	} {
		var got outcome
		body := s.request("POST", s.URL()+"call/"+tt.operation, tt.input).body
		if err := json.Unmarshal([]byte(body), &got); err != nil || got.Error == nil || !strings.Contains(got.Error.Message, tt.want) {
			t.Errorf("%s %.40s gave %.200s, want an error with %q", tt.operation, tt.input, body, tt.want)
		}
	}
}
