package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/ptycore"
)

// Mount the entries, offer their tools to a model, and carry out its calls.
func Example() {
	var host harness.Host
	defer host.Close()

	tools := map[string]harness.Tool{}
	for _, tool := range host.Mount(harness.Settings{}, harness.PTY, harness.Terminal) {
		tools[tool.Name] = tool
	}

	ctx, agent := context.Background(), harness.Caller{Owner: "agent-1"}
	result, err := tools["pty_list"].Call(ctx, agent, nil)
	fmt.Println(result.Text, err)

	_, err = tools["pty_send"].Call(ctx, agent, json.RawMessage(`{"id": "build", "data": "make"}`))
	fmt.Println(harness.Classify(err).Code, errors.Is(err, ptycore.ErrNoSession))
	// Output:
	// [no sessions] <nil>
	// NO_SESSION true
}
