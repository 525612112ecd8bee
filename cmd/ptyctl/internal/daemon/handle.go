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
)

// requestTimeout bounds the wait for a client that connects and falls silent.
const requestTimeout = 5 * time.Second

// handle serves the one exchange of a connection, and closes it.
func (s *server) handle(conn net.Conn) {
	defer conn.Close()
	if err := s.home.checkClient(conn); err != nil {
		s.log.Printf("refused a client: %v", err)
		return
	}
	if writeFrame(conn, kindAdmitted, nil) != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go s.dismiss(ctx, conn)

	k := kindResult
	payload, err := encodeResult(s.answer(ctx, conn))
	if err != nil {
		k = kindFailure
		payload, _ = json.Marshal(harness.Classify(err)) // two strings always encode
	}
	_ = conn.SetWriteDeadline(time.Time{}) // closing the sessions may have outlasted it
	_ = writeFrame(conn, k, payload)       // there is nobody to tell if the client has gone
}

// dismiss keeps a client from holding up a daemon that is leaving. One that
// takes no output would block the end of the command that writes it.
func (s *server) dismiss(served context.Context, conn net.Conn) {
	select {
	case <-served.Done():
		return
	case <-s.leaving.Done():
		_ = conn.SetWriteDeadline(time.Now().Add(farewell))
	}
	select {
	case <-served.Done():
	case <-s.closed:
		time.AfterFunc(farewell, func() { conn.Close() })
	}
}

func encodeResult(result harness.Result, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	value, err := json.Marshal(result.Value)
	if err != nil {
		return nil, err
	}
	return encode(resultFrame{Value: value, Text: result.Text})
}

// answer reads a request and carries it out.
func (s *server) answer(ctx context.Context, conn net.Conn) (result harness.Result, err error) {
	defer func() {
		// One call's bug must not cost everyone's sessions. The panic's value
		// could quote the request, so only its type is logged.
		if cause := recover(); cause != nil {
			s.log.Printf("panic: %T\n%s", cause, debug.Stack())
			err = fmt.Errorf("the daemon hit a bug; please report it with %s", s.home.logPath())
		}
	}()

	var payload bytes.Buffer
	r := bufio.NewReader(conn)
	_ = conn.SetReadDeadline(time.Now().Add(requestTimeout)) // fails only once conn is closed
	k, err := readFrame(r, &payload, kindCall, kindStatus, kindStop)
	if err != nil {
		return result, badRequest(err)
	}
	_ = conn.SetReadDeadline(time.Time{})

	switch k {
	case kindStatus:
		return harness.Result{Value: s.status()}, nil
	case kindStop:
		return result, s.stop(payload.Bytes())
	default:
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			_, _ = r.ReadByte() // returns when the client cancels or hangs up
			cancel()
		}()
		return s.call(ctx, payload.Bytes(), conn)
	}
}

func (s *server) call(ctx context.Context, payload []byte, conn net.Conn) (harness.Result, error) {
	var frame callFrame
	err := json.Unmarshal(payload, &frame) // a field of another shape does not keep it from the version
	if frame.Protocol != 0 && frame.Protocol != protocol {
		return harness.Result{}, failure(codeVersion,
			"the running daemon (ptyctl %s) speaks protocol %d and this client %d; "+
				"finish its sessions with that version, then run: ptyctl daemon stop", s.version, protocol, frame.Protocol)
	}
	if err != nil || frame.Protocol == 0 {
		return harness.Result{}, badRequest(errMalformed)
	}
	return s.host.Call(ctx, frame.request(conn))
}

func (s *server) status() Status {
	live, _ := s.host.Usage()
	return Status{
		Running: true, PID: os.Getpid(), Version: s.version, Started: s.started, Sessions: live,
		Socket: s.home.address(), Log: s.home.logPath(),
	}
}

func (s *server) stop(payload []byte) error {
	var frame stopFrame
	if json.Unmarshal(payload, &frame) != nil {
		return badRequest(errMalformed)
	}
	if live, _ := s.host.Usage(); live > 0 && !frame.Force {
		return failure(codeBusy, "the daemon has live sessions, jobs or kept shells (%d): see `ptyctl list --all` and `ptyctl jobs`, "+
			"or end them with `ptyctl daemon stop --force`", live)
	}
	s.leave(errors.New("asked to stop"))
	<-s.closed
	return nil
}

func badRequest(err error) error {
	return failure(api.CodeInvalidArgs, "bad request: %v", err)
}
