package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

func listTool() operation {
	return defineTool(api.List, tool[struct{}, api.Sessions]{
		entry:       PTY,
		description: "List your sessions and jobs, and what each is doing.",
		readOnly:    true,
		handle: func(ctx context.Context, c call, none struct{}) (api.Sessions, error) {
			list, err := c.listSessions(ctx, c.Owner)
			jobs, jobsErr := listJobs(ctx, c, none)
			list.Jobs = jobs.Jobs
			return list, cmp.Or(err, jobsErr)
		},
		text: listText,
	})
}

func listText(_ call, _ struct{}, list api.Sessions) toolText {
	var lines []string
	for _, s := range list.Sessions {
		state := string(s.Status.Kind) + questionText(s.Status)
		switch {
		case s.Status.Kind == ptycore.Exited:
			state += endText(s.Status)
		case s.Unreachable:
			state = "unreachable for now"
		case s.Status.Kind != ptycore.Running:
			state = probably(s.Status) + state
		}
		lines = append(lines, fmt.Sprintf("%s: %s, %s", sessionName(s), state, quote(cmp.Or(s.Label, strings.Join(s.Command, " ")), maxCommandText)))
	}
	for _, job := range list.Jobs {
		state := "running"
		if !job.Running {
			state = "ended" + endText(ptycore.Status{ExitCode: job.ExitCode, Signal: job.Signal})
		}
		lines = append(lines, fmt.Sprintf("%s: %s, %s", job.JobID, state, quote(job.Command, maxCommandText)))
	}
	if lines == nil {
		return toolText{markers: append(markers{"no sessions"}, list.Notes...)}
	}
	return toolText{strings.Join(lines, "\n"), list.Notes}
}

func sessionName(s ptycore.Info) string {
	if s.Name == "" {
		return s.SessionID
	}
	return s.SessionID + " (" + s.Name + ")"
}

func listAll(ctx context.Context, c call, _ struct{}) (api.Sessions, error) {
	return c.listSessions(ctx, "")
}

// sessionList wraps sessions so that an empty list is [] in JSON, not null.
func sessionList(sessions []ptycore.Info) api.Sessions {
	return api.Sessions{Sessions: append([]ptycore.Info{}, sessions...)}
}

func resizeTool() operation {
	return defineTool(api.Resize, tool[api.ResizeInput, ptycore.Info]{
		entry:       PTY,
		description: "Change a session's terminal size.",
		handle: func(_ context.Context, c call, in api.ResizeInput) (ptycore.Info, error) {
			return c.changeSession(in.ID, func(s *ptycore.Session) error { return s.Resize(spawn.Size{Cols: in.Cols, Rows: in.Rows}) })
		},
		text: func(_ call, _ api.ResizeInput, info ptycore.Info) toolText { return only("resized to %v", info.Size) },
	})
}

func signalTool() operation {
	return defineTool(api.Signal, tool[api.SignalInput, ptycore.Info]{
		entry:       PTY,
		description: "Send a signal to the program in a session's foreground.",
		handle: func(_ context.Context, c call, in api.SignalInput) (ptycore.Info, error) {
			return c.changeSession(in.ID, func(s *ptycore.Session) error { return s.Signal(in.Signal) })
		},
		text: func(call, api.SignalInput, ptycore.Info) toolText {
			return only("signal sent; pty_wait shows its effect")
		},
	})
}

// changeSession calls do on one of the caller's sessions, and returns its Info afterwards.
func (c call) changeSession(id string, do func(*ptycore.Session) error) (ptycore.Info, error) {
	session, err := c.session(id)
	if err != nil {
		return ptycore.Info{}, err
	}
	if err := do(session); err != nil {
		return ptycore.Info{}, err
	}
	return session.Info(), nil
}

func closeTool() operation {
	return defineTool(api.Close, tool[api.CloseInput, api.Closed]{
		entry:       PTY,
		description: "Close a session and end everything that runs in it.",
		handle:      closeSession,
		text: func(_ call, _ api.CloseInput, result api.Closed) toolText {
			if result.Closed {
				return only("closed")
			}
			return only("no such session")
		},
	})
}

func closeSession(_ context.Context, c call, in api.CloseInput) (api.Closed, error) {
	session, err := c.session(in.ID)
	if errors.Is(err, ptycore.ErrNoSession) {
		return api.Closed{}, nil
	}
	if err != nil {
		return api.Closed{}, err
	}
	defer c.inbox.take(func(event Event) bool { return event.SessionID == session.ID() })
	record, _ := c.host.records.get(session.ID())
	return api.Closed{Closed: true}, errors.Join(session.Close(), record.awaitCleanup())
}

func closeAll(_ context.Context, c call, _ struct{}) (api.Closed, error) {
	found, err := c.host.closeOwner(c.Owner)
	return api.Closed{Closed: found}, err
}
