package sshconn

import (
	"strconv"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

func TestTCPKeepAliveReachesTheSocket(t *testing.T) {
	port := strconv.Itoa(sshtest.Port(sshtest.Listen(t)))
	for _, want := range []bool{true, false} {
		conn, err := dialTCP(t.Context(), &sshconfig.Settings{Network: "tcp", HostName: "127.0.0.1", Port: port, TCPKeepAlive: want})
		must(t, err)
		must(t, conn.(quickAcker).raw.Control(func(fd uintptr) {
			if on, err := syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_KEEPALIVE); err != nil || (on != 0) != want {
				t.Errorf("SO_KEEPALIVE is %d, %v; want %v", on, err, want)
			}
		}))
		conn.Close()
	}
}
