package mcp

import (
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/ptyctl/ptyctl/harness"
)

// pipeIn serves an input that then ends, and returns each reply as its id and
// any error code, in order of that text.
func pipeIn(t *testing.T, input string) (replies []string) {
	t.Helper()
	output, w := io.Pipe()
	served := make(chan error, 1)
	go func() {
		served <- Serve(t.Context(), io.NopCloser(strings.NewReader(input)), w, Options{Caller: harness.Caller{Owner: "agent"}, drainTime: time.Minute})
	}()
	for decoder := json.NewDecoder(output); decoder.More(); {
		var reply struct {
			ID    json.RawMessage
			Error jsonrpc.Error
		}
		if err := decoder.Decode(&reply); err != nil {
			t.Fatal(err)
		}
		replies = append(replies, string(reply.ID)+" "+strconv.FormatInt(reply.Error.Code, 10))
	}
	if err := <-served; err != nil {
		t.Error(err)
	}
	slices.Sort(replies)
	return replies
}

const ping = `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`

func TestBadLineGetsAnErrorAndTheConnectionGoesOn(t *testing.T) {
	for line, want := range map[string]string{
		`oops`:                            "null -32700",
		`{"jsonrpc": "2.0", "id": 7, "m`:  "null -32700",
		`{"id": 7, "method": "ping"}`:     "7 -32600",
		`[` + ping + `]`:                  "null -32600",
		`{"id": {}}`:                      "null -32600",
		`42`:                              "null -32600",
		strings.Repeat("x", maxLine+9000): "null -32600",
	} {
		if got := pipeIn(t, line+"\n"+ping+"\n"); !slices.Equal(got, []string{"1 0", want}) {
			t.Errorf("after %.40s, the replies are %q", line, got)
		}
	}
}

func TestMessageTakesAtMost16MiB(t *testing.T) {
	padded := func(size int) string { return "{" + strings.Repeat(" ", size-len(ping)) + ping[1:] + "\n" }
	if got := pipeIn(t, padded(16<<20)+padded(16<<20+1)); !slices.Equal(got, []string{"1 0", "null -32600"}) {
		t.Errorf("the replies are %q", got)
	}
}

func TestPipedRequestsAreAnsweredHoweverTheFileWasSaved(t *testing.T) {
	for _, input := range []string{ping, ping + " \n", "\ufeff" + ping + "\r\n", "\n\n" + ping + "\n\n"} {
		if got := pipeIn(t, input); !slices.Equal(got, []string{"1 0"}) {
			t.Errorf("%q got %q", input, got)
		}
	}
}

func TestBatchIsAnsweredInTheProtocolThatHasThem(t *testing.T) {
	in, requests := io.Pipe()
	output, out := io.Pipe()
	defer requests.Close()
	go func() { _ = Serve(t.Context(), in, out, Options{Caller: harness.Caller{Owner: "agent"}}) }()
	replies := json.NewDecoder(output)
	for _, line := range []string{
		`{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-03-26", "clientInfo": {"name": "old"}}}`,
		`[` + ping + `]`,
	} {
		var reply json.RawMessage
		_, _ = io.WriteString(requests, line+"\n")
		if err := replies.Decode(&reply); err != nil || reply[0] != line[0] || !strings.Contains(string(reply), `"result"`) {
			t.Fatalf("%s got %s, %v", line, reply, err)
		}
	}
}
