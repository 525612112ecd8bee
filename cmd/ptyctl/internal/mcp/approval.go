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
		Message: approvalMessage(*failure.Approval), RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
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
	if answer, ok := params.InputResponses[questionKey].(*sdk.ElicitResult); !ok || answer == nil || answer.Action != "accept" {
		return harness.Result{}, fmt.Errorf("%w by the user, and nothing was run; go on within the sandbox", harness.ErrApprovalDenied)
	}
	return s.call(ctx, asked.(harness.Request))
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
