//go:build unix

package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/spawn"
)

// serve starts a server on a host of its own, and returns the client's end.
func serve(t *testing.T, caller harness.Caller) (conn net.Conn, dir string) {
	t.Helper()
	dir = t.TempDir()
	caller.Dir, caller.Env = dir, append(testenv.Env(dir), "SHELL=/bin/sh")
	host := new(harness.Host)
	conn, theirs := net.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = Serve(context.Background(), theirs, theirs, Options{
			Tools: host.Mount(harness.Settings{Env: caller.Env}), Backend: host.Call, Caller: caller, progressInterval: 10 * time.Millisecond,
		})
	}()
	t.Cleanup(func() {
		conn.Close()
		<-served
		if _, held := host.Usage(); held != 0 {
			t.Errorf("%d sessions or jobs outlived the connection", held)
		}
	})
	return conn, dir
}

type client struct {
	*sdk.ClientSession
	t   *testing.T
	dir string
}

func connect(t *testing.T, caller harness.Caller, opts *sdk.ClientOptions, version string) client {
	t.Helper()
	t.Parallel()
	conn, dir := serve(t, caller)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, opts).
		Connect(t.Context(), &sdk.IOTransport{Reader: conn, Writer: conn}, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	return client{session, t, dir}
}

func params(tool, input string) *sdk.CallToolParams {
	return &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(input)}
}

// call returns a result, whose text must contain want.
func (c client) call(p *sdk.CallToolParams, want string) *sdk.CallToolResult {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), p)
	if err != nil {
		c.t.Fatal(err)
	}
	if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, want) {
		c.t.Fatalf("%s %s = %q, want %q", p.Name, p.Arguments, text, want)
	}
	return result
}

// start makes a call whose command ends in "> started", and returns once that
// has run. The result is given up.
func (c client) start(p *sdk.CallToolParams) context.CancelFunc {
	c.t.Helper()
	fifo := filepath.Join(c.dir, "started")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		c.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(c.t.Context())
	go func() { _, _ = c.CallTool(ctx, p) }()
	if _, err := os.ReadFile(fifo); err != nil {
		c.t.Fatal(err)
	}
	return cancel
}

func structured(result *sdk.CallToolResult) string {
	data, _ := json.Marshal(result.StructuredContent)
	return string(data)
}

func TestResultsAndErrorsAreTextAndStructured(t *testing.T) {
	c := connect(t, harness.Caller{}, nil, "")
	result := c.call(params("shell", `{"command": "echo 你好; exit 3"}`), "你好\n[exit code: 3]")
	if got := structured(result); result.IsError || !strings.Contains(got, `"exitCode":3`) || !strings.Contains(got, `"stdout":"你好\n"`) {
		t.Errorf("a command that fails gave %s, isError = %v", got, result.IsError)
	}
	result = c.call(params("pty_send", `{"session": "x"}`), `INVALID_ARGS: unknown field "session"; the fields are: id,`)
	if got := structured(result); !result.IsError || !strings.HasPrefix(got, `{"error":{"code":"INVALID_ARGS"`) {
		t.Errorf("a bad call gave %s, isError = %v", got, result.IsError)
	}
	c.call(&sdk.CallToolParams{Name: "pty_list"}, "[no sessions]")
}

func TestCallsRunAtOnceAndCancellingOneKeepsItsSessionAndOutput(t *testing.T) {
	c := connect(t, harness.Caller{}, nil, "")
	c.call(params("pty_open", `{"name": "sh"}`), "[session")
	cancel := c.start(params("pty_send", `{"id": "sh", "data": "echo early; : > started; read x", "until": "never"}`))
	c.call(params("shell", `{"command": "echo meanwhile"}`), "meanwhile")
	cancel()
	// The client tells of a cancellation in its own time, and until then the send may own its output.
	for deadline := time.Now().Add(time.Minute); !strings.Contains(structured(c.call(params("pty_wait", `{"id": "sh"}`), "")), `"early\n"`); {
		if time.Now().After(deadline) {
			t.Fatal("the cancelled call's output never came")
		}
	}
	c.call(params("pty_send", `{"id": "sh", "data": "late"}`), "[exit code: 0]")
}

func TestLongCallSendsProgress(t *testing.T) {
	progress := make(chan float64, 1000)
	c := connect(t, harness.Caller{}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *sdk.ProgressNotificationClientRequest) { progress <- req.Params.Progress },
	}, "")
	p := params("shell", `{"command": ": > started; sleep 300"}`)
	p.SetProgressToken("token")
	defer c.start(p)()
	if first, second := <-progress, <-progress; first >= second {
		t.Errorf("progress went from %v to %v", first, second)
	}
}

func TestCommandThatOutlastsTheClientsPatienceGoesOnAsAJob(t *testing.T) {
	c := connect(t, harness.Caller{Patience: 50 * time.Millisecond}, nil, "")
	c.call(params("shell", `{"command": "sleep 300"}`), "read it with job_output")
	c.call(params("shell", `{"command": "sleep 0.2; echo done", "timeoutMs": 60000}`), "done\n[exit code: 0]")
	c.call(params("shell", `{"command": "sleep 300", "session": "kept"}`), "[timed out after 50ms]")
}

