package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

const (
	toolHistory    = 20  // commands, unless a model asks for more
	maxCommandText = 200 // characters of each
)

func historyTool() operation {
	return defineTool(api.HistoryTool, tool[api.HistoryToolInput, api.Commands]{
		entry:       PTY,
		description: "List a shell session's commands, with their numbers and exit codes.",
		readOnly:    true,
		handle: func(ctx context.Context, c call, in api.HistoryToolInput) (api.Commands, error) {
			return history(ctx, c, api.HistoryInput{ID: in.ID, Last: new(cmp.Or(in.Last, toolHistory))})
		},
		text: historyText,
	})
}

func historyText(_ call, _ api.HistoryToolInput, history api.Commands) toolText {
	var m markers
	m.addIf(history.Interrupted, api.InterruptedNote)
	m.addIf(len(history.Commands) == 0, "no shell has run a command in this session")
	m.addIf(len(history.Commands) > 0, "pty_tail with command=N reads or searches the output of one")
	var text strings.Builder
	for _, command := range history.Commands {
		state := "ended" + endText(ptycore.Status{ExitCode: command.ExitCode})
		if command.Running {
			state = "running"
		}
		fmt.Fprintf(&text, "%d: %s %s, %v, %d bytes of output", command.Number, quote(command.Text, maxCommandText), state,
			time.Duration(command.DurationMs)*time.Millisecond, command.EndCursor-command.Cursor)
		if command.By == "person" {
			text.WriteString(", typed by the user")
		}
		text.WriteByte('\n')
	}
	return toolText{text.String(), m}
}

func history(_ context.Context, c call, in api.HistoryInput) (api.Commands, error) {
	find := c.readable
	if in.AnyOwner {
		find = c.anyReadable
	}
	session, done, err := find(in.ID)
	defer done()
	last := 0
	switch {
	case err != nil:
		return api.Commands{}, err
	case in.Last != nil && *in.Last == 0:
		return api.Commands{Commands: []ptycore.Command{}}, nil
	case in.Last != nil:
		last = *in.Last
	}
	commands, err := session.History(last)
	return api.Commands{Commands: commands, Interrupted: session.Info().Status.Reason == ptycore.ReasonInterrupted}, err
}
