package sshtest

import (
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Link passes connections on to a server. While it is stalled it holds back the bytes
// of old and new ones alike, and loses none.
type Link struct {
	Port    int
	Delay   atomic.Int64 // nanoseconds, in each direction
	Bytes   atomic.Int64 // that it has passed on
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
	type packet struct {
		data []byte
		due  time.Time
	}
	onTheWay := make(chan packet, 64)
	go func() {
		defer close(onTheWay)
		for {
			buffer := make([]byte, 32<<10)
			n, err := from.Read(buffer)
			if onTheWay <- (packet{buffer[:n], time.Now().Add(time.Duration(l.Delay.Load()))}); err != nil {
				return
			}
		}
	}()
	defer to.Close()
	for p := range onTheWay {
		time.Sleep(time.Until(p.due))
		l.stalled.RLock()
		n, err := to.Write(p.data)
		l.stalled.RUnlock()
		if l.Bytes.Add(int64(n)); err != nil {
			to.Close() // which ends the other direction, and so this one's reads
		}
	}
}

// Stalled stalls the link while it runs a function.
func (l *Link) Stalled(during func()) {
	l.stalled.Lock()
	defer l.stalled.Unlock()
	during()
}
