package sshsess

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess/internal/sshconn"
)

// errRefused is a server's no to a request.
var errRefused = errors.New("the server refuses")

// A program is what runs on one session channel. The library's Session would not
// tell its exit from the end of its output.
type program struct {
	conn    *sshconn.Conn
	channel ssh.Channel

	reported chan struct{} // report is set
	report   startReport

	exited chan struct{} // exit is set, or never will be
	exit   *spawn.Exit
	closed chan struct{} // the channel is closed
}

func openProgram(ctx context.Context, conn *sshconn.Conn) (*program, error) {
	channel, requests, err := conn.Open(ctx)
	if err != nil {
		return nil, err
	}
	p := &program{
		conn: conn, channel: channel,
		reported: make(chan struct{}), exited: make(chan struct{}), closed: make(chan struct{}),
	}
	go p.watch(requests)
	return p, nil
}

// openFirstProgram opens the first channel of a new connection. A failure is
// final, since the server's MaxSessions cannot be the cause.
func openFirstProgram(ctx context.Context, conn *sshconn.Conn) (*program, error) {
	limited, cancel := context.WithTimeoutCause(ctx, conn.Settings.ConnectTimeout, errors.New("no answer"))
	defer cancel()
	p, err := openProgram(limited, conn)
	if err != nil && ctx.Err() == nil {
		err = sshconn.Errorf(ErrUnreachable, "%s took the login, but gives no session: %v", conn.Settings.Alias, err)
	}
	return p, err
}

func (p *program) watch(requests <-chan *ssh.Request) {
	for request := range requests {
		if p.exit == nil {
			if p.exit = parseExit(request); p.exit != nil {
				close(p.exited)
			}
		}
		_ = request.Reply(false, nil) // The server's keepalive needs no more than that.
	}
	if p.exit == nil {
		close(p.exited)
	}
	close(p.closed)
}

func parseExit(request *ssh.Request) *spawn.Exit {
	var status struct{ Code uint32 }
	var signal struct {
		Name string
		Rest []byte `ssh:"rest"`
	}
	switch {
	case request.Type == "exit-status" && ssh.Unmarshal(request.Payload, &status) == nil:
		return &spawn.Exit{Code: int(status.Code)}
	case request.Type == "exit-signal" && ssh.Unmarshal(request.Payload, &signal) == nil:
		name := "SIG" + strings.TrimPrefix(signal.Name, "SIG")
		return new(killedBy(name))
	}
	return nil
}

// hasExited reports whether the server has said how the program ended.
func (p *program) hasExited() bool { return wake.IsClosed(p.exited) && p.exit != nil }

func (p *program) setReport(r startReport) {
	p.report = r
	close(p.reported)
}

// leaderReport returns the start report, if one has come and names the process
// that leads the session.
func (p *program) leaderReport() (_ startReport, ok bool) {
	if !wake.IsClosed(p.reported) {
		return startReport{}, false
	}
	return p.report, p.report.pid != 0
}

// sendAgentAndEnv requests the agent forwarding and the variables that the user's
// ssh config asks for. As with ssh, the server is free to ignore them.
func (p *program) sendAgentAndEnv(caller sshconfig.Local) {
	settings := p.conn.Settings
	if settings.ForwardAgent != "" {
		_, _ = p.channel.SendRequest("auth-agent-req@openssh.com", false, nil)
	}
	for _, entry := range settings.RemoteEnv(caller) {
		name, value, _ := strings.Cut(entry, "=")
		_, _ = p.channel.SendRequest("env", false, ssh.Marshal(struct{ Name, Value string }{name, value}))
	}
}

// start runs a command, or with none the server's own choice of shell.
func (p *program) start(command string) error {
	if command == "" {
		return p.request("shell", nil)
	}
	return p.request("exec", ssh.Marshal(struct{ Command string }{command}))
}

func (p *program) request(name string, payload []byte) error {
	ok, err := p.channel.SendRequest(name, true, payload)
	if err == nil && !ok {
		return errRefused
	}
	return err
}

// lostError explains a program that ended with no exit.
func (p *program) lostError() error {
	cause := cmp.Or(p.conn.Err(), errors.New("the server ended the session without saying how"))
	return sshconn.Errorf(ErrConnectionLost, "the connection to %s was lost: %v", p.conn.Settings.Alias, cause)
}
