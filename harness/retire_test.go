package harness_test

import (
	"context"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/spawn"
)

func TestRetireCountsWhatIsBeingStartedAndThenRefusesMore(t *testing.T) {
	a := newSpeaker(t)
	a.Sandbox = spawn.ReadOnly
	// A call that waits for approval is in no registry yet.
	a.host.Approver = func(context.Context, harness.Caller, harness.Approval) (bool, error) {
		if live := a.host.Retire(); live != 1 {
			t.Errorf("%d live while one is being started", live)
		}
		return false, nil
	}
	calls := map[string]string{
		"open":  `{"sandbox": "danger-full-access"}`,
		"shell": `{"command": "echo hi", "sandbox_permissions": "danger-full-access", "justification": "a test"}`,
	}
	for operation, input := range calls {
		a.wantRefusal(operation, input, "APPROVAL_DENIED", "")
	}
	if live := a.host.Retire(); live != 0 {
		t.Errorf("%d live after the calls", live)
	}
	for operation, input := range calls {
		a.wantRefusal(operation, input, "HOST_CLOSED", "nothing was started")
	}
}
