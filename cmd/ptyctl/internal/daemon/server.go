package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/inherit"
	"github.com/ptyctl/ptyctl/internal/ipc"
)

const (
	// idleLimit is how long a daemon stays with no session and no client.
	idleLimit = 10 * time.Minute

	// checkInterval is how often it checks that it is needed and can be reached.
	checkInterval    = 20 * time.Second
	farCheckInterval = time.Second // in one that is to leave nothing running on its machine

	// shutdownGrace is how long clients get to read their results during shutdown.
	shutdownGrace = 2 * time.Second

	// acceptPause lets descriptors come free after Accept ran out of them.
	acceptPause = 50 * time.Millisecond
)

// A service is what the daemon needs of a harness.Host.
type service interface {
	Call(ctx context.Context, req harness.Request) (harness.Result, error)
	Usage() (live, held int)
	Retire() (live int)
	HandOver()
	Close() error
}

// Run makes this process the daemon of home. It reports to the client that
// started it on stdout, logs to stderr, and returns when it has been stopped or
// has nothing left to do.
func Run(home Home, version string, stdout, stderr io.Writer) error {
	ctx, release := handleSignals()
	defer release()
	inherit.RaiseOwnLimits()
	host := &harness.Host{Protected: []string{string(home)}, State: home.State()}
	s := &server{
		home: home, version: version, host: host, log: log.New(stderr, "", log.LstdFlags),
		idleLimit: idleLimit, checkInterval: checkInterval, warning: lifeWarning(),
	}
	if home.IsFar() {
		s.checkInterval = farCheckInterval
	}
	switch err := s.open(ctx); {
	case errors.Is(err, ipc.ErrRunning):
		fmt.Fprintln(stdout, ipc.ReadyLine)
		return nil
	case err != nil:
		fmt.Fprintln(stdout, err)
		return err
	}
	host.Journal = s.temp.path
	s.temp.makeDefault()
	succeed(ctx, host, home)
	fmt.Fprintln(stdout, ipc.ReadyLine)
	return s.serve()
}

type server struct {
	home          Home
	version       string
	warning       string // as in Status
	host          service
	log           *log.Logger // never given any part of a request, which may be a password
	idleLimit     time.Duration
	checkInterval time.Duration

	started  time.Time
	temp     tempFolder
	stopping context.Context // done once shutdown has begun
	shutDown context.CancelCauseFunc
	closed   chan struct{} // closed when the sessions are gone
	closeErr error         // what the host could not end or save; set before that
	handlers sync.WaitGroup

	mu       sync.Mutex
	listener *ipc.Listener
	place    Home // where that is
	retired  bool
	clients  int
	lastUsed time.Time
}

// open starts to listen. The daemon shuts down when ctx is done.
func (s *server) open(ctx context.Context) (err error) {
	s.started, s.lastUsed = time.Now(), time.Now() // before any client can connect
	if err := s.home.Prepare(); err != nil {
		return err
	}
	if s.listener, s.place, err = s.home.TakeSocket(ctx); err != nil {
		return err
	}
	if s.temp, err = newTempFolder(s.home); err != nil {
		s.listener.Close()
		return err
	}
	s.stopping, s.shutDown = context.WithCancelCause(ctx)
	s.closed = make(chan struct{})
	s.log.Printf("started: pid %d, version %s", os.Getpid(), s.version)
	return nil
}

// serve answers clients until shutdown begins, and then closes every session.
func (s *server) serve() error {
	go s.accept(s.listener, s.place)
	var sweep sync.WaitGroup // beside the first calls, since a folder may be large
	sweep.Go(func() { removeAbandoned(s.home) })
	checks := time.NewTicker(s.checkInterval)
	defer checks.Stop()
	for s.stopping.Err() == nil {
		select {
		case <-checks.C:
			s.restoreSocket()
			s.stopIfIdle()
		case <-s.stopping.Done():
		}
	}

	s.mu.Lock() // from here on, admit sees the shutdown
	s.listener.Close()
	s.mu.Unlock()
	s.closeErr = s.host.Close()
	sweep.Wait()
	s.temp.remove()
	if s.isPassing() {
		_ = os.RemoveAll(string(s.place)) // At worst an idle folder stays.
	}
	s.log.Printf("stopped: pid %d: %v", os.Getpid(), context.Cause(s.stopping))
	close(s.closed)
	s.handlers.Wait()
	if s.closeErr != nil { // It names kept shells, and the log has no part of a request.
		return errors.New("a process or container may be left, or a transcript or recording is incomplete")
	}
	return nil
}

func (s *server) accept(l net.Listener, place Home) {
	for {
		conn, err := l.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			s.log.Print(err)
			time.Sleep(acceptPause)
		case !s.admit(conn, place):
			conn.Close()
		}
	}
}

// admit starts to serve a connection, unless the daemon is shutting down.
func (s *server) admit(conn net.Conn, place Home) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Err() != nil {
		return false
	}
	s.clients++
	s.handlers.Go(func() {
		s.handle(conn, place)
		s.mu.Lock()
		s.clients--
		s.lastUsed = time.Now()
		passing := s.isPassing()
		s.mu.Unlock()
		if passing {
			s.stopIfIdle()
		}
	})
	return true
}

// isPassing reports whether the daemon's place is for its present sessions alone, so that it need not wait for more.
func (s *server) isPassing() bool { return s.retired || s.home.IsFar() }

func (s *server) stopIfIdle() {
	_, held := s.host.Usage()
	s.mu.Lock()
	defer s.mu.Unlock()
	if held > 0 || s.clients > 0 {
		s.lastUsed = time.Now()
	} else if s.isPassing() || time.Since(s.lastUsed) >= s.idleLimit {
		s.shutDown(errors.New("idle"))
	}
}

// restoreSocket puts back a socket that was deleted. If its folder is gone too,
// or another daemon has taken its place, nobody can reach this one again.
func (s *server) restoreSocket() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.place != s.home && !s.retired {
		if listener, err := s.home.MoveBack(s.stopping); err == nil { // The predecessor has left.
			s.moveTo(listener, s.home)
		}
	}
	if s.listener.Reachable() {
		return
	}
	replacement, err := s.place.Listen()
	if err != nil {
		s.shutDown(fmt.Errorf("the socket is lost: %w", err))
		return
	}
	s.moveTo(replacement, s.place)
}

// moveTo changes the listener. The caller holds the lock.
func (s *server) moveTo(listener *ipc.Listener, place Home) {
	s.listener.Close()
	s.listener, s.place = listener, place
	go s.accept(listener, place)
}
