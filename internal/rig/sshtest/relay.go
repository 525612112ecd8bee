package sshtest

import (
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Listen returns a listener on loopback, which closes with the test. Left alone,
// it takes connections and never speaks.
func Listen(t testing.TB) *net.TCPListener {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// Port returns a listener's port.
func Port(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// A Relay passes connections on to a server, until it is told to fall silent.
type Relay struct {
	Port       int
	generation atomic.Int32 // connections from an earlier one are silent
}

// NewRelay starts a relay, which ends with the test.
func NewRelay(t testing.TB, to *Server) *Relay {
	t.Helper()
	listener := Listen(t)
	r := &Relay{Port: Port(listener)}
	var running sync.WaitGroup
	var conns []net.Conn
	accepting := make(chan struct{})
	go func() {
		defer close(accepting)
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", to.Port))
			if err != nil {
				near.Close()
				continue
			}
			conns = append(conns, near, far)
			generation := r.generation.Load()
			running.Go(func() { r.pass(near, far, generation) })
			running.Go(func() { r.pass(far, near, generation) })
		}
	}()
	t.Cleanup(func() {
		listener.Close()
		<-accepting
		for _, conn := range conns {
			conn.Close()
		}
		running.Wait()
	})
	return r
}

func (r *Relay) pass(from, to net.Conn, generation int32) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if r.generation.Load() != generation {
			return
		}
		if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
			to.Close()
			return
		}
	}
}

// Silence stops the open connections without closing them. New ones work.
func (r *Relay) Silence() { r.generation.Add(1) }