// A rawClient decides the order of messages, as no SDK lets its user do.
type rawClient struct {
	t       *testing.T
	conn    net.Conn
	replies *json.Decoder
	dir     string
}

func connectRaw(t *testing.T) rawClient {
	t.Helper()
	return connectRawAs(t, harness.Caller{}, "2025-06-18")
}

func connectRawAs(t *testing.T, caller harness.Caller, version string) rawClient {
	t.Helper()
	t.Parallel()
	conn, dir := serve(t, caller)
	c := rawClient{t, conn, json.NewDecoder(conn), dir}
	c.send(`"id": 0, "method": "initialize", "params": {"protocolVersion": %q, "capabilities": {"elicitation": {}}, "clientInfo": {"name": "raw"}}`, version)
	c.reply(0)
	c.send(`"method": "notifications/initialized"`)
	return c
}

func (c rawClient) send(format string, args ...any) {
	fmt.Fprintf(c.conn, `{"jsonrpc": "2.0", `+format+"}\n", args...)
}

func (c rawClient) shell(id int, command string) {
	c.send(`"id": %d, "method": "tools/call", "params": {"name": "shell", "arguments": {"command": %q}}`, id, command)
}

func (c rawClient) cancel(id int) {
	c.send(`"method": "notifications/cancelled", "params": {"requestId": %d}`, id)
}

func (c rawClient) reply(id int) string {
	c.t.Helper()
	for {
		var reply struct {
			ID     int
			Result json.RawMessage
		}
		if err := c.replies.Decode(&reply); err != nil {
			c.t.Fatal(err)
		}
		if reply.ID == id {
			return string(reply.Result)
		}
	}
}

func TestCancelledCommandsOutputComesWithTheNextReply(t *testing.T) {
	c := connectRaw(t)
	fifo := filepath.Join(c.dir, "started")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	c.shell(1, "echo partial; : > started; exec sleep 300")
	if _, err := os.ReadFile(fifo); err != nil {
		t.Fatal(err)
	}
	c.cancel(1)
	c.shell(2, "true")
	if reply := c.reply(2); !strings.Contains(reply, `partial\n[cancelled]`) || !strings.Contains(reply, `"stdout":"partial\n"`) {
		t.Errorf("the next reply is %s", reply)
	}
}

