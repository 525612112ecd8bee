// Package transcript keeps a session's log and index in files that outlast it, and the
// process that held it. docs/transcripts.md states the format.
package transcript

import (
	"fmt"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	formatName, version = "ptyctl-transcript", 1

	journalName, lockName, outputSuffix = "session.jsonl", "lock", ".out"
)

func outputName(offset int64) string { return fmt.Sprintf("%016d%s", offset, outputSuffix) }

// A Header is the first line of a journal.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	KeepMs  int64  `json:"keepMs"`

	ID      string     `json:"sessionId"`
	Name    string     `json:"name,omitempty"`
	Owner   string     `json:"owner"`
	Label   string     `json:"preset,omitempty"`
	Command []string   `json:"command"`
	Cwd     string     `json:"cwd"`
	Size    spawn.Size `json:"size"`
	Started time.Time  `json:"started"`

	// The quirks of its terminal that bear on how the output reads. See turn.Quirks.
	HardWraps   bool `json:"hardWraps,omitempty"`
	NumbersRows bool `json:"numbersRows,omitempty"`
}

// An entry is any later line. Its types are the format's own, so that no change in the code
// can change the files.
type entry struct {
	Start         int64      `json:"start,omitempty"`
	From          *int64     `json:"from,omitempty"`
	PromptAndEcho [][2]int64 `json:"promptAndEcho,omitempty"`
	AltScreen     [][2]int64 `json:"altScreen,omitempty"`
	Resizes       []resize   `json:"resizes,omitempty"`
	Commands      []command  `json:"commands,omitempty"`
	End           *End       `json:"end,omitempty"`
}

type resize struct {
	Serial int        `json:"serial"`
	Cursor int64      `json:"cursor"`
	Size   spawn.Size `json:"size"`
}

type command struct {
	Number     int       `json:"number"`
	Text       string    `json:"command"`
	Truncated  bool      `json:"truncated,omitempty"`
	ByPerson   bool      `json:"byPerson,omitempty"`
	Cwd        string    `json:"cwd,omitempty"`
	Started    time.Time `json:"started"`
	Cursor     int64     `json:"cursor"`
	EndCursor  int64     `json:"endCursor"`
	Ended      time.Time `json:"ended,omitzero"`
	ExitCode   *int      `json:"exitCode,omitempty"`
	EndCwd     string    `json:"endCwd,omitempty"`
	EndGuessed bool      `json:"endGuessed,omitempty"`
	Last       bool      `json:"last,omitempty"`
}

// An End is how a session ended.
type End struct {
	Time   time.Time `json:"time"`
	Cursor int64     `json:"cursor"` // how much output there was
	Code   int       `json:"code"`
	Signal string    `json:"signal,omitempty"`
	Reason string    `json:"reason,omitempty"`
}

// Exit returns the part of it that a session has.
func (e End) Exit() spawn.Exit { return spawn.Exit{Code: e.Code, Signal: e.Signal, Reason: e.Reason} }

func convert[From, To any](from []From, one func(From) To) (to []To) {
	for _, value := range from {
		to = append(to, one(value))
	}
	return to
}

func entryOf(changes outlog.Changes) entry {
	pair := func(span turn.Span) [2]int64 { return [2]int64{span.From, span.To} }
	return entry{
		Start: changes.Start, From: changes.From, PromptAndEcho: convert(changes.PromptAndEcho, pair), AltScreen: convert(changes.AltScreen, pair),
		Resizes: convert(changes.Resizes, func(r outlog.Resize) resize { return resize{r.Serial, r.Offset, r.Size} }),
		Commands: convert(changes.Commands, func(c turn.Command) command {
			return command{
				c.Number, c.Text, c.Truncated, c.By == turn.ByPerson, c.Cwd, c.Started, c.Output.From, c.Output.To,
				c.Ended, c.ExitCode, c.EndCwd, c.EndGuessed, c.Last,
			}
		}),
	}
}

func (e entry) changes() outlog.Changes {
	span := func(pair [2]int64) turn.Span { return turn.Span{From: pair[0], To: pair[1]} }
	return outlog.Changes{
		Start: e.Start, From: e.From, PromptAndEcho: convert(e.PromptAndEcho, span), AltScreen: convert(e.AltScreen, span),
		Resizes: convert(e.Resizes, func(r resize) outlog.Resize { return outlog.Resize{Serial: r.Serial, Offset: r.Cursor, Size: r.Size} }),
		Commands: convert(e.Commands, func(c command) turn.Command {
			by := turn.ByCaller
			if c.ByPerson {
				by = turn.ByPerson
			}
			return turn.Command{
				Number: c.Number, Text: c.Text, Truncated: c.Truncated, By: by, Cwd: c.Cwd, Started: c.Started,
				Output: turn.Span{From: c.Cursor, To: c.EndCursor}, Ended: c.Ended, ExitCode: c.ExitCode, EndCwd: c.EndCwd, EndGuessed: c.EndGuessed, Last: c.Last,
			}
		}),
	}
}

// valid reports whether an index can take the entry, as it can any that was written here.
func (e entry) valid() bool {
	for _, r := range e.Resizes {
		if r.Size.Check() != nil || r.Cursor < 0 {
			return false
		}
	}
	for _, c := range e.Commands {
		if c.Number < 1 || c.Cursor < 0 {
			return false
		}
	}
	return e.Start >= 0 && (e.End == nil || e.End.Cursor >= 0)
}
