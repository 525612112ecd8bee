package harness

import (
	"context"
	"errors"
	"fmt"

	"github.com/ptyctl/ptyctl/spawn"
)

// A call that asks for a wider sandbox than the one in force may end in these.
var (
	ErrApprovalRequired = errors.New("approval is required")
	ErrApprovalDenied   = errors.New("approval was denied")
)

// An Approval is a question for a person: may this one call have a wider sandbox?
// Command and Justification are a model's words, and must be shown as such.
type Approval struct {
	Mode          spawn.Mode `json:"mode"`    // what is asked for
	InForce       spawn.Mode `json:"inForce"` // what would apply otherwise
	Preset        string     `json:"preset"`
	Cwd           string     `json:"cwd"`
	Command       string     `json:"command"`
	Justification string     `json:"justification"`
}

// approve returns nil if the mode is no wider than the one in force, or if a
// person has said yes to it.
func (p *sandboxPolicy) approve(ctx context.Context, question Approval) error {
	question.Mode, question.InForce = p.sandbox.Mode, p.inForce
	approver := p.call.host.Approver
	switch {
	case sandboxRank(question.Mode) <= sandboxRank(p.inForce):
		return nil
	case question.Justification == "":
		return invalid("%s is wider than the sandbox in force, %s, so it needs a justification for the user", question.Mode, p.inForce)
	case sandboxRank(question.Mode) <= sandboxRank(p.call.Approved):
		return nil
	case approver == nil:
		return &Error{Code: codeApproval, Approval: &question, Message: fmt.Sprintf(
			"%s is wider than the sandbox in force, %s, and nobody has approved it; nothing was run. "+
				"The user can run the command from a terminal, or change the sandbox setting", question.Mode, p.inForce)}
	}
	yes, err := approver(ctx, p.call.Caller, question)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%w, and nothing was run: %w", ErrApprovalRequired, err)
	case !yes:
		return fmt.Errorf("%w for %s, and nothing was run; go on within %s", ErrApprovalDenied, question.Mode, p.inForce)
	}
	return nil
}
