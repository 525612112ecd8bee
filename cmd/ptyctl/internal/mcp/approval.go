package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ptyctl/ptyctl/harness"
)

const (
	// approvalTimeout is how long a question stays open.
	approvalTimeout = time.Hour

	questionKey = "approval"

	// approvalSchema has a required field with no default, because a client that is set
	// never to ask its user may accept by itself a form that needs no input.
	allowField     = "allow"
	approvalSchema = `{"type":"object","required":["` + allowField + `"],"properties":{"` + allowField + `":` +
		`{"type":"boolean","title":"Run this command with the wider access"}}}`
)

// askApproval returns the reply that has the client put a question to its user and then
// call again, or nil if there is no question or the client cannot. For a client
// whose protocol is older than that exchange, the SDK does the asking.
func (s *server) askApproval(req *sdk.CallToolRequest, call harness.Request, err error) *sdk.CallToolResult {
	failure, ok := errors.AsType[*harness.Error](err)
	if !ok || failure.Approval == nil || !supportsForms(req.ClientCapabilities()) {
		return nil
	}
	ticket := rand.Text()
	call.Caller.Approved = failure.Approval.Mode
	s.questions.Store(ticket, call)
	time.AfterFunc(approvalTimeout, func() { s.questions.Delete(ticket) })
	return &sdk.CallToolResult{RequestState: ticket, InputRequests: sdk.InputRequestMap{questionKey: &sdk.ElicitParams{
		Message: approvalMessage(*failure.Approval), RequestedSchema: json.RawMessage(approvalSchema),
	}}}
}

func supportsForms(client *sdk.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// resume carries out the very call that the user was asked about, once, if they
// said yes. The answer comes beside a call's arguments, where no model can write.
func (s *server) resume(ctx context.Context, params *sdk.CallToolParamsRaw) (harness.Result, error) {
	asked, ok := s.questions.LoadAndDelete(params.RequestState)
	if !ok {
		return harness.Result{}, fmt.Errorf("%w, and this answer is to no open question; nothing was run, so call again", harness.ErrApprovalRequired)
	}
	answer, _ := params.InputResponses[questionKey].(*sdk.ElicitResult)
	switch {
	case answer == nil || answer.Action != "accept":
		return harness.Result{}, fmt.Errorf("%w by the user, or by a client that is set not to ask, and nothing was run; go on within the sandbox",
			harness.ErrApprovalDenied)
	case !allows(answer):
		return harness.Result{}, fmt.Errorf("%w: the form was accepted, but the user did not set %q to true, so nothing was run; go on within the sandbox",
			harness.ErrApprovalDenied, allowField)
	}
	return s.call(ctx, asked.(harness.Request))
}

func allows(answer *sdk.ElicitResult) bool {
	allowed, _ := answer.Content[allowField].(bool)
	return allowed
}

// emptyUnlessAllowed is middleware for the SDK's own asking. An answer that does not
// fit the form would fail the call with a protocol error; with no content, it
// reaches resume, which tells the model why nothing ran.
func emptyUnlessAllowed(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, req)
		if answer, ok := result.(*sdk.ElicitResult); ok && answer != nil && !allows(answer) {
			answer.Content = nil
		}
		return result, err
	}
}

func approvalMessage(a harness.Approval) string {
	return fmt.Sprintf("Allow one command to run with %s? The sandbox in force is %s.\n\nShell: %s\nFolder: %s\nCommand:\n%s\nThe agent's reason:\n%s",
		a.Mode, a.InForce, escapeInvisible(a.Preset), escapeInvisible(a.Cwd), quoteLines(a.Command), quoteLines(a.Justification))
}

// quoteLines sets a model's words off, so that they cannot pass for ptyctl's.
func quoteLines(text string) string {
	var lines strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		lines.WriteString("  | " + escapeInvisible(line) + "\n")
	}
	return lines.String()
}

// escapeInvisible spells out the characters that could hide or reorder others.
func escapeInvisible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\t' {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return shown.String()
}
