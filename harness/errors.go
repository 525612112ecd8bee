package harness

import (
	"context"
	"errors"
	"fmt"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/container"
	"github.com/ptyctl/ptyctl/harness/internal/wsl"
	"github.com/ptyctl/ptyctl/internal/ipc"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess"
)

// The codes that this package also sets directly, without a sentinel.
const (
	codeSandbox  = "SANDBOX_UNAVAILABLE"
	codeApproval = "APPROVAL_REQUIRED"
	codeFailed   = "FAILED" // for an error that has no other
)

type errorCode struct {
	sentinel error
	code     string
}

// codes gives each package's sentinels their codes. The first match counts.
func codes() []errorCode {
	return []errorCode{
		{ptycore.ErrNoSession, "NO_SESSION"},
		{ptycore.ErrOwned, "SESSION_OWNED"},
		{ptycore.ErrExited, "SESSION_EXITED"},
		{ptycore.ErrPersonTyping, "PERSON_TYPING"},
		{ptycore.ErrNotAShell, "NOT_A_SHELL"},
		{ptycore.ErrLimit, "SESSION_LIMIT"},
		{ptycore.ErrClosed, "HOST_CLOSED"},
		{ptycore.ErrInvalid, api.CodeInvalidArgs},
		{oneshot.ErrNoJob, "NO_JOB"},
		{oneshot.ErrLimit, "JOB_LIMIT"},
		{oneshot.ErrClosed, "HOST_CLOSED"},
		{oneshot.ErrInvalid, api.CodeInvalidArgs},
		{spawn.ErrSandboxUnavailable, codeSandbox},
		{ErrApprovalRequired, codeApproval},
		{ErrApprovalDenied, "APPROVAL_DENIED"},
		{presets.ErrInvalidConfig, "INVALID_CONFIG"},
		{presets.ErrConfigChanged, "CONFIG_CHANGED"},
		{launchers.ErrUnknownPreset, "UNKNOWN_PRESET"},
		{launchers.ErrNotInstalled, "NOT_INSTALLED"},
		{launchers.ErrInvalidRequest, api.CodeInvalidArgs},
		{sshsess.ErrInvalid, api.CodeInvalidArgs},
		{sshsess.ErrHostKey, "SSH_HOST_KEY"},
		{sshsess.ErrAuth, "SSH_AUTH"},
		{ErrRemoteUnreachable, "REMOTE_UNREACHABLE"},
		{errHandedOver, ipc.CodeUpgraded},
		{sshsess.ErrUnreachable, "SSH_UNREACHABLE"},
		{sshsess.ErrConnectionLost, "SSH_CONNECTION_LOST"},
		{container.ErrGone, "CONTAINER_GONE"},
		{container.ErrUnreachable, "CONTAINER_UNREACHABLE"},
		{wsl.ErrInvalid, api.CodeInvalidArgs},
		{wsl.ErrNotFound, "NOT_FOUND"},
		{wsl.ErrDenied, "SANDBOX_DENIED"},
		{api.ErrNotUTF8, api.CodeInvalidArgs},
		{context.Canceled, "CANCELLED"},
	}
}

// An Error is a failure with a code, such as "NO_SESSION", that programs can
// rely on. [errors.Is] matches it with the sentinels that have that code, such
// as [ptycore.ErrNoSession], even after it has travelled as JSON.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"` // the cause, and how to fix it

	// Approval, with APPROVAL_REQUIRED, is what to ask a person. After a yes, call
	// again with [Caller.Approved] set to its Mode.
	Approval *Approval `json:"approval,omitempty"`

	cause error
}

// Classify gives any error its code.
func Classify(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return &Error{coded.Code, err.Error(), coded.Approval, err}
	}
	if sent, ok := errors.AsType[*ipc.Failure](err); ok {
		return &Error{sent.Code, err.Error(), (*Approval)(sent.Approval), err}
	}
	for _, c := range codes() {
		if errors.Is(err, c.sentinel) {
			return &Error{c.code, err.Error(), nil, err}
		}
	}
	return &Error{codeFailed, err.Error(), nil, err}
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the error that was classified, if that was in this process.
func (e *Error) Unwrap() error { return e.cause }

// Is reports whether target is a sentinel with e's code.
func (e *Error) Is(target error) bool {
	for _, c := range codes() {
		if c.code == e.Code && errors.Is(c.sentinel, target) {
			return true
		}
	}
	return false
}

func invalid(format string, args ...any) error {
	return &Error{Code: api.CodeInvalidArgs, Message: fmt.Sprintf(format, args...)}
}

func unavailable(format string, args ...any) error {
	return &Error{Code: codeSandbox, Message: fmt.Sprintf(format, args...)}
}
