package main

import (
	"context"
	"strings"
	"sync"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/mcp"
	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
)

// addWarning puts the daemon's warning among the notes of a result, if the operation
// has left something in the daemon's care.
func addWarning(operation string, result any, warning string) {
	switch result := result.(type) {
	case *api.Opened:
		result.Notes = append(result.Notes, warning)
	case *api.OpenedWindow:
		result.Notes = append(result.Notes, warning)
	case *api.OpenedGroup:
		if len(result.Sessions) > 0 { // Once is enough.
			addWarning(operation, &result.Sessions[0], warning)
		}
	case *api.Ran:
		if operation == string(api.Exec) {
			result.Notes = append(result.Notes, warning)
		}
	}
}

// mcpBackend carries out an MCP client's calls in the daemon. A named owner expects its
// sessions to outlive the connection, so it is told the daemon's warning, once.
func mcpBackend(client daemon.Client, owner string) mcp.Backend {
	if owner == "" {
		return client.Call
	}
	var once sync.Once
	return func(ctx context.Context, req harness.Request) (harness.Result, error) {
		var marker string
		client := client
		client.Warn = func(warning string) { once.Do(func() { marker = "[tell the user: " + warning + "]" }) }
		result, err := client.Call(ctx, req)
		if marker != "" {
			result.Text = marker + "\n" + result.Text
			result.Markers = strings.TrimSpace(marker + "\n" + result.Markers)
		}
		return result, err
	}
}
