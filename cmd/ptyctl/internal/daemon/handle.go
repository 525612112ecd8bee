package daemon

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime/debug"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/ipc"
)

// handle serves the one exchange of a connection, and closes it.
func (s *server) handle(conn net.Conn, place Home) {
	defer conn.Close()
	if err := place.CheckClient(conn); err != nil {
		s.log.Printf("refused a client: %v", err)
		return
	}
	if ipc.WriteMessage(conn, ipc.KindAdmitted, []byte(ipc.TakesReceipts)) != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go s.disconnectOnShutdown(ctx, conn)

	output := &delivery{heard: make(chan struct{})}
	defer output.finish()
	k := ipc.KindResult
	payload, err := s.encodeResult(s.serveRequest(ctx, conn, output))
	if err != nil {
		k = ipc.KindFailure
		payload, _ = json.Marshal(harness.Classify(err)) // two strings always encode
	}
	_ = conn.SetWriteDeadline(time.Time{}) // the shutdown deadline may have passed while the sessions closed
	_ = ipc.WriteMessage(conn, k, payload) // there is nobody to tell if the client has gone
}

// disconnectOnShutdown keeps a client from delaying the daemon's shutdown. One
// that reads no output would otherwise block the command that writes it.
func (s *server) disconnectOnShutdown(served context.Context, conn net.Conn) {
	select {
	case <-served.Done():
		return
	case <-s.stopping.Done():
		_ = conn.SetWriteDeadline(time.Now().Add(shutdownGrace))
	}
	select {
	case <-served.Done():
	case <-s.closed:
		time.AfterFunc(shutdownGrace, func() { conn.Close() })
	}
}

func (s *server) encodeResult(result harness.Result, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	value, err := json.Marshal(result.Value)
	if err != nil {
		return nil, err
	}
	return ipc.Encode(ipc.ResultMessage{Value: value, Text: result.Text, Markers: result.Markers, Warning: s.warning, Uptime: max(time.Since(s.started), 1)})
}

// serveRequest reads a request and carries it out.
func (s *server) serveRequest(ctx context.Context, conn net.Conn, output *delivery) (result harness.Result, err error) {
	defer func() {
		// One call's bug must not cost everyone's sessions. The panic's value
		// could quote the request, so only its type is logged.
		if cause := recover(); cause != nil {
			s.log.Printf("panic: %T\n%s", cause, debug.Stack())
			err = fmt.Errorf("the daemon hit a bug; please report it with %s", s.home.LogPath())
		}
	}()

	var payload bytes.Buffer
	r := bufio.NewReader(conn)
	_ = conn.SetReadDeadline(time.Now().Add(ipc.RequestTimeout)) // fails only once conn is closed
	k, err := ipc.ReadMessage(r, &payload, ipc.KindCall, ipc.KindStatus, ipc.KindStop, ipc.KindRetire)
	if err != nil {
		return result, badRequest(err)
	}
	_ = conn.SetReadDeadline(time.Time{})

	switch k {
	case ipc.KindStatus:
		return harness.Result{Value: s.status()}, nil
	case ipc.KindStop:
		return result, s.stop(payload.Bytes())
	case ipc.KindRetire:
		return result, s.retire()
	default:
		return s.call(ctx, payload.Bytes(), conn, r, output)
	}
}

// call carries out an operation. rest has what the client sends after it.
func (s *server) call(ctx context.Context, payload []byte, conn net.Conn, rest *bufio.Reader, output *delivery) (harness.Result, error) {
	var message ipc.CallMessage
	err := json.Unmarshal(payload, &message) // the version is read even if another field has the wrong type
	if message.Protocol != 0 && message.Protocol != ipc.Protocol {
		return harness.Result{}, failure(ipc.CodeVersion,
			"the running daemon (ptyctl %s) speaks protocol %d and this client %d; "+
				"with the newer of the two, run: ptyctl daemon upgrade", s.version, ipc.Protocol, message.Protocol)
	}
	if err != nil || message.Protocol == 0 {
		return harness.Result{}, badRequest(ipc.ErrMalformed)
	}
	_ = s.temp.create() // a call that needs it reports the failure
	req := request(message, conn)
	if message.Receipt && message.Stream && !message.Stdin {
		output.Writer, req.Output = req.Output, output
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if message.Stdin {
		req.Stdin = rest
		defer conn.Close() // A result could wait for ever behind output that is not read.
	} else {
		go func() {
			output.listen(rest)
			cancel()
		}()
	}
	return s.host.Call(ctx, req)
}

func (s *server) status() Status {
	live, _ := s.host.Usage()
	s.mu.Lock()
	defer s.mu.Unlock()
	return Status{
		Running: true, PID: os.Getpid(), Version: s.version, Started: s.started, Sessions: live,
		Socket: s.place.Address(), Log: s.home.LogPath(), Warning: s.warning,
	}
}

func (s *server) stop(payload []byte) error {
	var message ipc.StopMessage
	if json.Unmarshal(payload, &message) != nil {
		return badRequest(ipc.ErrMalformed)
	}
	if live := s.host.Retire(); live > 0 && !message.Force {
		return ipc.Busy(live)
	}
	s.shutDown(errors.New("asked to stop"))
	<-s.closed
	if s.closeErr != nil {
		return fmt.Errorf("the daemon has stopped, but: %w", s.closeErr)
	}
	return nil
}

func badRequest(err error) error {
	return failure(api.CodeInvalidArgs, "bad request: %v", err)
}
