package mcp

import (
	"crypto/rand"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ptyctl/ptyctl/internal/lazy"
)

const (
	// markerRoom is the part of a host's cap that is kept for the markers after the output.
	markerRoom = 2 << 10

	// maxErrorText is the longest error that every known host shows whole: Claude Code
	// cuts one at 10,000 characters.
	maxErrorText = 9_900

	maxOwnerLabel = 24
)

// A knownHost is a client whose treatment of results has been measured, by make
// test-hosts. It gets text alone. Claude Code and Codex would show the model the
// structured content in its place, and Gemini CLI would repeat an error with it.
type knownHost struct {
	label string // in the owner's name

	// maxText is the longest text that reaches the model whole. It is in bytes, which
	// are never fewer than the UTF-16 units that some hosts count.
	maxText int
}

// knownHosts is by the name in clientInfo. A host's own wrapping counts towards its cap.
var knownHosts = map[string]knownHost{
	"claude-code":           {"claude-code", 49_900}, // 50,000 UTF-16 units
	"codex-mcp-client":      {"codex", 11_900},       // 12,000 bytes, for a model that is not in its list
	"gemini-cli-mcp-client": {"gemini-cli", 39_900},  // 40,000 UTF-16 units
}

// clientName returns the name that came with a request, or else with the handshake.
func clientName(req *sdk.CallToolRequest) string {
	if info := req.ClientInfo(); info != nil {
		return info.Name
	}
	return ""
}

var notInLabel = lazy.Regexp(`[^a-z0-9]+`)

// newOwner names one connection of a client, as in mcp-claude-code-x7k2pq. The client
// chooses its name, which people then see in terminals and paste into commands.
func newOwner(client string) string {
	if host, known := knownHosts[client]; known {
		client = host.label
	}
	label := strings.Trim(notInLabel().ReplaceAllString(strings.ToLower(client), "-"), "-")
	prefix := strings.TrimSuffix("mcp-"+label[:min(len(label), maxOwnerLabel)], "-")
	return prefix + "-" + strings.ToLower(rand.Text()[:6])
}
