package harness_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/spawn"
)

// A brokenConfiner fails its check, or passes it and then wraps programs in one
// that is not there.
type brokenConfiner struct{ checkErr error }

func (c brokenConfiner) Check() (spawn.Enforcement, error) { return spawn.Full, c.checkErr }

func (brokenConfiner) Confine(spec spawn.Spec, _ []string, start func(spawn.Spec) error) error {
	spec.Executable = filepath.Join(spec.Dir, "no-such-wrapper")
	return start(spec)
}

func TestBrokenSandboxIsNoFailedCommand(t *testing.T) {
	a := newSpeaker(t)
	a.host.Confiner = brokenConfiner{}
	a.write("config.toml", "sandbox = 'read-only'\nallow_unconfined = true")
	a.wantRefusal("shell", `{"command": "echo hi"}`, "SANDBOX_UNAVAILABLE", "no-such-wrapper")
	a.wantRefusal("shell", `{"command": "echo hi", "send": ["y"]}`, "SANDBOX_UNAVAILABLE", "no-such-wrapper")
	a.wantRefusal("shell_open", `{}`, "SANDBOX_UNAVAILABLE", "no-such-wrapper")
}

// A countingConfiner confines nothing, and counts what it starts.
type countingConfiner struct{ started atomic.Int32 }

func (*countingConfiner) Check() (spawn.Enforcement, error) { return spawn.Partial, nil }

func (c *countingConfiner) Confine(spec spawn.Spec, _ []string, start func(spawn.Spec) error) error {
	c.started.Add(1)
	return start(spec)
}

func TestWiderSandboxNeedsAJustificationAndAYes(t *testing.T) {
	a := newSpeaker(t)
	confiner := new(countingConfiner)
	a.host.Confiner, a.Sandbox = confiner, spawn.ReadOnly
	const wider = `{"command": "mkdir ran", "sandbox_permissions": "danger-full-access", "justification": "to show it"}`

	a.wantRefusal("shell", `{"command": "mkdir ran", "sandbox_permissions": "danger-full-access", "justification": " "}`, "INVALID_ARGS", "justification")
	a.wantRefusal("shell", `{"command": "mkdir ran", "sandbox_permissions": "all"}`, "INVALID_ARGS", "the modes are")
	a.wantRefusal("shell", `{"command": "mkdir ran", "approved": "danger-full-access"}`, "INVALID_ARGS", "unknown field")
	a.Approved = spawn.WorkspaceWrite // not enough
	_, err := a.try("shell", wider)
	if question := harness.Classify(err).Approval; !errors.Is(err, harness.ErrApprovalRequired) ||
		question.Command != "mkdir ran" || question.Justification != "to show it" || question.Mode != spawn.FullAccess {
		t.Errorf("with no approver: %v, asking %+v", err, question)
	}
	a.Approved = ""

	asked := 0
	answer := func(yes bool, err error) {
		a.host.Approver = func(context.Context, harness.Caller, harness.Approval) (bool, error) {
			asked++
			return yes, err
		}
	}
	answer(false, nil)
	a.wantRefusal("shell", wider, "APPROVAL_DENIED", "nothing was run")
	answer(true, context.Canceled)
	a.wantRefusal("shell", wider, "APPROVAL_REQUIRED", "nothing was run")
	if _, err := os.Stat(filepath.Join(a.Dir, "ran")); err == nil {
		t.Fatal("the command ran unapproved")
	}

	answer(true, nil)
	a.call("shell", wider)
	if _, err := os.Stat(filepath.Join(a.Dir, "ran")); err != nil || confiner.started.Load() != 0 {
		t.Errorf("approved: %v; confined %d times", err, confiner.started.Load())
	}
	a.call("shell", `{"command": "echo hi"}`)
	a.call("shell", `{"command": "echo hi", "sandbox_permissions": "read-only"}`)
	if asked != 3 || confiner.started.Load() != 2 {
		t.Errorf("asked %d times, and confined %d", asked, confiner.started.Load())
	}
}

func TestApprovalShowsTheAnswersToo(t *testing.T) {
	a := newSpeaker(t)
	a.Sandbox = spawn.ReadOnly
	_, err := a.try("shell", `{"command": "sh", "send": ["mkdir ran"], "sandbox_permissions": "danger-full-access", "justification": "to show it"}`)
	if !errors.Is(err, harness.ErrApprovalRequired) || !strings.Contains(harness.Classify(err).Approval.Command, "mkdir ran") {
		t.Errorf("got %+v", err)
	}
}
