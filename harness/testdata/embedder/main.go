// Embedder mounts two entries from another module, and runs a session.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/ptyctl/ptyctl/harness"
)

func main() {
	var host harness.Host
	defer host.Close()
	tools := map[string]harness.Tool{}
	for _, tool := range host.Mount(harness.Settings{}, harness.PTY, harness.Terminal) {
		tools[tool.Name] = tool
	}

	call := func(name, input string) string {
		result, err := tools[name].Call(context.Background(), harness.Caller{Owner: "agent"}, []byte(input))
		if err != nil {
			log.Panic(err)
		}
		return result.Text
	}
	call("shell_open", `{"preset": "sh", "name": "calc"}`)
	call("pty_send", `{"id": "calc", "data": "n=6"}`)
	fmt.Println(call("pty_send", `{"id": "calc", "data": "echo $((n * 7))"}`))
}
