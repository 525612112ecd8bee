package ptycore

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
)

// A CommandNumber counts a session's commands from 1.
type CommandNumber int

// UnmarshalJSON implements json.Unmarshaler. It takes an array for no number, so that the
// result of an open, whose "command" is the program's arguments, still reads as a [Reply].
func (n *CommandNumber) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return nil
	}
	return json.Unmarshal(data, (*int)(n))
}

// A Command is one that the session's shell has run, or still runs.
type Command struct {
	Number CommandNumber `json:"number"`

	// Text is the command. Truncated says that it is only the first 64 KiB.
	Text      string `json:"command"`
	Truncated bool   `json:"truncated,omitempty"`

	// Cwd is the folder in which it started, if the shell tells.
	Cwd string `json:"cwd"`

	// ExitCode is nil while it is Running, and if the shell tells none.
	ExitCode *int `json:"exitCode,omitempty"`
	Running  bool `json:"running,omitempty"`

	// DurationMs and EndCursor are as of now while it runs.
	Started    time.Time `json:"started"`
	DurationMs int64     `json:"durationMs"`

	// Its output lies in the log from Cursor up to EndCursor.
	Cursor    int64 `json:"cursor"`
	EndCursor int64 `json:"endCursor"`

	// By says who pressed Enter: "send" for Send and Keys, and "person" for Type,
	// Press and Paste.
	By string `json:"by"`
}

// History returns the shell's last n commands, oldest first. Zero means all that are
// kept: the last 10,000, as far as their text fits in 2 MiB. What was typed into a
// running program is never among them.
func (s *Session) History(n int) (history []Command, err error) {
	defer s.recoverAsError(&err)
	if n < 0 {
		return nil, fault.Errorf(ErrInvalid, "the number of commands cannot be negative")
	}
	now, commands := s.look(), s.index.Commands(n)
	history = make([]Command, len(commands))
	for i, c := range commands {
		c = s.asOf(now, c)
		history[i] = Command{
			Number: CommandNumber(c.Number), Text: c.Text, Truncated: c.Truncated, Cwd: c.Cwd, Running: c.Running(), By: "send",
			Started: c.Started, DurationMs: c.Ended.Sub(c.Started).Milliseconds(), Cursor: c.Output.From, EndCursor: c.Output.To,
		}
		if c.ExitCode != nil {
			history[i].ExitCode = new(*c.ExitCode)
		}
		if c.Running() {
			history[i].DurationMs = time.Since(c.Started).Milliseconds()
		}
		if c.By == turn.ByPerson {
			history[i].By = "person"
		}
	}
	return history, nil
}

// asOf fills in what a running command has come to. In a shell with no marks that may
// be its end, which the tracker takes as true only at the next input or reply.
func (s *Session) asOf(now observation, c outlog.Command) outlog.Command {
	if !c.Running() {
		return c
	}
	c.Output.To = max(c.Output.From, s.lookLimit())
	if now.status.Kind == Prompt && now.Phase == turn.Unmarked && !c.Started.After(now.LastOutput) {
		c.Ended, c.EndGuessed = now.LastOutput, true
	}
	return c
}

// lookLimit returns how far the replies' view can be read by one who only looks.
func (s *Session) lookLimit() (offset int64) {
	s.tracker.update(func(t *turn.Tracker) { offset = t.LookLimit() })
	return max(offset, s.index.Frozen())
}

// command returns the command with that number. A negative one counts from the end.
func (s *Session) command(number CommandNumber) (outlog.Command, error) {
	oldest, newest := s.index.Numbers()
	wanted := int(number)
	if number < 0 {
		wanted += newest + 1
	}
	command, ok := s.index.Command(wanted)
	switch {
	case ok:
		return command, nil
	case newest == 0:
		return command, fault.Errorf(ErrInvalid, "there is no command %d: no shell has run one in session %s", number, s.ID())
	case wanted > 0 && wanted < oldest:
		return command, fault.Errorf(ErrInvalid, "command %d is forgotten; session %s keeps %d to %d", wanted, s.ID(), oldest, newest)
	}
	return command, fault.Errorf(ErrInvalid, "there is no command %d; session %s has %d to %d", number, s.ID(), oldest, newest)
}

// commandStatus returns the status with which a command ended.
func (s *Session) commandStatus(c outlog.Command) Status {
	switch {
	case c.Last:
		return exitStatus(s.life.exit)
	case c.EndGuessed:
		return Status{Kind: Prompt, Rule: "looks-like-prompt"}
	}
	return Status{Kind: Prompt, ExitCode: c.ExitCode, Cwd: c.EndCwd, Certain: true, Rule: "command-end-mark"}
}
