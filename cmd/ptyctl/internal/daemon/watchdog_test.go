package daemon

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/ipc"
)

// admitWhile serves a Home as a daemon whose first call is silent until release is closed,
// and which admits each later connection if admits says so.
func admitWhile(t *testing.T, admits func() bool, release <-chan struct{}) Client {
	t.Helper()
	s := newServer(t, stubHost{call: func(ctx context.Context, _ harness.Request) (harness.Result, error) {
		select {
		case <-release:
		case <-ctx.Done():
		}
		return harness.Result{}, ctx.Err()
	}})
	if err := s.open(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.listener.Listener = &pickyListener{Listener: s.listener.Listener, admits: admits}
	left := make(chan error)
	go func() { left <- s.serve() }()
	t.Cleanup(func() { <-left })
	return Client{Home: s.home, Timeout: time.Second, StopWait: time.Millisecond}
}

// A pickyListener leaves some connections unanswered, but never the first.
type pickyListener struct {
	net.Listener
	admits func() bool
	first  net.Conn
}

func (l *pickyListener) Accept() (conn net.Conn, err error) {
	for {
		if conn, err = l.Listener.Accept(); err != nil || l.first == nil || l.admits() {
			l.first = conn
			return conn, err
		}
		defer conn.Close()
	}
}

func TestClientGivesUpOnADaemonThatFallsSilent(t *testing.T) {
	t.Parallel()
	_, err := admitWhile(t, func() bool { return false }, nil).Call(t.Context(), harness.Request{})
	wantFailure(t, err, ipc.CodeUnavailable, "stopped answering")
}

func TestCallMayBeSilentForLongerThanTheTimeout(t *testing.T) {
	t.Parallel()
	var checks atomic.Int32
	release := make(chan struct{})
	client := admitWhile(t, func() bool {
		if checks.Add(1) == ipc.TimeoutSteps { // two steps apart, so twice the timeout
			close(release)
		}
		return true
	}, release)
	if _, err := client.Call(t.Context(), harness.Request{}); err != nil {
		t.Error(err)
	}
}
