package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/ipc"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// A stubHost answers every call with one function. The command line's tests
// run the daemon with the real host.
type stubHost struct {
	call       func(context.Context, harness.Request) (harness.Result, error)
	live, held int
	closing    <-chan struct{} // if set, Close waits for it
}

func (h stubHost) Call(ctx context.Context, req harness.Request) (harness.Result, error) {
	if h.call == nil {
		return harness.Result{Value: req.Input}, nil
	}
	return h.call(ctx, req)
}

func (h stubHost) Usage() (live, held int) { return h.live, h.held }

func (h stubHost) Retire() (live int) { return h.live }

func (stubHost) HandOver() {}

func (h stubHost) Close() error {
	if h.closing != nil {
		<-h.closing
	}
	return nil
}

// newServer returns a server that is not yet listening.
func newServer(t *testing.T, host stubHost) *server {
	t.Helper()
	return &server{
		home: Home(t.TempDir()), version: "v-test", host: host, log: log.New(io.Discard, "", 0),
		idleLimit: time.Hour, checkInterval: time.Hour,
	}
}

// start serves until the test ends, and returns a channel that is closed when
// the server has left.
func start(t *testing.T, s *server) (Client, <-chan struct{}) {
	t.Helper()
	if err := s.open(t.Context()); err != nil {
		t.Fatal(err)
	}
	left := make(chan struct{})
	go func() {
		defer close(left)
		if err := s.serve(); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-left })
	return Client{Home: s.home}, left
}

