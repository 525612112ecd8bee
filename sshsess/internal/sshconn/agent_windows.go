package sshconn

import (
	"context"
	"net"
	"path/filepath"
	"strings"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

// dialAgent reaches a named pipe, as of OpenSSH's own agent, or a Unix socket.
func dialAgent(ctx context.Context, socket string) (net.Conn, error) {
	if pipe := filepath.FromSlash(socket); strings.HasPrefix(pipe, `\\.\pipe\`) {
		// The agent serves every user, and must learn which one is asking.
		return winio.DialPipeAccessImpLevel(ctx, pipe, windows.GENERIC_READ|windows.GENERIC_WRITE, winio.PipeImpLevelIdentification)
	}
	return new(net.Dialer).DialContext(ctx, "unix", socket)
}
