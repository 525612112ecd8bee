package sshconn

import (
	"net"
	"syscall"
)

// Without a terminal, sshd holds each small packet back until the one before is
// acknowledged, and Linux delays that by 40 ms: several times a whole command.
type quickAcker struct {
	net.Conn
	raw syscall.RawConn
}

func withQuickAcks(conn *net.TCPConn) net.Conn {
	raw, _ := conn.SyscallConn() // It fails only for a nil connection.
	return quickAcker{conn, raw}
}

// Read asks anew each time, because the kernel does not keep the option.
func (c quickAcker) Read(p []byte) (int, error) {
	_ = c.raw.Control(func(fd uintptr) { // A failure costs only time.
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1)
	})
	return c.Conn.Read(p)
}