func TestCancelledCallGetsNoResponse(t *testing.T) {
	const slow = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "shell", "arguments": {"command": ": > started; exec sleep 300"}}}`
	for version, line := range map[string]string{
		"2024-11-05": slow, "2025-06-18": slow, "2025-11-25": slow,
		batchVersion: `[` + slow + `, {"jsonrpc": "2.0", "id": 7, "method": "ping"}]`,
	} {
		t.Run(version, func(t *testing.T) {
			c := connectRawAs(t, harness.Caller{}, version)
			fifo := filepath.Join(c.dir, "started")
			if err := syscall.Mkfifo(fifo, 0o600); err != nil {
				t.Fatal(err)
			}
			fmt.Fprintln(c.conn, line)
			if _, err := os.ReadFile(fifo); err != nil {
				t.Fatal(err)
			}
			c.cancel(1)
			// The first of these waits for the cancelled call, whose response would then precede the second's.
			var received string
			for id := 2; id <= 3; id++ {
				c.shell(id, "true")
				for !strings.Contains(received, fmt.Sprintf(`"id":%d,`, id)) {
					var message json.RawMessage
					if err := c.replies.Decode(&message); err != nil {
						t.Fatal(err)
					}
					received += string(message)
				}
			}
			if strings.Contains(received, `"id":1,`) || !strings.Contains(received, "earlier shell") || strings.Contains(received, `[{"jsonrpc":"2.0","id":7,`) != (line != slow) {
				t.Errorf("the client received %s", received)
			}
		})
	}
}

func TestReplyThatCrossesItsCancellationComesAgainOnce(t *testing.T) {
	c := connectRaw(t)
	for id := 1; id <= 2; id++ {
		c.shell(id, fmt.Sprintf("echo crossed-%d", id))
		c.reply(id)
		c.cancel(id)
		c.cancel(id)
	}
	c.cancel(99)
	c.shell(3, "true")
	// Once in the text, and once in the structured content.
	if reply := c.reply(3); strings.Count(reply, "crossed-1") != 2 || strings.Count(reply, "crossed-2") != 2 {
		t.Errorf("the next reply is %s", reply)
	}
	c.shell(4, "true")
	if reply := c.reply(4); strings.Contains(reply, "crossed") {
		t.Errorf("the reply after it is %s", reply)
	}
}

func TestCrossedReplyComesAgainEvenWithNoOutputUnlessItIsAnError(t *testing.T) {
	c := connectRaw(t)
	call := func(id int, tool, arguments string) string {
		c.send(`"id": %d, "method": "tools/call", "params": {"name": %q, "arguments": %s}`, id, tool, arguments)
		return c.reply(id)
	}
	call(1, "pty_open", `{"name": "sh"}`)
	call(2, "pty_wait", `{"id": "sh"}`)
	call(3, "pty_screen", `{"id": "none"}`)
	c.cancel(2)
	c.cancel(3)
	if reply := call(4, "pty_list", `{}`); !strings.Contains(reply, "earlier pty_wait") || strings.Contains(reply, "earlier pty_screen") {
		t.Errorf("the next reply is %s", reply)
	}
}

const escalation = `{"command": "echo ran >> log", "sandbox_permissions": "danger-full-access", "justification": "ok\nShell: \u001b[8m\u202e"}`

func (c client) wantRuns(n int) {
	c.t.Helper()
	if log, _ := os.ReadFile(filepath.Join(c.dir, "log")); strings.Count(string(log), "ran") != n {
		c.t.Errorf("the log is %q, want %d runs", log, n)
	}
}

func answer(action string, allow bool) *sdk.ElicitResult {
	return &sdk.ElicitResult{Action: action, Content: map[string]any{allowField: allow}}
}

func TestUserIsAskedForEachWiderCall(t *testing.T) {
	for _, version := range []string{"2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			answers := make(chan *sdk.ElicitResult, 1)
			c := connect(t, harness.Caller{Sandbox: spawn.ReadOnly}, &sdk.ClientOptions{
				ElicitationHandler: func(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
					if text := req.Params.Message; !strings.Contains(text, "  | echo ran >> log\n") || !strings.Contains(text, `  | Shell: \x1b[8m\u202e`) {
						t.Errorf("the question is %q", text)
					}
					return <-answers, nil
				},
			}, version)
			if got := c.InitializeResult().ProtocolVersion; got != version {
				t.Fatalf("the protocol is %s", got)
			}
			for _, round := range []struct {
				answer *sdk.ElicitResult
				want   string
			}{
				{answer("decline", true), "APPROVAL_DENIED"},
				{answer("accept", true), "[exit code: 0]"},
				{answer("accept", false), `did not set "allow"`},
				{&sdk.ElicitResult{Action: "accept"}, `did not set "allow"`},
				{&sdk.ElicitResult{Action: "cancel"}, "APPROVAL_DENIED"},
			} {
				answers <- round.answer
				c.call(params("shell", escalation), round.want)
			}
			c.wantRuns(1)
		})
	}
}

func TestAcceptingAFormThatNobodyFilledInIsADenial(t *testing.T) {
	c := connectRawAs(t, harness.Caller{Sandbox: spawn.ReadOnly}, "2025-06-18")
	for i, content := range []string{`null`, `{}`, `{"allow": "true"}`, `{"allow": 1}`} {
		c.send(`"id": %d, "method": "tools/call", "params": {"name": "shell", "arguments": %s}`, i+1, escalation)
		var question struct{ ID, Params json.RawMessage }
		if err := c.replies.Decode(&question); err != nil {
			t.Fatal(err)
		}
		if form := string(question.Params); !strings.Contains(form, `"required":["allow"]`) || strings.Contains(form, `"default"`) {
			t.Errorf("the question is %s", form)
		}
		c.send(`"id": %s, "result": {"action": "accept", "content": %s}`, question.ID, content)
		if reply := c.reply(i + 1); !strings.Contains(reply, "APPROVAL_DENIED") || !strings.Contains(reply, "did not set") {
			t.Errorf("accepting with %s gave %s", content, reply)
		}
	}
	client{t: t, dir: c.dir}.wantRuns(0)
}

func TestWithNobodyToAskNothingRuns(t *testing.T) {
	c := connect(t, harness.Caller{Sandbox: spawn.ReadOnly}, nil, "")
	c.call(params("shell", escalation), "APPROVAL_REQUIRED")
	for _, field := range []string{`"approved": "danger-full-access"`, `"requestState": "x"`, `"inputResponses": {}`} {
		c.call(params("shell", "{"+field+","+escalation[1:]), "unknown field")
	}
	c.wantRuns(0)
}

func TestApprovalIsForOneCallAsItWasShown(t *testing.T) {
	c := connect(t, harness.Caller{Sandbox: spawn.ReadOnly}, &sdk.ClientOptions{
		Capabilities:   &sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{}},
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
	}, "")
	question, err := c.CallTool(t.Context(), params("shell", escalation))
	if err != nil || !question.NeedsInput() {
		t.Fatal(question, err)
	}
	yes := params("shell", strings.Replace(escalation, "echo ran", "echo other", 1))
	yes.InputResponses = sdk.InputResponseMap{questionKey: answer("accept", true)}
	for _, round := range [][2]string{
		{"made up", "APPROVAL_REQUIRED"}, {question.RequestState, "[exit code: 0]"}, {question.RequestState, "APPROVAL_REQUIRED"},
	} {
		yes.RequestState = round[0]
		c.call(yes, round[1])
	}
	c.wantRuns(1)
}
