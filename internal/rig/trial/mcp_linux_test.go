package trial

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"testing"
)

// An mcpClient calls `ptyctl mcp`, one request at a time.
type mcpClient struct {
	t         testing.TB
	requests  io.Writer
	responses *bufio.Reader
	id        int
}

func (p *tool) mcp(clientName string, flags ...string) *mcpClient {
	cmd := p.command(append([]string{"mcp"}, flags...)...)
	requests, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _, _ = requests.Close(), cmd.Wait() })
	c := &mcpClient{t: p.t, requests: requests, responses: bufio.NewReader(stdout)}
	c.request("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"`+clientName+`","version":"1"}}`, nil)
	fmt.Fprintln(requests, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

func (c *mcpClient) request(method, params string, result any) {
	c.id++
	fmt.Fprintf(c.requests, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.id, method, params)
	response := struct {
		ID     int
		Result any
	}{Result: result}
	for response.ID != c.id {
		if line, err := c.responses.ReadBytes('\n'); err != nil || json.Unmarshal(line, &response) != nil {
			c.t.Fatalf("%s: %q, %v", method, line, err)
		}
	}
}

func (c *mcpClient) call(tool, arguments string, result any) {
	c.request("tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`, result)
}
