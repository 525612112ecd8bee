package ptycore

import (
	"fmt"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/transcript"
	"github.com/ptyctl/ptyctl/spawn"
)

// A Kind says whose turn it is.
type Kind string

// The kinds of status.
const (
	Prompt  Kind = "prompt"  // the shell has finished the command
	Input   Kind = "input"   // a program waits for the user
	Secret  Kind = "secret"  // it waits with echo off
	Running Kind = "running" // it is still busy
	Exited  Kind = "exited"  // the session has ended, and all its output is in the log
)

// ReasonInterrupted is the Reason of a kept transcript that stops before its session's end.
const ReasonInterrupted = transcript.ReasonInterrupted

// A Status says whose turn it is, and what is known of that turn.
type Status struct {
	Kind Kind `json:"kind"`

	// ExitCode is the command's at a Prompt, if the shell tells it, and the
	// program's when it has Exited, unless Signal names what killed it.
	ExitCode     *int   `json:"exitCode,omitempty"`
	Signal       string `json:"signal,omitempty"`
	SignalNumber int    `json:"signalNumber,omitempty"`

	// Reason says why a session Exited: "exit", "idle", "connect-failed",
	// "connection-lost", "container-gone", "status-lost" if the system would not say how it ended,
	// "internal-error" if a bug in this package ended it, or [ReasonInterrupted].
	Reason string `json:"reason,omitempty"`

	// Cwd is the shell's folder at a Prompt.
	Cwd string `json:"cwd,omitempty"`

	// Prompt is the unfinished line at which a program waits, or the one that was
	// taken for the prompt of a shell with no hook.
	Prompt string `json:"prompt,omitempty"`

	// FullScreen says that the program draws a whole screen, as vim does.
	FullScreen bool `json:"fullScreen,omitempty"`

	// Program is what the program has reported of itself, if anything.
	Program *ProgramStatus `json:"program,omitempty"`

	// Hookable says that the line looks like the prompt of a shell with no hook, such as one
	// behind ssh. Its commands have no exit codes until [Session.Hook] gives it one.
	Hookable bool `json:"hookable,omitempty"`

	// Certain is false when Kind is a guess from silence and the look of the line.
	Certain bool `json:"certain"`

	// Rule names the rule that decided Kind. Its values are for people, and may change.
	Rule string `json:"rule,omitempty"`
}

// A ProgramStatus is a program's report by OSC 7501, the Program Status Protocol.
type ProgramStatus struct {
	State    string `json:"state"`          // idle, working, done, blocked or error
	Kind     string `json:"kind,omitempty"` // what it is blocked on: permission, question or auth
	App      string `json:"app,omitempty"`
	Message  string `json:"message,omitempty"`
	Progress *int   `json:"progress,omitempty"` // in percent
}

// String gives the report in a few words, as in: blocked (permission): "Apply?".
func (p *ProgramStatus) String() string {
	text := p.State
	if p.Kind != "" {
		text += " (" + p.Kind + ")"
	}
	if p.Progress != nil {
		text += fmt.Sprintf(" %d%%", *p.Progress)
	}
	if p.Message != "" {
		text += fmt.Sprintf(": %q", p.Message)
	}
	return text
}

func programStatus(report turn.Report) *ProgramStatus {
	if report.State == "" {
		return nil
	}
	return new(ProgramStatus(report))
}

// signalBase is what shells add to a signal's number to make an exit code.
const signalBase = 128

// Code returns the exit code, or 128+N after death by signal N, if there is one.
func (s Status) Code() (code int, ok bool) {
	switch {
	case s.ExitCode != nil:
		return *s.ExitCode, true
	case s.Signal != "":
		return signalBase + s.SignalNumber, true
	}
	return 0, false
}

func exitStatus(exit spawn.Exit) Status {
	status := Status{Kind: Exited, Reason: exit.Reason, Certain: true, Rule: "exit"}
	switch {
	case exit.Reason != "":
	case exit.Signal != "":
		status.Reason, status.Signal, status.SignalNumber = "exit", exit.Signal, exit.Code-signalBase
	default:
		status.Reason, status.ExitCode = "exit", &exit.Code
	}
	return status
}

// ending says in a few words how a session exited.
func (s Status) ending() string {
	switch {
	case s.ExitCode != nil:
		return fmt.Sprintf("exit code %d", *s.ExitCode)
	case s.Signal != "":
		return "killed by " + s.Signal
	}
	return s.Reason
}

// A Reply is some of a session's output, and whose turn it is.
type Reply struct {
	SessionID string `json:"sessionId"`
	Status    Status `json:"status"`
	Output    string `json:"output"`

	// Command is the number, as in History, of the command that this reply ends or that
	// Tail was asked for.
	Command CommandNumber `json:"command,omitempty"`

	// Cursor is the offset in the log up to which Output reaches.
	Cursor int64 `json:"cursor"`

	// Dropped counts the bytes that left the log before they were read.
	Dropped int64 `json:"dropped"`

	// More says that a limit or the timeout left output after Cursor unread.
	More bool `json:"more"`

	// Omitted is what a limit cut from the middle of Output. Tail can read it.
	Omitted *Gap `json:"omitted,omitempty"`

	// Screen is set if Output ends in a screen, or has drawn a menu.
	Screen *ReplyScreen `json:"screen,omitempty"`

	// Matched says that the Until pattern matched, and TimedOut that the call's
	// time ran out.
	Matched  bool `json:"matched,omitempty"`
	TimedOut bool `json:"timedOut,omitempty"`

	// MatchedEarlier says that the match is not in Output, but in a recent reply.
	MatchedEarlier bool `json:"matchedEarlier,omitempty"`

	// Unsent counts the bytes of input that the program had not taken by then.
	// They are not sent later. Blocked says that it had stopped taking any.
	// Overtaken says that somebody's Ctrl-C ended the typing, and not the timeout.
	Unsent    int  `json:"unsent,omitempty"`
	Blocked   bool `json:"blocked,omitempty"`
	Overtaken bool `json:"overtaken,omitempty"`
}

// A Gap is a stretch of the log.
type Gap struct {
	Cursor int64 `json:"cursor"`
	Bytes  int64 `json:"bytes"`

	// Start is where the output begins from which it was cut, and Command the number of
	// the command that printed it, if one did.
	Start   int64         `json:"start"`
	Command CommandNumber `json:"command,omitempty"`
}

// Info describes a session.
type Info struct {
	SessionID string     `json:"sessionId"`
	Name      string     `json:"name,omitempty"`
	Owner     string     `json:"owner"`
	Label     string     `json:"preset,omitempty"`
	PID       int        `json:"pid,omitempty"` // zero for a program on another machine
	Command   []string   `json:"command"`
	Cwd       string     `json:"cwd"` // the shell's, or else where the program started
	Size      spawn.Size `json:"size"`
	Started   time.Time  `json:"started"`
	Cursor    int64      `json:"cursor"` // the end of the log
	Status    Status     `json:"status"`

	// Running is the start of the command that the shell runs now, if any.
	Running string `json:"running,omitempty"`

	// Attached says who shows the session, as far as its host tells.
	Attached []string `json:"attached,omitempty"`

	// Unreachable says that the daemon which holds the session has not answered, so the rest may be out of date.
	Unreachable bool `json:"unreachable,omitempty"`
}
