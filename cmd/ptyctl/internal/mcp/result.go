package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ptyctl/ptyctl/harness"
)

// A toolResult is the result or the error of one call.
type toolResult struct {
	Tool   string          `json:"tool"`
	Result json.RawMessage `json:"result"` // an object

	text   string
	failed bool
}

func newToolResult(tool string, result harness.Result, err error) toolResult {
	value, marshalErr := json.Marshal(result.Value)
	if err = errors.Join(err, marshalErr); err == nil {
		if result.Markers != "" {
			value = withField(value, "markers", strings.Split(result.Markers, "\n"))
		}
		return toolResult{Tool: tool, Result: value, text: cmp.Or(result.Text, "[no output]")}
	}
	failure := harness.Classify(err)
	value, _ = json.Marshal(struct { // two strings always encode
		Error *harness.Error `json:"error"`
	}{failure})
	return toolResult{Tool: tool, Result: value, text: failure.Code + ": " + failure.Message, failed: true}
}

// present returns a call's own result, after the undelivered ones of cancelled calls,
// in the form that suits a client. One that is not known gets everything as both
// text and structured content, since it may show a model either.
func (s *server) present(client string, own toolResult, undelivered []toolResult) *sdk.CallToolResult {
	var earlier strings.Builder
	for _, r := range undelivered {
		fmt.Fprintf(&earlier, "[an earlier %s was cancelled; this is its result]\n%s\n[end of that result]\n", r.Tool, r.text)
	}
	content := &sdk.TextContent{Text: earlier.String() + own.text}
	reply := &sdk.CallToolResult{Content: []sdk.Content{content}, IsError: own.failed}
	switch host, known := knownHosts[client]; {
	case known && own.failed:
		content.Text = s.overflow.fit(content.Text, maxErrorText)
	case known:
		content.Text = s.overflow.fit(content.Text, host.maxText)
	case len(undelivered) > 0:
		reply.StructuredContent = withField(own.Result, "cancelledCalls", undelivered)
	default:
		reply.StructuredContent = own.Result
	}
	return reply
}

// withField adds a field at the end of an object that json.Marshal wrote.
func withField[T string | toolResult](object json.RawMessage, name string, values []T) json.RawMessage {
	field, _ := json.Marshal(map[string][]T{name: values}) // strings and valid JSON always encode
	if object[0] != '{' || string(object) == "{}" {
		return field
	}
	return slices.Concat(object[:len(object)-1], []byte{','}, field[1:])
}
