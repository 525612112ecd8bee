// Package web serves the page of `ptyctl web`, and passes its calls on to the
// operations.
//
// The page can run commands, so everything is served on loopback and under a path
// that is this run's secret token. A path, unlike a cookie, goes to no other port,
// and the page's own relative requests carry it without any code.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var page embed.FS

// contentSecurityPolicy lets the page load only its own files, and make no markup from text.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// headerTimeout bounds the wait for a client that connects and falls silent.
const headerTimeout = 10 * time.Second

// A Backend carries out operations: a daemon.Client, or a *harness.Host.
type Backend interface {
	Call(ctx context.Context, req harness.Request) (harness.Result, error)
}

// A Server serves the page. It calls its backend only when the page does.
type Server struct {
	backend  Backend
	caller   harness.Caller
	listener net.Listener
	port     string
	token    string
}

// Listen takes a port on loopback, or any free one if port is 0. The page's
// calls are made for caller.
func Listen(port uint16, backend Backend, caller harness.Caller) (*Server, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)})
	if err != nil {
		return nil, err
	}
	return &Server{
		backend: backend, caller: caller, listener: listener,
		port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), token: rand.Text(),
	}, nil
}

// URL returns the page's address. Whoever has it can run commands as this user.
func (s *Server) URL() string { return "http://127.0.0.1:" + s.port + "/" + s.token + "/" }

// Serve answers requests until ctx is done. That closes no session.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: http.HandlerFunc(s.handle), ReadHeaderTimeout: headerTimeout, DisableGeneralOptionsHandler: true}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentSecurityPolicy)
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")

	token, name, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	operation, isCall := strings.CutPrefix(name, "call/")
	switch err := s.checkRequest(r, token); {
	case err != nil:
		http.Error(w, err.Error(), http.StatusForbidden)
	case !slash: // Relative addresses would lose the token.
		http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
	case isCall && r.Method == http.MethodPost && pageMayCall(operation):
		s.call(w, r, operation)
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		serveFile(w, r, name)
	default:
		http.NotFound(w, r)
	}
}

// checkRequest says why a request is refused. The Host check stops a site whose
// name was pointed at loopback, and the Origin check stops cross-site requests.
func (s *Server) checkRequest(r *http.Request, token string) error {
	host, port, _ := strings.Cut(r.Host, ":")
	switch origin := r.Header.Get("Origin"); {
	case host != "127.0.0.1" && host != "localhost", port != s.port && (port != "" || s.port != "80"):
		return fmt.Errorf("refused: the host must be 127.0.0.1:%s or localhost:%[1]s; give a tunnel the same port at both ends", s.port)
	case origin != "" && origin != "http://"+r.Host:
		return errors.New("refused: the request comes from another site")
	case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		return errors.New("refused: open the whole address that `ptyctl web` printed; each run has a new one")
	}
	return nil
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	if name == "" {
		name = "index.html"
	}
	data, err := page.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// Package mime would ask Windows' registry, where these types are often wrong.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(data) // there is nobody to tell if the browser has gone
}
