package sshtest

import (
	"fmt"
	"io"
	"net"
	"sync"
	"testing"
)

// A Link passes connections on to a server. While it is stalled it holds back the bytes
// of old and new ones alike, and loses none.
type Link struct {
	Port    int
	stalled sync.RWMutex
}

// NewLink starts a link to a port on loopback. A connection ends when either side closes it.
func NewLink(t testing.TB, port int) *Link {
	t.Helper()
	listener := Listen(t)
	l := &Link{Port: Port(listener)}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
			if err != nil {
				near.Close()
				continue
			}
			go l.pass(near, far)
			go l.pass(far, near)
		}
	}()
	return l
}

func (l *Link) pass(from io.Reader, to io.WriteCloser) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		l.stalled.RLock()
		_, writeErr := to.Write(buffer[:n])
		l.stalled.RUnlock()
		if err != nil || writeErr != nil {
			return
		}
	}
}

// Stalled stalls the link while it runs a function.
func (l *Link) Stalled(during func()) {
	l.stalled.Lock()
	defer l.stalled.Unlock()
	during()
}