func dial(t *testing.T, home Home) net.Conn {
	t.Helper()
	conn, err := home.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func wantFailure(t *testing.T, err error, code, text string) {
	t.Helper()
	if failed, ok := errors.AsType[*harness.Error](err); !ok || failed.Code != code || !strings.Contains(failed.Message, text) {
		t.Errorf("error = %#v, want %s with %q", err, code, text)
	}
}

func wantRunning(t *testing.T, c Client) {
	t.Helper()
	if status, err := c.Status(t.Context()); err != nil || !status.Running {
		t.Errorf("status = %+v, %v; want running", status, err)
	}
}

func TestCallCarriesTheCallerAndStreamsOutput(t *testing.T) {
	caller := harness.Caller{Owner: "主人", Env: []string{"A=\xd6\xd0"}, Dir: "/\xff", MaxOutput: 9000, Conversation: "first"}
	caller.Limits = &spawn.Limits{Umask: 0o27, Resources: map[string]spawn.Limit{"core": {Soft: 1, Hard: 1<<64 - 1}}}
	output := bytes.Repeat([]byte("\x00\xffoutput"), ipc.MaxMessage/4)
	client, _ := start(t, newServer(t, stubHost{call: func(_ context.Context, req harness.Request) (harness.Result, error) {
		if !reflect.DeepEqual(req.Caller, caller) {
			t.Errorf("caller = %+v", req.Caller)
		}
		_, err := req.Output.Write(output)
		return harness.Result{Value: req.Operation, Text: "text", Markers: "[marker]"}, err
	}}))
	var got bytes.Buffer
	result, err := client.Call(t.Context(), harness.Request{Caller: caller, Operation: "any", Output: &got})
	if want := (harness.Result{Value: json.RawMessage(`"any"`), Text: "text", Markers: "[marker]"}); err != nil || !reflect.DeepEqual(result, want) {
		t.Errorf("result = %v, %v", result, err)
	}
	if !bytes.Equal(got.Bytes(), output) {
		t.Errorf("got %d bytes of output, want %d", got.Len(), len(output))
	}
}

func TestSentinelErrorsSurviveTheWire(t *testing.T) {
	client, _ := start(t, newServer(t, stubHost{call: func(context.Context, harness.Request) (harness.Result, error) {
		return harness.Result{}, fmt.Errorf("pty-1: %w", ptycore.ErrOwned)
	}}))
	_, err := client.Call(t.Context(), harness.Request{})
	wantFailure(t, err, "SESSION_OWNED", "pty-1")
	if !errors.Is(err, ptycore.ErrOwned) || errors.Is(err, ptycore.ErrNoSession) {
		t.Errorf("errors.Is does not tell what %v is", err)
	}
}

func TestCallsRunAtOnceAndEndWithTheirClients(t *testing.T) {
	const calls = 10
	var began, ended sync.WaitGroup
	began.Add(calls)
	ended.Add(2 * calls)
	client, _ := start(t, newServer(t, stubHost{call: func(ctx context.Context, _ harness.Request) (harness.Result, error) {
		defer ended.Done()
		began.Done()
		<-ctx.Done()
		return harness.Result{}, ctx.Err()
	}}))
	ctx, cancel := context.WithCancel(t.Context())
	for range calls {
		go func() {
			defer ended.Done()
			if _, err := client.Call(ctx, harness.Request{}); !errors.Is(err, context.Canceled) {
				t.Errorf("error = %v", err)
			}
		}()
	}
	began.Wait()
	cancel()
	ended.Wait()
}

func TestBadRequestsAreRefusedAndHarmNothing(t *testing.T) {
	message := func(k ipc.Kind, payload string) string {
		var b strings.Builder
		_ = ipc.WriteMessage(&b, k, []byte(payload))
		return b.String()
	}
	client, _ := start(t, newServer(t, stubHost{}))
	for name, test := range map[string]struct{ sent, code, text string }{
		"garbage":          {"GET / HTTP/1.1\r\n\r\n", "INVALID_ARGS", "not ptyctl's protocol"},
		"one byte":         {"x", "INVALID_ARGS", "not ptyctl's protocol"},
		"oversized":        {"\xc1\xff\xff\xff\xff", "INVALID_ARGS", "over the limit of 8 MiB"},
		"not JSON":         {message(ipc.KindCall, "{"), "INVALID_ARGS", "not ptyctl's protocol"},
		"bad stop":         {message(ipc.KindStop, "["), "INVALID_ARGS", "not ptyctl's protocol"},
		"another protocol": {message(ipc.KindCall, `{"env": 1, "protocol": 99}`), ipc.CodeVersion, "ptyctl daemon upgrade"},
	} {
		t.Run(name, func(t *testing.T) {
			conn := dial(t, client.Home)
			if _, err := io.WriteString(conn, test.sent); err != nil {
				t.Fatal(err)
			}
			var payload bytes.Buffer
			failed := new(harness.Error)
			_, admitErr := ipc.ReadMessage(conn, &payload, ipc.KindAdmitted)
			_, failErr := ipc.ReadMessage(conn, &payload, ipc.KindFailure)
			if err := errors.Join(admitErr, failErr, json.Unmarshal(payload.Bytes(), failed)); err != nil {
				t.Fatal(err)
			}
			wantFailure(t, failed, test.code, test.text)
			wantRunning(t, client)
		})
	}
	_, err := client.Call(t.Context(), harness.Request{Input: json.RawMessage(`"` + strings.Repeat("x", ipc.MaxMessage) + `"`)})
	wantFailure(t, err, "INVALID_ARGS", "over the limit")
}

func TestPanicCostsOneCallAndLogsNoRequest(t *testing.T) {
	s := newServer(t, stubHost{call: func(_ context.Context, req harness.Request) (harness.Result, error) {
		panic(string(req.Input))
	}})
	file, err := s.home.OpenLog()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	s.log.SetOutput(file)
	client, _ := start(t, s)
	_, err = client.Call(t.Context(), harness.Request{Input: json.RawMessage(`"hunter2"`)})
	wantFailure(t, err, "FAILED", "bug")
	wantRunning(t, client)
	if logged, _ := os.ReadFile(file.Name()); !bytes.Contains(logged, []byte("panic")) || bytes.Contains(logged, []byte("hunter2")) {
		t.Errorf("log:\n%s", logged)
	}
}

func TestStopIsRefusedWhileSessionsLive(t *testing.T) {
	client, left := start(t, newServer(t, stubHost{live: 1, held: 1}))
	_, err := client.Stop(t.Context(), false)
	wantFailure(t, err, ipc.CodeBusy, "--force")
	if stopped, err := client.Stop(t.Context(), true); !stopped || err != nil {
		t.Fatalf("forced stop = %v, %v", stopped, err)
	}
	<-left
	if stopped, err := client.Stop(t.Context(), true); stopped || err != nil {
		t.Errorf("stop with no daemon = %v, %v", stopped, err)
	}
}

func TestAClientThatTakesNoOutputDoesNotHoldUpStop(t *testing.T) {
	t.Parallel()
	writing, ended := make(chan struct{}), make(chan struct{})
	client, _ := start(t, newServer(t, stubHost{closing: ended, call: func(_ context.Context, req harness.Request) (harness.Result, error) {
		defer close(ended)
		close(writing)
		for {
			if _, err := req.Output.Write(make([]byte, 1<<20)); err != nil {
				return harness.Result{}, err
			}
		}
	}}))
	unread, stalled := io.Pipe()
	defer unread.Close()
	go func() { _, _ = client.Call(t.Context(), harness.Request{Operation: "any", Output: stalled}) }()
	<-writing
	if stopped, err := client.Stop(t.Context(), true); !stopped || err != nil {
		t.Errorf("stop gave %v, %v", stopped, err)
	}
}

func TestDaemonStopsOnlyWhenIdle(t *testing.T) {
	holding := newServer(t, stubHost{held: 1})
	holding.idleLimit = 0
	client, _ := start(t, holding)
	holding.stopIfIdle()
	wantRunning(t, client)

	s := newServer(t, stubHost{})
	s.idleLimit = 0
	client, left := start(t, s)
	conn := dial(t, s.home)
	if _, err := ipc.ReadMessage(conn, new(bytes.Buffer), ipc.KindAdmitted); err != nil {
		t.Fatal(err)
	}
	s.stopIfIdle()
	wantRunning(t, client)
	conn.Close()
	s.handlers.Wait()
	s.stopIfIdle()
	<-left
}

// These bytes are the first release's, and must never change.
func TestStatusAndStopTakeAnyReleasesRequest(t *testing.T) {
	client, left := start(t, newServer(t, stubHost{live: 1}))
	for _, test := range []struct{ sent, want string }{
		{"\xc2\x00\x00\x00\x04null", `{"value":{"running":true,`},
		{"\xc3\x00\x00\x00\x0e" + `{"force":true}`, `{"value":null`},
	} {
		conn := dial(t, client.Home)
		if _, err := io.WriteString(conn, test.sent); err != nil {
			t.Fatal(err)
		}
		var payload bytes.Buffer
		_, admitErr := ipc.ReadMessage(conn, &payload, 0xD1)
		_, err := ipc.ReadMessage(conn, &payload, 0xD3)
		if err := errors.Join(admitErr, err); err != nil || !strings.HasPrefix(payload.String(), test.want) {
			t.Fatalf("%q got %s, %v", test.sent, &payload, err)
		}
	}
	<-left
}

// Other tests shorten these times, so as not to wait them out.
func TestManualGivesTheRealTimes(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/daemon.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		fmt.Sprintf("%v minutes with no session", idleLimit.Minutes()),
		fmt.Sprintf("back within %v s", checkInterval.Seconds()),
	} {
		if !bytes.Contains(manual, []byte(want)) {
			t.Errorf("the manual does not say %q", want)
		}
	}
}
