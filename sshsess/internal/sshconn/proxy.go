package sshconn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

const (
	// proxyGrace lets a ProxyCommand end by itself, and tidy up, once its input has.
	proxyGrace = 100 * time.Millisecond

	maxStderr = 1 << 10
)

// A proxy is a running ProxyCommand, as a net.Conn.
type proxy struct {
	cmd           *exec.Cmd
	kill          context.CancelFunc
	stdin, stdout *os.File
	stderr        tailBuffer
}

func startProxy(s *sshconfig.Settings) (_ *proxy, err error) {
	ctx, kill := context.WithCancel(context.Background())
	p := &proxy{cmd: s.CommandLine(ctx, s.ProxyCommand), kill: kill}
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	defer childIn.Close()
	defer childOut.Close()
	p.stdin, p.stdout = stdin, stdout
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = childIn, childOut, &p.stderr
	if err = errors.Join(inErr, outErr); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("its ProxyCommand does not start: %w", err)
	}
	return p, nil
}

func (p *proxy) Read(b []byte) (int, error)  { return p.stdout.Read(b) }
func (p *proxy) Write(b []byte) (int, error) { return p.stdin.Write(b) }

// Close returns when the command has ended.
func (p *proxy) Close() error {
	defer p.kill()
	defer time.AfterFunc(proxyGrace, p.kill).Stop()
	p.stdin.Close()
	_ = p.cmd.Wait() // How it ended says less than its stderr does.
	return p.stdout.Close()
}

// lastStderr returns the last of what a closed proxy wrote to stderr.
func (p *proxy) lastStderr() string { return strings.TrimSpace(string(p.stderr)) }

// The ssh library asks for addresses, and sets no deadline.

func (*proxy) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*proxy) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*proxy) SetDeadline(time.Time) error      { return os.ErrNoDeadline }
func (*proxy) SetReadDeadline(time.Time) error  { return os.ErrNoDeadline }
func (*proxy) SetWriteDeadline(time.Time) error { return os.ErrNoDeadline }

// A tailBuffer keeps the end of what is written to it.
type tailBuffer []byte

func (t *tailBuffer) Write(p []byte) (int, error) {
	all := append(*t, p...)
	*t = all[max(0, len(all)-maxStderr):]
	return len(p), nil
}
