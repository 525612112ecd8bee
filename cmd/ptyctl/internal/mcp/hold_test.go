package mcp

import (
	"context"
	"encoding/json"
	"io"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
)

func TestOwnerIsDisposedOfWithoutWaitingForCallsToFinish(t *testing.T) {
	started, disposed := make(chan struct{}), make(chan struct{})
	backend := func(ctx context.Context, req harness.Request) (harness.Result, error) {
		if req.Operation == string(api.Hold) {
			_, _ = req.Output.Write([]byte{'\n'})
			<-ctx.Done()
			close(disposed) // a second hold would panic here
		} else {
			close(started)
			<-disposed // as a command that ignores the request to end
		}
		return harness.Result{Value: struct{}{}}, ctx.Err()
	}
	in, requests := io.Pipe()
	replies, out := io.Pipe()
	served := make(chan error, 1)
	go func() {
		served <- Serve(t.Context(), in, out, Options{
			Backend: backend, Tools: []harness.Tool{{Name: "stubborn", InputSchema: json.RawMessage(`{"type": "object"}`)}},
		})
	}()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: replies, Writer: requests}, nil)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = session.CallTool(t.Context(), &sdk.CallToolParams{Name: "stubborn"}) }()
	<-started
	requests.Close()
	if err := <-served; err != nil {
		t.Error(err)
	}
}
