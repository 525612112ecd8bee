package harness

import (
	"context"
	"errors"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

func sessionName(s ptycore.Info) string {
	if s.Name == "" {
		return s.SessionID
	}
	return s.SessionID + " (" + s.Name + ")"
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

func closeAny(ctx context.Context, c call, in api.CloseInput) (api.Closed, error) {
	if session, err := c.host.sessions.Find(c.Owner, in.ID); err == nil {
		c.Owner = session.Info().Owner
	}
	return closeSession(ctx, c, in)
}
